// A vendor's BLAS. It is column-major, so it computes c^T = b^T a^T: b is its first operand.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "heddle/gemm.hpp"
#include "reference/products.hpp"

namespace heddle::profiler {

/// A column-major matrix as it is stored.
struct BlasMatrix {
  DataType type;
  bool transposed;
  std::int64_t rows, columns, pitch, batch_stride;
  std::uint32_t alignment;  ///< of its pointers, in bytes
};

struct BlasCall {
  BlasMatrix a, b, c;
  int batch;
  double alpha, beta;
  const void* bias;       ///< of c's type, or null
  Activation activation;  ///< none, relu or gelu_tanh
  bool tf32;
  bool fast_fp8_sums;
};

/// One call for a product, or for all the batches of a problem. Its alignments hold for each of
/// `alike`, which are products of the same extents.
BlasCall blas_call(const reference::Products& products, std::span<const reference::Product> alike);

/// The pointers to one product's matrices.
GemmPointers shifted(GemmPointers pointers, const GemmProblem& problem,
                     const reference::Product& product);

using BlasRun = std::function<void(const GemmPointers&, Stream)>;

class Blas {
 public:
  virtual ~Blas() = default;
  virtual std::string name() const = 0;
  /// The algorithms that the library's heuristic ranks first. There may be none.
  virtual std::vector<BlasRun> algorithms(const BlasCall& call) const = 0;
  /// All the groups in one call, which has no epilogue and must not be captured. Raises if the
  /// library has no such call for them.
  virtual BlasRun grouped(const reference::Products&, std::span<const reference::Product>) const {
    throw Error("no grouped call was tried");
  }
};

/// The library of the GPU's vendor. Raises if it is missing.
const Blas& blas_of(Device& device);

// Each loads its library, and raises if that is missing.
std::unique_ptr<Blas> open_cublas(Device& device);
std::unique_ptr<Blas> open_hipblas(Device& device);

}  // namespace heddle::profiler
