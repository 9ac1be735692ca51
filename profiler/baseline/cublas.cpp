// cuBLASLt, and cuBLAS for its grouped call. Both are loaded on demand.
#include <cublasLt.h>

#include <algorithm>
#include <map>

#include "baseline/lt_blas.hpp"
#include "system/files.hpp"

namespace heddle::profiler {
namespace {

struct CublasNames {
  static constexpr auto i32_sums = CUBLAS_COMPUTE_32I;
  static constexpr auto f32_sums = CUBLAS_COMPUTE_32F;  // which excludes TF32
  static constexpr auto tf32_sums = CUBLAS_COMPUTE_32F_FAST_TF32;
  static constexpr auto f64_sums = CUBLAS_COMPUTE_64F;

  static cudaDataType type_of(DataType type) {
    constexpr std::array in_order = {CUDA_R_16F, CUDA_R_16BF,    CUDA_R_32F,
                                     CUDA_R_32I, CUDA_R_8I,      CUDA_R_8U,
                                     CUDA_R_64F, CUDA_R_8F_E4M3, CUDA_R_8F_E5M2};
    if (is_fnuz(type)) throw Error("cuBLASLt has no FNUZ types");
    return in_order.at(static_cast<std::size_t>(type));
  }
  static cublasOperation_t operation_on(const BlasMatrix& matrix) {
    return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  }
  static const char* explain(cublasStatus_t status) {
    const SharedLibrary library(locate(HEDDLE_CUBLASLT_FILE));
    HEDDLE_IMPORT(status_text, cublasLtGetStatusString);
    return status_text(status);
  }
};

struct CublasLtApi : CublasNames {
  using Stream = cudaStream_t;
  static constexpr const char* name = "cuBLASLt";

  SharedLibrary library{locate(HEDDLE_CUBLASLT_FILE)};
  HEDDLE_LT_API(cublasLt, CUBLASLT);

  void allow_fast_sums(cublasLtMatmulDesc_t description) const {
    const std::int8_t on = 1;
    set_description(description, CUBLASLT_MATMUL_DESC_FAST_ACCUM, &on, sizeof on);
  }
  void set_alignments(cublasLtMatmulPreference_t preference, const BlasCall& call) const {
    const auto set = [&](auto attribute, const BlasMatrix& matrix) {
      set_preference(preference, attribute, &matrix.alignment, sizeof matrix.alignment);
    };
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, call.b);
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, call.a);
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, call.c);
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, call.c);
  }
};

struct CublasApi : CublasNames {
  CublasApi() { create(&handle); }

  SharedLibrary library{locate(HEDDLE_CUBLAS_FILE)};
  HEDDLE_DRIVER_CALL(create, cublasCreate_v2);
  HEDDLE_DRIVER_CALL(set_stream, cublasSetStream_v2);
  HEDDLE_DRIVER_CALL(multiply_groups, cublasGemmGroupedBatchedEx);
  cublasHandle_t handle = nullptr;
};

class GroupedCall {
 public:
  GroupedCall(Device& device, const reference::Products& products,
              std::span<const reference::Product> groups)
      : device_(&device), problem_(products.problem()), groups_(groups.begin(), groups.end()) {
    for (const reference::Product& group : groups) {
      const BlasCall call = blas_call(products, {&group, 1});
      // It cannot see the pointers, and faults on those that are less aligned than it assumes.
      if (std::min({call.a.alignment, call.b.alignment, call.c.alignment}) < 16) {
        throw Error("the grouped call needs aligned groups");
      }
      a_operations_.push_back(CublasApi::operation_on(call.a));
      b_operations_.push_back(CublasApi::operation_on(call.b));
      m_.push_back(static_cast<int>(group.m));
      n_.push_back(static_cast<int>(group.n));
      k_.push_back(static_cast<int>(group.k));
      a_pitches_.push_back(static_cast<int>(call.a.pitch));
      b_pitches_.push_back(static_cast<int>(call.b.pitch));
      c_pitches_.push_back(static_cast<int>(call.c.pitch));
      alphas_.push_back(static_cast<float>(call.alpha));
      betas_.push_back(static_cast<float>(call.beta));
      ones_.push_back(1);
    }
  }

  void run(const CublasApi& api, const GemmPointers& pointers, Stream stream) {
    void* const* a = table_for(pointers);
    void* const* b = a + groups_.size();
    void* const* c = b + groups_.size();
    const cudaDataType in = CublasApi::type_of(problem_.a.type);
    api.set_stream(api.handle, static_cast<cudaStream_t>(stream));
    api.multiply_groups(api.handle, b_operations_.data(), a_operations_.data(), n_.data(),
                        m_.data(), k_.data(), alphas_.data(), b, in, b_pitches_.data(), a, in,
                        a_pitches_.data(), betas_.data(), c, CublasApi::type_of(problem_.c.type),
                        c_pitches_.data(), static_cast<int>(groups_.size()), ones_.data(),
                        CublasApi::f32_sums);
  }

 private:
  /// The groups' pointers to a, then b, then c, on the device. It is made by a copy's first run,
  /// which is not timed.
  void* const* table_for(const GemmPointers& pointers) {
    Buffer& table = tables_[pointers.c];
    if (table.data() == nullptr) {
      const std::size_t count = groups_.size();
      std::vector<const void*> addresses(3 * count);
      for (std::size_t group = 0; group < count; ++group) {
        const GemmPointers own = shifted(pointers, problem_, groups_[group]);
        addresses[group] = own.a;
        addresses[count + group] = own.b;
        addresses[2 * count + group] = own.c;
      }
      table = Buffer(*device_, addresses.size() * sizeof(void*));
      device_->copy(table.data(), static_cast<const void*>(addresses.data()), table.bytes());
    }
    return static_cast<void* const*>(table.data());
  }

  Device* device_;
  GemmProblem problem_;
  std::vector<reference::Product> groups_;
  std::vector<cublasOperation_t> a_operations_, b_operations_;
  std::vector<int> m_, n_, k_, a_pitches_, b_pitches_, c_pitches_, ones_;
  std::vector<float> alphas_, betas_;
  std::map<void*, Buffer> tables_;
};

class Cublas final : public LtBlas<CublasLtApi> {
 public:
  explicit Cublas(Device& device) : LtBlas(device), device_(&device) {}

  BlasRun grouped(const reference::Products& products,
                  std::span<const reference::Product> groups) const override {
    static const CublasApi api;
    return [call = std::make_shared<GroupedCall>(*device_, products, groups)](
               const GemmPointers& pointers, Stream stream) { call->run(api, pointers, stream); };
  }

 private:
  Device* device_;
};

}  // namespace

std::unique_ptr<Blas> open_cublas(Device& device) { return std::make_unique<Cublas>(device); }

}  // namespace heddle::profiler
