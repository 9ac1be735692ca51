"""Each wrong use of the library fails to compile with one short message in words."""

import os
import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

DESCRIPTORS = """
#include "heddle/descriptor/cursor.hpp"
#include "heddle/descriptor/view.hpp"
using namespace heddle;
struct X; struct Y; struct Z; struct W;
void use(const int* input, int n) {
  auto matrix = packed<Y, X>(n, 8_c);
  auto read_only = view<Local>(input, matrix);
  %s;
}
"""

DESCRIPTOR_MISUSES = {
    "0x10_c": "decimal digits",
    "static_for<-1>([](auto) {})": "lengths of zero or more",
    "Vec<float, 0>{}": "at least one element",
    "at<X, Y>(1)": "one value for each dimension name",
    "at<X>(1.5)": "are integers",
    "get<Z>(at<X>(1))": "index lacks this dimension",
    "packed<X, X>(1, 2)": "name is repeated",
    "packed<X, Y>(-4_c, 8_c)": "zero or more",
    "packed<X, Y>(1, 2, 3)": "one value for each dimension name",
    "packed<X, Y>(1, 2.5)": "are integers",
    "strided(at<Y, X>(2, 2), at<Y, Z>(2, 1))": "must name the same dimensions",
    "matrix.length<Z>()": "no such dimension",
    "matrix.stride<Z>()": "no such dimension",
    "matrix.locate<Z>(at<Y, X>(0, 0))": "lacks",
    "matrix.offset(at<Y>(0))": "leaves out a dimension",
    "matrix.offset(at<Y, Z>(0, 0))": "dimension that the descriptor lacks",
    "matrix.offset(at<Y, X, X>(0, 0, 0))": "name is repeated",
    "matrix.offset(3)": "at<",
    "matrix.contains(at<Y, X, Z>(0, 0, 0))": "dimension that the descriptor lacks",
    "(matrix | pad<X>(1, 1)).stride<X>()": "has no strides",
    "matrix | slice<Z>(0, 1)": "dimension that the descriptor lacks",
    "matrix | split<X, Y, Z>(2)": "repeat a dimension name",
    "matrix | split<X, Z, W>(0_c)": "positive length",
    "matrix | merge<Z, X>()": "two or more",
    "matrix | merge<Z, X, X>()": "repeat a dimension name",
    "matrix | merge<Z, X, W>()": "dimension that the descriptor lacks",
    "matrix | window<X, Z, W>(3_c, 0_c)": "positive taps, stride and dilation",
    "matrix | broadcast<X>(2)": "repeat a dimension name",
    "matrix | rename<X, Y>()": "repeat a dimension name",
    "matrix | swizzle<X, Y>(3_c)": "static powers of two",
    "matrix | swizzle<X, Y>(0_c)": "static powers of two",
    "matrix | swizzle<Y, X>(2_c)": "static powers of two",
    "cursor(matrix, at<X>(0))": "leaves out a dimension",
    "cursor(matrix, at<Y, X>(0, 0)).step(at<Z>(1))": "dimension that the descriptor lacks",
    "read_only[at<X>(0)]": "leaves out a dimension",
    "read_only.set(at<Y, X>(0, 0), 1)": "read-only",
}

DLOPS = """
#include "heddle/thread/dlops_gemm.hpp"
using namespace heddle;
using namespace heddle::dlops;
void use(float* data, int n) {
  auto a = view<Local>(data, packed<E1, K, E2>(2_c, 4_c, 1_c));
  auto b = view<Local>(data, packed<E1, N, Ho, Wo, E2>(2_c, 1_c, 2_c, 2_c, 1_c));
  auto c = view<Local>(data, packed<K, N, Ho, Wo>(4_c, 1_c, 2_c, 2_c));
  %s;
}
"""

DLOPS_MISUSES = {
    "gemm(b, a, c)": "takes A[E1,K,E2]",
    "gemm(view(data, a.descriptor()), b, c)": "views of registers",
    "gemm(a | slice<K>(n, 4_c), b, c)": "compile-time descriptors and origins",
    "gemm(a, b, view<Local>(data, packed<K, N, Ho, Wo>(n, 1_c, 2_c, 2_c)))": "compile-time",
    "gemm(a | slice<K>(0_c, 2_c), b, c)": "disagree",
    "gemm(a | slice<K>(1_c, 4_c), b, c)": "reaches outside",
}

DEVICE_OP = """
#include "heddle/op/gemm.hpp"
using namespace heddle;
using namespace heddle::dim;
void use(f16* data, float* wide, int n) {
  auto a = view(data, packed<M, K>(n, n));
  auto b = view(data, packed<N, K>(n, n));
  auto c = view(data, packed<M, N>(n, n));
  %s;
}
"""

DEVICE_OP_MISUSES = {
    "make_gemm(b, a, c)": "a[M, K], b[N, K] and c[M, N]",
    "make_gemm(view(wide, a.descriptor()), b, c)": "share a number type",
    "make_gemm(a, b, view(static_cast<int*>(nullptr), c.descriptor()))": "c is a float",
    "make_gemm<Config{.tile = {64, 64, 24}}>(a, b, c).run()": "whole number of atoms",
    "make_gemm(a, b, c, [](float x) { return x; })": "an epilogue needs",
    "make_gemm(a, b, view(static_cast<const float*>(wide), c.descriptor()))": "read-only",
    "make_gemm<Config{.stages = 40}>(a, b, c).run()": "do not fit shared memory",
    "make_gemm<Config{.atom = AtomKind::mfma}>(a, b, c).run()": "no such atom",
}

TILES = """
#include "heddle/block/tile.hpp"
using namespace heddle;
struct X;
void use() { %s tile; }
"""


def errors_of(source: str) -> list[str]:
    compiler = os.environ.get("HEDDLE_CXX", "g++")
    includes = [f"-I{ROOT / folder}" for folder in ("include", "device")]
    result = subprocess.run(
        [compiler, "-std=c++20", "-fsyntax-only", *includes, "-x", "c++", "-"],
        input=source,
        capture_output=True,
        text=True,
        env={**os.environ, "LC_ALL": "C"},
    )
    return re.findall(r"error: (.*)", result.stderr)


class Misuse(unittest.TestCase):
    def check(self, program: str, right_use: str, misuses: dict[str, str]) -> None:
        self.assertEqual(errors_of(program % right_use), [])
        for misuse, words in misuses.items():
            with self.subTest(misuse):
                errors = errors_of(program % misuse)
                self.assertEqual(len(errors), 1, errors)
                self.assertRegex(errors[0], r"heddle: .{,90}$")
                self.assertIn(words, errors[0])

    def test_core_and_descriptors(self) -> None:
        self.check(DESCRIPTORS, "read_only[at<X, Y>(0, 0)]", DESCRIPTOR_MISUSES)

    def test_dlops_gemm(self) -> None:
        self.check(DLOPS, "gemm(a, b, c)", DLOPS_MISUSES)

    def test_tiles(self) -> None:
        dynamic = {"Tile<float, decltype(packed<X>(4))>": "lengths are all static"}
        self.check(TILES, "Tile<float, decltype(packed<X>(4_c))>", dynamic)

    def test_device_op(self) -> None:
        self.check(DEVICE_OP, "make_gemm(a, b, c).unsupported()", DEVICE_OP_MISUSES)
