"""heddle on NumPy arrays, which run on the emulator."""

import itertools
import os
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import heddle
import numpy as np
from python.common import ArrayTest, exact, optional

ml_dtypes = optional("ml_dtypes")


class Shapes(ArrayTest):
    def test_follows_the_rules_of_numpy(self) -> None:
        for a_shape, b_shape in [
            ((24, 16), (16, 8)),
            ((16,), (16, 8)),
            ((24, 16), (16,)),
            ((16,), (3, 16, 8)),
            ((3, 24, 16), (16,)),
            ((2, 1, 24, 16), (3, 16, 8)),
            ((0, 16), (16, 8)),
            ((24, 0), (0, 8)),
            ((0, 24, 16), (1, 16, 8)),
        ]:
            with self.subTest(a=a_shape, b=b_shape):
                a, b = self.random(*a_shape), self.random(*b_shape)
                result = heddle.matmul(a, b)
                self.assertIs(type(result), np.ndarray)
                self.assertEqual(result.dtype, np.float16)
                self.assert_product(result, a, b)

    def test_two_vectors_give_a_scalar(self) -> None:
        a, b = self.random(16), self.random(16)
        result = heddle.matmul(a, b)
        self.assertIsInstance(result, np.float16)
        self.assert_product(result, a, b)

    def test_random_broadcasts_agree_with_numpy(self) -> None:
        for _ in range(40):
            a_batch, b_batch = (self.rng.integers(0, 4, self.rng.integers(0, 4)) for _ in range(2))
            a, b = self.random(*a_batch, 8, 16), self.random(*b_batch, 16, 8)
            with self.subTest(a=a.shape, b=b.shape):
                try:
                    expected = exact(a) @ exact(b)
                except ValueError:
                    self.assertRaisesRegex(heddle.Error, "broadcast", heddle.matmul, a, b)
                else:
                    self.assert_close(heddle.matmul(a, b), expected)

    def test_any_strides(self) -> None:
        a = self.random(48, 48)[::-2, 1::3]
        b = np.broadcast_to(self.random(16, 1), (16, 8))  # read-only too
        memory = np.zeros((24, 17), np.float16)
        out = memory[:, 1::2]
        self.assertIs(heddle.matmul(a, b, out=out), out)
        self.assert_product(out, a, b)
        self.assertFalse(memory[:, ::2].any())

    def test_a_second_call_reads_its_own_arrays(self) -> None:
        pairs = [(self.random(24, 16), self.random(16, 8)) for _ in range(2)]
        results = [heddle.matmul(a, b) for a, b in pairs]
        for result, (a, b) in zip(results, pairs, strict=True):
            self.assert_product(result, a, b)

    def test_keeps_no_reference(self) -> None:
        a, b, out = self.random(24, 16), self.random(16, 8), self.random(24, 8)
        before = [sys.getrefcount(array) for array in (a, b, out)]
        heddle.matmul(a, b, out=out)
        self.assertRaises(heddle.Error, heddle.matmul, a, b, out=a)
        self.assertEqual([sys.getrefcount(array) for array in (a, b, out)], before)


