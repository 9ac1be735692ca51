"""The number formats, from the arrays that users hold."""

import unittest
from collections.abc import Sequence
from typing import Any

import heddle
import numpy as np
from python.common import ArrayTest, exact, optional

ml_dtypes = optional("ml_dtypes")
torch = optional("torch")


def words(nibbles: Any, axis: int, order: Sequence[int] = range(8)) -> Any:
    """Each eight along an axis as an int32, whose nibble i is number order[i] of them."""
    eights = np.moveaxis(nibbles, axis, -1).astype(np.uint32)
    eights = eights.reshape(*eights.shape[:-1], -1, 8)
    packed = sum(eights[..., source] << np.uint32(4 * i) for i, source in enumerate(order))
    return np.moveaxis(packed.view(np.int32), -1, axis)


def pairs(nibbles: Any) -> Any:
    """With ones in the nibble that pads an odd row."""
    padded = np.pad(nibbles, ((0, 0), (0, nibbles.shape[1] % 2)), constant_values=15)
    return (padded[:, ::2] | padded[:, 1::2] << 4).astype(np.uint8)


class Floats(ArrayTest):
    def test_float64_keeps_its_precision_through_the_epilogue(self) -> None:
        a, b, bias = (self.random(*shape, dtype=np.float64) for shape in ((9, 40), (40, 6), (6,)))
        x = 0.1 * a @ b + bias
        result = heddle.matmul(a, b, alpha=0.1, bias=bias, activation="silu")
        self.assert_close(result, x / (1 + np.exp(-x)))

    def test_tf32_only_by_name(self) -> None:
        a, b = np.full((64, 32), 1 + 2**-12, np.float32), np.eye(32, dtype=np.float32)
        np.testing.assert_array_equal(heddle.matmul(a, b.T), a)
        np.testing.assert_allclose(heddle.matmul(a, b.T, tf32=True), a, rtol=2**-11)

    @unittest.skipUnless(ml_dtypes, "needs ml_dtypes")
    def test_float8_with_scales(self) -> None:
        a = self.random(5, 272, dtype=ml_dtypes.float8_e4m3fn)
        w = self.random(130, 272, dtype=ml_dtypes.float8_e5m2)
        half = np.array(0.5, np.float32)
        self.assert_close(heddle.matmul(a, w.T, scale=half), exact(a) @ exact(w).T / 2)

        sa, sw = self.random(5, 3, dtype=np.float32), self.random(2, 3, dtype=np.float32)
        left = exact(a) * sa.repeat(128, 1)[:, :272]
        right = exact(w) * sw.repeat(128, 0).repeat(128, 1)[:130, :272]
        result = heddle.matmul(a, w.T, a_block_scales=sa, b_block_scales=sw.T)
        self.assert_close(result, left @ right.T)
        with self.assertRaisesRegex(heddle.Error, r"must be f32 \[..., 3, 130 or 2\]"):
            heddle.matmul(a, w.T, a_block_scales=sa, b_block_scales=sw)

    @unittest.skipUnless(torch, "needs PyTorch")
    def test_fnuz_is_another_type(self) -> None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        bits = torch.full((16, 32), 0x38, dtype=torch.uint8, device=device)
        ocp, fnuz = bits.view(torch.float8_e4m3fn), bits.view(torch.float8_e4m3fnuz)
        self.assertEqual(heddle.matmul(ocp, ocp.T)[3, 5], 32)
        self.assertEqual(heddle.matmul(fnuz, fnuz.T)[3, 5], 8)
        self.assertRaisesRegex(TypeError, "e4m3fnuz", heddle.matmul, ocp, fnuz.T)


class Nibbles(ArrayTest):
    def test_zero_points_of_a_tensor_and_of_rows(self) -> None:
        for k in (64, 37):
            a, b = self.rng.integers(16, size=(7, k)), self.rng.integers(16, size=(11, k))
            zeros = self.rng.integers(16, size=11).astype(np.uint8)
            result = heddle.matmul(heddle.U4(pairs(a), 3, k), heddle.U4(pairs(b), zeros, k).T)
            self.assertEqual(result.dtype, np.int32)
            np.testing.assert_array_equal(result, (a - 3) @ (b - zeros[:, None]).T)

    def test_refusals(self) -> None:
        packed = np.zeros((4, 8), np.uint8)
        self.assertRaisesRegex(heddle.Error, "0 to 15, not 16", heddle.U4, packed, 16)
        with self.assertRaisesRegex(heddle.Error, "length 9"):
            heddle.matmul(heddle.U4(packed, length=9), heddle.U4(packed).T)
        self.assertRaisesRegex(
            TypeError, "a is u4, but b is u8", heddle.matmul, heddle.U4(packed), packed.T
        )


