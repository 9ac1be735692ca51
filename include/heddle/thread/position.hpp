// Where an element lies in a GEMM's output.
#pragma once

#include "heddle/descriptor/gemm_dims.hpp"
#include "heddle/descriptor/index.hpp"

namespace heddle {

struct Position {
  int m = 0;
  int n = 0;
  int batch = 0;
  int batch1 = 0;
  int batch2 = 0;
};

/// Whether a view of the output is walked along N.
template <class C>
inline constexpr bool is_row_major = !Same<typename C::Layout::Unit, dim::M>;

/// The position as an index of a view that has any of its dimensions, and perhaps those of `more`.
template <class V, class More = decltype(at<>())>
HEDDLE_FUNCTION constexpr auto index_in(const Position& p, const More& more = {}) {
  using namespace dim;
  return overlay(typename V::Names{}, more,
                 at<M, N, Batch, Batch1, Batch2>(p.m, p.n, p.batch, p.batch1, p.batch2));
}

}  // namespace heddle