class Options(ArrayTest):
    def test_whole_epilogue(self) -> None:
        a, b = self.random(24, 16), self.random(16, 8)
        out, bias, row_bias, residual = (
            self.random(*shape, dtype=np.float32) for shape in ((24, 8), (8,), (24,), (24, 8))
        )
        sums = 0.5 * exact(a) @ exact(b) + 2 * exact(out) + bias + row_bias[:, None]
        heddle.matmul(
            a,
            b,
            out=out,
            alpha=0.5,
            beta=2,
            bias=bias,
            row_bias=row_bias,
            activation="relu",
            residual=residual,
            functor="""struct Functor {
              HEDDLE_DEVICE float operator()(float x, heddle::Position at) const {
                return x + at.n;
              }
            };""",
        )
        self.assert_close(out, np.maximum(sums, 0) + residual + np.arange(8))

    def test_the_residual_broadcasts_to_what_the_caller_sees(self) -> None:
        a, b = self.random(3, 24, 16), self.random(16)
        for shape in ((24,), (3, 1), ()):
            residual = self.random(*shape)
            result = heddle.matmul(a, b, residual=residual)
            self.assert_close(result, exact(a) @ exact(b) + residual)

    def test_out_dtype(self) -> None:
        a, b = self.random(24, 16), self.random(16, 8)
        for dtype in (np.float32, np.dtype("float32"), "float32", "f32"):
            result = heddle.matmul(a, b, out_dtype=dtype)
            self.assertEqual(result.dtype, np.float32)
            self.assert_product(result, a, b)

    def test_float32(self) -> None:
        a, b = self.random(24, 16, dtype=np.float32), self.random(16, 8, dtype=np.float32)
        self.assert_product(heddle.matmul(a, b), a, b)

    def test_bytes(self) -> None:
        a, b = np.random.default_rng(1).integers(-128, 128, (2, 24, 32), np.int8)
        sums = a.astype(np.int32) @ b.T.astype(np.int32)
        np.testing.assert_array_equal(heddle.matmul(a, b.T), sums, strict=True)
        scale, row_scale = np.float32(2) ** -np.random.default_rng(2).integers(
            3, 6, (2, 24), np.int8
        )
        result = heddle.matmul(a, b.T, scale=scale, row_scale=row_scale, out_dtype=np.int8)
        expected = np.rint(sums * scale * row_scale[:, None]).clip(-128, 127).astype(np.int8)
        np.testing.assert_array_equal(result, expected, strict=True)

    @unittest.skipUnless(ml_dtypes, "needs ml_dtypes")
    def test_bfloat16(self) -> None:
        a, b = (self.random(*shape, dtype=ml_dtypes.bfloat16) for shape in ((24, 16), (16, 8)))
        result = heddle.matmul(a, b)
        self.assertEqual(result.dtype, a.dtype)
        self.assert_product(result, a, b)

    def test_groups_of_rows(self) -> None:
        sizes = np.array([5, 0, 19], np.int32)
        a, b = self.random(24, 16), self.random(3, 16, 8)
        expected = np.einsum("mk,mkn->mn", exact(a), exact(b).repeat(sizes, axis=0))
        self.assert_close(heddle.grouped_matmul(a, b, sizes), expected)

    def test_groups_of_terms(self) -> None:
        a, b = self.random(24, 16), self.random(16, 8)
        parts = itertools.starmap(slice, itertools.pairwise([0, 5, 5, 16]))
        expected = np.stack([exact(a)[:, part] @ exact(b)[part] for part in parts])
        self.assert_close(heddle.grouped_matmul(a, b, np.array([5, 0, 11], np.int32)), expected)


