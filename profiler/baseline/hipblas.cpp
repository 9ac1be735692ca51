// hipBLASLt, loaded on demand.
#include <hipblaslt/hipblaslt.h>

#include "baseline/lt_blas.hpp"
#include "system/files.hpp"

namespace heddle::profiler {
namespace {

struct HipblasLtApi {
  using Stream = hipStream_t;
  static constexpr const char* name = "hipBLASLt";
  static constexpr auto i32_sums = HIPBLAS_COMPUTE_32I;
  static constexpr auto f32_sums = HIPBLAS_COMPUTE_32F;
  static constexpr auto tf32_sums = HIPBLAS_COMPUTE_32F_FAST_TF32;
  static constexpr auto f64_sums = HIPBLAS_COMPUTE_64F;

  static hipDataType type_of(DataType type) {
    constexpr std::array in_order = {
        HIP_R_16F, HIP_R_16BF,    HIP_R_32F,     HIP_R_32I,          HIP_R_8I,          HIP_R_8U,
        HIP_R_64F, HIP_R_8F_E4M3, HIP_R_8F_E5M2, HIP_R_8F_E4M3_FNUZ, HIP_R_8F_E5M2_FNUZ};
    return in_order.at(static_cast<std::size_t>(type));
  }
  static hipblasOperation_t operation_on(const BlasMatrix& matrix) {
    return matrix.transposed ? HIPBLAS_OP_T : HIPBLAS_OP_N;
  }
  static const char* explain(hipblasStatus_t status) {
    switch (status) {
      case HIPBLAS_STATUS_ALLOC_FAILED: return "out of memory";
      case HIPBLAS_STATUS_INVALID_VALUE: return "an invalid value";
      case HIPBLAS_STATUS_NOT_SUPPORTED: return "not supported";
      default: return "an error in the library";
    }
  }

  SharedLibrary library{locate(HEDDLE_HIPBLASLT_FILE)};
  HEDDLE_LT_API(hipblasLt, HIPBLASLT);

  /// Its sums of fp8 are always f32.
  void allow_fast_sums(hipblasLtMatmulDesc_t) const {}
  /// Its heuristic takes no alignments.
  void set_alignments(hipblasLtMatmulPreference_t, const BlasCall&) const {}
};

}  // namespace

std::unique_ptr<Blas> open_hipblas(Device& device) {
  return std::make_unique<LtBlas<HipblasLtApi>>(device);
}

}  // namespace heddle::profiler
