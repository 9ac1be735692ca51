// Targets: sm_90a gfx942
// The einsum device op.
#include "heddle/op/einsum.hpp"

#include "op/gemm_check.hpp"
#include "support/helpers.hpp"

namespace heddle::test {

struct P;
struct Q;
struct R;
struct S;
struct T;

namespace {

/// pqst,srpk->rqpt has a batch, two labels of M, a sum of both operands and one of b alone. A label
/// may be one of the GEMM's own names.
TEST(EinsumOp, ContractsByTheViewsNames) {
  Random random("einsum op");
  constexpr int p = 2, q = 5, r = 9, s = 11, t = 8, k = 3;
  auto a = matrix<f16>(packed<P, Q, S, T>(p, q, s, t), random);
  auto b = matrix<f16>(packed<S, R, P, K>(s, r, p, k), random);
  auto c = matrix<float>(packed<R, Q, P, T>(r, q, p, t), random);
  make_einsum(a.on_device(), b.on_device(), c.on_device(), Scale{2}).run();
  for (int i = 0; i < r * q * p * t; ++i) {
    const int ir = i / (q * p * t), iq = i / (p * t) % q, ip = i / t % p, it = i % t;
    float sum = 0;
    for (int j = 0; j < s * k; ++j)
      sum += a.on_host()[at<P, Q, S, T>(ip, iq, j / k, it)] *
             b.on_host()[at<S, R, P, K>(j / k, ir, ip, j % k)];
    c.on_host().set(at<R, Q, P, T>(ir, iq, ip, it), 2 * sum);
  }
  c.expect_same_on_both();

  const auto exchanged = view(c.on_device().data(), packed<R, Q, P, T>(r, t, p, q));
  EXPECT_THAT([&] { make_einsum(a.on_device(), b.on_device(), exchanged, Scale{2}); },
              raises("length of a label"));
}

}  // namespace
}  // namespace heddle::test
