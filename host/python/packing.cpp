#include "python/packing.hpp"

#include <fmt/core.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <vector>

#include "python/framework.hpp"
#include "types/names.hpp"

namespace heddle::python {
namespace {

using namespace nb::literals;

constexpr const char* gptq_doc =
    R"(Packs a GPTQ layer as the b [k, n] of matmul, on the device of qweight.

checkpoint_format: "gptq" or "gptq_v2", as the checkpoint's config says.
group_size: as that says too; -1 is a single group. With g_idx it may be left out.
dtype: that of the activations, float16 or bfloat16; by default that of the scales.)";
constexpr const char* awq_doc = "Packs an AWQ layer in its GEMM layout, as pack_gptq does.";
constexpr const char* compress_doc =
    "Packs a 2:4 matrix of float16 or bfloat16 as the a of matmul. Raises if it is not 2:4.";

/// Arrays whose contents are ready, kept alive while a packer reads them.
class Sources {
 public:
  Tensor add(nb::handle object, const char* name) {
    const Framework& framework = framework_of(object, name);
    const Array& array = arrays_.emplace_back(framework.read(object, name));
    if (!array.known) {
      throw nb::type_error(
          fmt::format("{} has a type that no packer takes: words and indices are int32", name)
              .c_str());
    }
    if (!array.place.on_host())
      device_at(array.place).synchronize(framework.current_stream(array.place));
    if (array.place != place() && !array.place.on_host()) {
      throw Error(fmt::format("{} is on {}, but the weights are on {}", name,
                              to_string(array.place), to_string(place())));
    }
    return array.tensor;
  }

  template <class Pack>
  auto packed(const Pack& pack) const {
    Device& device = device_at(place());
    const nb::gil_scoped_release unlocked;
    return Packed<decltype(pack(device))>{pack(device), place()};
  }

 private:
  Place place() const { return arrays_.front().place; }

  std::vector<Array> arrays_;
};

DataType activations_type(nb::handle dtype, const Checkpoint& layer) {
  if (dtype.is_none()) return layer.scales.type;
  if (const auto type = type_named(dtype_name(dtype))) return *type;
  throw nb::type_error(
      fmt::format("dtype is {}, but must be float16 or bfloat16", dtype_name(dtype)).c_str());
}

auto gptq(nb::handle qweight, nb::handle qzeros, nb::handle scales, nb::handle g_idx,
          std::string_view checkpoint_format, std::int64_t group_size, nb::handle dtype) {
  constexpr std::string_view formats[] = {"gptq", "gptq_v2"};
  const auto format =
      static_cast<GptqFormat>(index_of_name("checkpoint format", checkpoint_format, formats));
  Sources sources;
  const Checkpoint layer{sources.add(qweight, "qweight"), sources.add(qzeros, "qzeros"),
                         sources.add(scales, "scales"), group_size,
                         g_idx.is_none() ? Tensor() : sources.add(g_idx, "g_idx")};
  const DataType type = activations_type(dtype, layer);
  return sources.packed([&](Device& device) { return pack_gptq(layer, format, type, device); });
}

auto awq(nb::handle qweight, nb::handle qzeros, nb::handle scales, std::int64_t group_size,
         nb::handle dtype) {
  Sources sources;
  const Checkpoint layer{sources.add(qweight, "qweight"), sources.add(qzeros, "qzeros"),
                         sources.add(scales, "scales"), group_size};
  const DataType type = activations_type(dtype, layer);
  return sources.packed([&](Device& device) { return pack_awq(layer, type, device); });
}

auto compressed(nb::handle dense) {
  Sources sources;
  const Tensor tensor = sources.add(dense, "a");
  return sources.packed([&](Device& device) { return compress(tensor, device); });
}

template <class Operand, class Shape>
void define_class(nb::module_& module, const char* name, Shape shape) {
  nb::class_<Packed<Operand>>(module, name)
      .def_prop_ro("shape",
                   [shape](const Packed<Operand>& packed) { return shape(packed.operand); })
      .def_prop_ro("nbytes",
                   [](const Packed<Operand>& packed) { return packed.operand.memory->bytes(); });
}

}  // namespace

void define_packing(nb::module_& module) {
  define_class<QuantisedWeights>(module, "QuantisedWeights", [](const QuantisedWeights& b) {
    return std::pair(b.k, b.nibbles.extents[1]);
  });
  define_class<SparseMatrix>(module, "SparseMatrix", [](const SparseMatrix& a) {
    return std::pair(a.values.extents[0], a.k);
  });
  module.def("pack_gptq", gptq, "qweight"_a, "qzeros"_a, "scales"_a, "g_idx"_a = nb::none(),
             nb::kw_only(), "checkpoint_format"_a, "group_size"_a = 0, "dtype"_a = nb::none(),
             gptq_doc);
  module.def("pack_awq", awq, "qweight"_a, "qzeros"_a, "scales"_a, nb::kw_only(), "group_size"_a,
             "dtype"_a = nb::none(), awq_doc);
  module.def("compress", compressed, "a"_a, compress_doc);
}

}  // namespace heddle::python
