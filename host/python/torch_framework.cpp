// PyTorch, with no Python code on the way of a call. Before version 2.11 it lacks DLPack's C
// interface, and the adapter serves.
#include <fmt/core.h>

#include "conv/geometry.hpp"
#include "python/framework.hpp"

namespace heddle::python {
namespace {

const dlpack::ExchangeApi* exchange_api_of(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  constexpr const char* kind = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), kind) == 0) return nullptr;
  const auto* api = static_cast<dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kind));
  return api->version.known() ? api : nullptr;
}

class TorchFramework final : public Framework {
 public:
  using Framework::Framework;

  Array read(nb::handle array, const char* name) const override {
    // DLPack carries neither fact. Only a permute takes complex types, and it checks for
    // conjugation.
    if (nb::getattr(array, requires_grad_).is(Py_True) && is_grad_enabled_().is(Py_True)) {
      throw Error(
          fmt::format("{} requires grad, but this call records no gradients: detach it, or use "
                      "torch.no_grad() or heddle.torch",
                      name));
    }
    if (is_neg_(array).is(Py_True))
      throw Error(fmt::format("{} is a lazily negated view: call resolve_neg() on it", name));
    if (api_ == nullptr) return Framework::read(array, name);

    dlpack::Tensor exported;
    if (api_->export_borrowed(array.ptr(), &exported) != 0) {
      nb::python_error error;
      refuse(error, name);
    }
    return describe(exported, array, name);
  }

  /// The C interface has an allocator too, but its tensors own foreign storage: they cannot be
  /// resized, and record_stream ignores them.
  nb::object empty(nb::handle like, const Place& place, std::span<const std::int64_t> extents,
                   std::optional<DataType> type, bool channels_last) const override {
    const nb::object& direct = place.on_host() ? direct_on_host_ : direct_on_gpu_;
    if (direct.is_none() || (!place.on_host() && nb::cast<int>(current_gpu_()) != place.ordinal))
      return Framework::empty(like, place, extents, type, channels_last);
    const Tensor packed = planner::packed(DataType::f32, extents, channels_last);
    return direct(tuple_of(extents), tuple_of(std::span(packed.strides).first(extents.size())),
                  type ? nb::getattr(torch_, dtype_name(*type)) : nb::getattr(like, dtype_));
  }

  Stream current_stream(const Place& place) const override {
    if (api_ == nullptr) return Framework::current_stream(place);
    void* stream = nullptr;
    if (api_->current_stream(place.type, place.ordinal, &stream) != 0) throw nb::python_error();
    return stream;
  }

  bool lends_workspace() const override { return true; }

 private:
  /// What the code from torch.compile allocates with, on the current device. It skips the
  /// dispatcher, and takes a quarter of torch.empty's time. It is not public, so it may be None.
  nb::object direct_allocator(const char* name) const {
    nb::object found = torch_;
    for (const char* part : {"_C", "_dynamo", "guards", name})
      found = nb::getattr(found, part, nb::none());
    return found;
  }

  nb::module_ torch_ = nb::module_::import_("torch");
  nb::object tensor_ = torch_.attr("Tensor");
  nb::object is_grad_enabled_ = torch_.attr("is_grad_enabled");
  nb::object is_neg_ = tensor_.attr("is_neg");
  nb::object direct_on_host_ = direct_allocator("_empty_strided_cpu");
  nb::object direct_on_gpu_ = direct_allocator("_empty_strided_cuda");
  nb::object current_gpu_ = nb::getattr(torch_.attr("_C"), "_cuda_getDevice", nb::none());
  nb::object dtype_ = nb::steal(PyUnicode_InternFromString("dtype"));
  nb::object requires_grad_ = nb::steal(PyUnicode_InternFromString("requires_grad"));
  const dlpack::ExchangeApi* api_ = exchange_api_of(tensor_);
};

}  // namespace

std::unique_ptr<Framework> torch_framework(nb::object adapter) {
  return std::make_unique<TorchFramework>(std::move(adapter));
}

}  // namespace heddle::python
