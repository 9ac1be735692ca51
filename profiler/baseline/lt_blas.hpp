// cuBLASLt and hipBLASLt, whose interfaces differ in little but their prefixes.
#pragma once

#include <array>
#include <memory>

#include "backend/driver_call.hpp"
#include "baseline/blas.hpp"

/// The members of an `Api` that both libraries name alike.
#define HEDDLE_LT_API(lt, LT)                                                    \
  using Handle = lt##Handle_t;                                                   \
  using Ranked = lt##MatmulHeuristicResult_t;                                    \
  static constexpr auto transpose_first = LT##_MATMUL_DESC_TRANSA;               \
  static constexpr auto transpose_second = LT##_MATMUL_DESC_TRANSB;              \
  static constexpr auto epilogue = LT##_MATMUL_DESC_EPILOGUE;                    \
  static constexpr auto bias_pointer = LT##_MATMUL_DESC_BIAS_POINTER;            \
  static constexpr auto batch_count = LT##_MATRIX_LAYOUT_BATCH_COUNT;            \
  static constexpr auto batch_stride = LT##_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET;  \
  static constexpr auto workspace_limit = LT##_MATMUL_PREF_MAX_WORKSPACE_BYTES;  \
  static constexpr std::array plain{LT##_EPILOGUE_DEFAULT, LT##_EPILOGUE_BIAS};  \
  static constexpr std::array relu{LT##_EPILOGUE_RELU, LT##_EPILOGUE_RELU_BIAS}; \
  static constexpr std::array gelu{LT##_EPILOGUE_GELU, LT##_EPILOGUE_GELU_BIAS}; \
  HEDDLE_DRIVER_CALL(create, lt##Create);                                        \
  HEDDLE_DRIVER_CALL(create_description, lt##MatmulDescCreate);                  \
  HEDDLE_DRIVER_CALL(set_description, lt##MatmulDescSetAttribute);               \
  HEDDLE_DRIVER_CALL(destroy_description, lt##MatmulDescDestroy);                \
  HEDDLE_DRIVER_CALL(create_layout, lt##MatrixLayoutCreate);                     \
  HEDDLE_DRIVER_CALL(set_layout, lt##MatrixLayoutSetAttribute);                  \
  HEDDLE_DRIVER_CALL(destroy_layout, lt##MatrixLayoutDestroy);                   \
  HEDDLE_DRIVER_CALL(create_preference, lt##MatmulPreferenceCreate);             \
  HEDDLE_DRIVER_CALL(set_preference, lt##MatmulPreferenceSetAttribute);          \
  HEDDLE_DRIVER_CALL(destroy_preference, lt##MatmulPreferenceDestroy);           \
  HEDDLE_DRIVER_CALL(rank_algorithms, lt##MatmulAlgoGetHeuristic);               \
  HEDDLE_DRIVER_CALL(multiply, lt##Matmul)

namespace heddle::profiler {

template <class Api>
class LtBlas : public Blas {
 public:
  explicit LtBlas(Device& device) : workspace_(device, workspace_bytes) { api_.create(&handle_); }

  std::string name() const final { return Api::name; }

  std::vector<BlasRun> algorithms(const BlasCall& call) const final {
    const auto description = describe_call(call);
    const auto a = describe_matrix(call.a, call.batch);
    const auto b = describe_matrix(call.b, call.batch);
    const auto c = describe_matrix(call.c, call.batch);
    const auto preference = make(api_.create_preference, api_.destroy_preference);
    set(api_.set_preference, preference, Api::workspace_limit, workspace_bytes);
    api_.set_alignments(preference.get(), call);

    std::array<typename Api::Ranked, 8> ranked{};
    int count = 0;
    api_.rank_algorithms(handle_, description.get(), b.get(), a.get(), c.get(), c.get(),
                         preference.get(), ranked.size(), ranked.data(), &count);
    std::vector<BlasRun> runs;
    for (const auto& choice : std::span(ranked).first(count)) {
      runs.emplace_back([=, this](const GemmPointers& pointers, Stream stream) {
        if (call.bias) set(api_.set_description, description, Api::bias_pointer, pointers.bias);
        const Scalar alpha = scalar_of(call, call.alpha), beta = scalar_of(call, call.beta);
        api_.multiply(handle_, description.get(), &alpha, pointers.b, b.get(), pointers.a, a.get(),
                      &beta, pointers.c, c.get(), pointers.c, c.get(), &choice.algo,
                      workspace_.data(), workspace_bytes, static_cast<Api::Stream>(stream));
      });
    }
    return runs;
  }

 private:
  static constexpr std::uint64_t workspace_bytes = 64 << 20;

  /// Alpha and beta have the type of the sums.
  union Scalar {
    std::int32_t integer;
    float single;
    double wide;
  };
  static Scalar scalar_of(const BlasCall& call, double value) {
    if (is_integer(call.a.type)) return {.integer = static_cast<std::int32_t>(value)};
    return call.a.type == DataType::f64 ? Scalar{.wide = value}
                                        : Scalar{.single = static_cast<float>(value)};
  }

  template <class Status, class Object>
  static auto make(const auto& create, const DriverCall<Status(Object*)>& destroy,
                   auto... arguments) {
    Object* object = nullptr;
    create(&object, arguments...);
    return std::shared_ptr<Object>(object, [&destroy](Object* old) { destroy.attempt(old); });
  }

  static void set(const auto& setter, const auto& object, auto attribute, auto value) {
    setter(object.get(), attribute, static_cast<const void*>(&value), sizeof value);
  }

  auto describe_call(const BlasCall& call) const {
    const DataType sum = sum_of(call.a.type);
    const auto compute = sum == DataType::i32   ? Api::i32_sums
                         : sum == DataType::f64 ? Api::f64_sums
                         : call.tf32            ? Api::tf32_sums
                                                : Api::f32_sums;
    auto description =
        make(api_.create_description, api_.destroy_description, compute, Api::type_of(sum));
    if (call.fast_fp8_sums) api_.allow_fast_sums(description.get());
    const auto& epilogues = call.activation == Activation::none   ? Api::plain
                            : call.activation == Activation::relu ? Api::relu
                                                                  : Api::gelu;
    set(api_.set_description, description, Api::transpose_first, Api::operation_on(call.b));
    set(api_.set_description, description, Api::transpose_second, Api::operation_on(call.a));
    set(api_.set_description, description, Api::epilogue, epilogues[call.bias ? 1 : 0]);
    if (call.bias) set(api_.set_description, description, Api::bias_pointer, call.bias);
    return description;
  }

  auto describe_matrix(const BlasMatrix& matrix, std::int32_t batch) const {
    auto layout = make(api_.create_layout, api_.destroy_layout, Api::type_of(matrix.type),
                       matrix.rows, matrix.columns, matrix.pitch);
    if (batch > 1) {
      set(api_.set_layout, layout, Api::batch_count, batch);
      set(api_.set_layout, layout, Api::batch_stride, matrix.batch_stride);
    }
    return layout;
  }

  Api api_;
  Api::Handle handle_ = nullptr;
  Buffer workspace_;
};

}  // namespace heddle::profiler