class Checkpoints(ArrayTest):
    def layer(self, k: int, group_size: int) -> Any:
        groups = -(-k // group_size)
        q, zeros = self.rng.integers(16, size=(k, 24)), self.rng.integers(16, size=(groups, 24))
        return q, zeros, self.random(groups, 24), np.arange(k, dtype=np.int32) // group_size

    def check(self, packed: Any, q: Any, zeros: Any, scales: Any, g_idx: Any) -> None:
        self.assertEqual(packed.shape, q.shape)
        x = self.random(2, 3, len(q))
        weights = ((q - zeros[g_idx]) * exact(scales)[g_idx]).astype(np.float16)
        self.assert_product(heddle.matmul(x, packed), x, weights)

    def test_gptq_in_both_formats_and_with_act_order(self) -> None:
        q, zeros, scales, g_idx = self.layer(328, 128)
        for name, stored in (("gptq", (zeros - 1) % 16), ("gptq_v2", zeros)):
            tensors = words(q, 0), words(stored, 1), scales
            packed = heddle.pack_gptq(*tensors, checkpoint_format=name, group_size=128)
            self.check(packed, q, zeros, scales, g_idx)
            self.rng.shuffle(shuffled := g_idx.copy())
            packed = heddle.pack_gptq(*tensors, shuffled, checkpoint_format=name)
            self.check(packed, q, zeros, scales, shuffled)

    def test_awq_with_any_group_size(self) -> None:
        order = (0, 2, 4, 6, 1, 3, 5, 7)
        for size in (32, 48):
            q, zeros, scales, g_idx = self.layer(150, size)
            tensors = words(q, 1, order), words(zeros, 1, order), scales
            self.check(heddle.pack_awq(*tensors, group_size=size), q, zeros, scales, g_idx)


class Sparse(ArrayTest):
    def test_a_compressed_matrix_gives_the_dense_product(self) -> None:
        keep = self.rng.permuted(np.tile([1, 1, 0, 0], (21, 18, 1)), axis=2).reshape(21, 72)
        a, b = (self.random(21, 72) * keep.astype(np.float16))[:, :70], self.random(70, 16)
        self.assert_product(heddle.matmul(heddle.compress(a), b), a, b)
        a[20, 8:12] = 1
        self.assertRaisesRegex(heddle.Error, "row 20 .* columns 8 to 11", heddle.compress, a)


@unittest.skipUnless(torch and torch.cuda.is_available(), "needs PyTorch and a GPU")
class AgainstSgemm(unittest.TestCase):
    def test_float32_has_at_most_twice_its_error(self) -> None:
        torch.manual_seed(5)

        def spread(like: Any, least: int, most: int) -> Any:
            exponents = torch.randint(least, most + 1, like.shape, device="cuda")
            return (
                (1 + torch.rand_like(like).double()) * like.sign() * 2.0 ** exponents.double()
            ).float()

        for side, k in (
            (2048, 1),
            (2048, 7),
            (2048, 64),
            (1024, 1000),
            (512, 16384),
            (128, 500000),
        ):
            a, b = torch.randn(2, side, k, device="cuda")
            half = (k + 1) // 2
            twice = a[:, :half].repeat(1, 2), torch.cat([b[:, :half], -1.000001 * b[:, :half]], 1)
            kinds = {
                "normal": (a, b),
                "positive": (a.abs(), b.abs()),
                "cancelling": (twice[0][:, :k], twice[1][:, :k]),
                "spread": (spread(a, -30, 30), spread(b, -30, 30)),
                "subnormal": (spread(a, -149, -110), spread(b, 30, 70)),
                "the whole range": (spread(a, -149, 126), spread(b, -149, -25)),
            }
            for kind, (x, y) in kinds.items():
                exactly, size = x.double() @ y.double().T, x.double().abs() @ y.double().abs().T
                ours, theirs = (
                    ((product(x, y.T) - exactly).abs() / size.clamp(min=2**-126)).max().item()
                    for product in (heddle.matmul, torch.matmul)
                )
                print(f"k = {k}, {kind}: {ours:.2e} against {theirs:.2e}")
                with self.subTest(kind, k=k):
                    self.assertLessEqual(ours, 2 * theirs)