class Foreign:
    """A producer from before DLPack 1.0, with nothing but the protocol."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __dlpack__(self, stream: None = None) -> object:
        return self.array.__dlpack__()

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.array.__dlpack_device__()


class Surroundings(ArrayTest):
    def setUp(self) -> None:
        super().setUp()
        self.a, self.b = self.random(24, 16), self.random(16, 8)

    def test_other_producers(self) -> None:
        self.assert_product(heddle.matmul(Foreign(self.a), Foreign(self.b)), self.a, self.b)
        out = Foreign(self.random(24, 8))
        self.assertIs(heddle.matmul(self.a, self.b, out=out), out)
        self.assert_product(out.array, self.a, self.b)

    def test_heddle_target_names_what_is_emulated(self) -> None:
        for named, used in (("", "emu:sm_90a"), ("emu:gfx942",) * 2, ("gfx942", "emu:gfx942")):
            with mock.patch.dict(os.environ, HEDDLE_TARGET=named), heddle.recording() as records:
                self.assert_product(heddle.matmul(self.a, self.b), self.a, self.b)
            self.assertEqual([record.target for record in records], [used])

    def test_other_threads_run_meanwhile(self) -> None:
        # With so long an interval, this thread gives the lock up only if heddle does.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        started, results = threading.Event(), []

        def other() -> None:
            started.wait()
            results.append(heddle.matmul(self.a, self.b))

        thread = threading.Thread(target=other)
        thread.start()
        started.set()
        for _ in range(10_000):
            heddle.matmul(self.a, self.b, out=np.zeros((24, 8), np.float16))
            if results:
                break
        finished_meanwhile = bool(results)
        thread.join()
        self.assertTrue(finished_meanwhile)
        self.assert_product(results[0], self.a, self.b)

    def test_tuning_saves_each_winner_once(self) -> None:
        stages = set()
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(os.environ, HEDDLE_TUNING_FILE=f"{folder}/tuning.json"),
            heddle.tuning(limit=1, progress=lambda stage, *_: stages.add(stage)) as outcomes,
            heddle.recording() as records,
        ):
            for _ in range(2):
                self.assert_product(heddle.matmul(self.a, self.b), self.a, self.b)
        (tuned,) = outcomes
        self.assertEqual([(c.choice, c.fault) for c in tuned.candidates], [(tuned.winner, "")])
        self.assertEqual([record.choice for record in records], [tuned.winner] * 2)
        self.assertEqual(stages, {"compiling", "trying"})

    def test_an_entry_for_an_unknown_kernel_is_tuned_again(self) -> None:
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(os.environ, HEDDLE_TUNING_FILE=f"{folder}/tuning.json"),
            heddle.tuning(limit=1) as outcomes,
        ):
            heddle.matmul(self.a, self.b)
            file = Path(folder, "tuning.json")
            file.write_text(file.read_text().replace(outcomes[0].winner, "unknown"))
            heddle.matmul(self.a, self.b)
        self.assertEqual(len(outcomes), 2)

    def test_an_exception_from_progress_reaches_the_caller(self) -> None:
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(os.environ, HEDDLE_TUNING_FILE=f"{folder}/tuning.json"),
            self.assertRaises(ZeroDivisionError),
            heddle.tuning(limit=1, progress=lambda *_: 1 / 0),
        ):
            heddle.matmul(self.a, self.b)


class BadCalls(ArrayTest):
    def test_each_is_refused_with_its_cause(self) -> None:
        a, b = self.random(16, 16), self.random(16, 8)
        out = np.ones((16, 8), np.float16)
        one_row = np.lib.stride_tricks.as_strided(out, strides=(0, 2))
        cases: list[tuple[type[Exception], str, dict[str, Any]]] = [
            (TypeError, "a must be .* not list", {"a": [[1.0]]}),
            (TypeError, "a is complex128", {"a": exact(a) + 0j}),
            (TypeError, "b is uint16", {"b": b.view(np.uint16)}),
            (TypeError, "a is f16, but b is f32", {"b": b.astype(np.float32)}),
            (TypeError, "b cannot be read in place", {"b": b.astype(">f2")}),
            (TypeError, "mask", {"b": np.ma.masked_less(b, 0)}),
            (TypeError, "out_dtype is float64", {"out_dtype": np.float64}),
            (TypeError, "out_dtype is bfloat16, but a is f16", {"out_dtype": "bfloat16"}),
            (TypeError, "out_dtype is f32, but out is f16", {"out_dtype": "f32", "out": out}),
            (heddle.Error, "no scalars", {"a": self.random()}),
            (heddle.Error, r"disagree.*\(16, 16\).*\(8, 16\)", {"b": b.T}),
            (heddle.Error, "at most 16 dimensions", {"a": a.reshape((1,) * 15 + a.shape)}),
            (heddle.Error, r"out has shape \(8, 16\)", {"out": out.T}),
            (heddle.Error, "read-only", {"out": np.broadcast_to(out, out.shape)}),
            (heddle.Error, "overlaps a", {"out": a[:, :8]}),
            (heddle.Error, "overlaps itself", {"out": one_row}),
            (heddle.Error, "pass out", {"beta": 1}),
            (heddle.Error, "alpha is 1e.300", {"alpha": 1e300}),
            (heddle.Error, "bias must be a vector", {"bias": self.random()}),
            (heddle.Error, "vector of 8", {"bias": self.random(16), "out": out}),
            (heddle.Error, "residual has shape", {"residual": self.random(2, 16, 8)}),
            (heddle.Error, "no activation 'tanh'.*silu", {"activation": "tanh"}),
            (
                heddle.Error,
                "f16 sums",
                {"a": a.astype("f4"), "b": b.astype("f4"), "f16_sums": True},
            ),
        ]
        for error, cause, arguments in cases:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                heddle.matmul(**{"a": a, "b": b, **arguments})
        self.assertTrue((out == 1).all())

    def test_bad_groups(self) -> None:
        a, b, sizes = self.random(24, 16), self.random(3, 16, 8), np.array([5, 0, 19], np.int32)
        for error, cause, arguments in [
            (TypeError, "group_sizes is int64", (a, b, sizes.astype(np.int64))),
            (heddle.Error, "2 groups", (a, b, sizes[:2])),
            (heddle.Error, "takes a matrix", (a[0], b, sizes)),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                heddle.grouped_matmul(*arguments)
