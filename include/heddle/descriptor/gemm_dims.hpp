// The dimensions of a GEMM: C[M, N] is the sum over K of A[M, K] B[N, K].
#pragma once

namespace heddle::dim {

struct M;
struct N;
struct K;

// A view may have any of these too. Those that it lacks are broadcast.
struct Batch;
struct Batch1;
struct Batch2;
struct Split;  ///< which part of K a partial sum covers

}  // namespace heddle::dim
