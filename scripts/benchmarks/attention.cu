// The example's kernel as a function that Python can load.
#include "attention.hpp"

extern "C" void attention(const f16* q, const f16* k, const f16* v, f16* out, int heads, int length,
                          Stream stream) {
  Attention::launch(q, k, v, out, heads, length, stream);
}
