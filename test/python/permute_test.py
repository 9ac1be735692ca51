"""heddle.permute and heddle.convert_layout against NumPy."""

import itertools
from typing import Any

import heddle
import numpy as np
from python.common import ArrayTest


def interleaved(nchw: Any, lanes: int) -> Any:
    n, c, h, w = nchw.shape
    padded = np.pad(nchw, ((0, 0), (0, -c % lanes), (0, 0), (0, 0)))
    return padded.reshape(n, -1, lanes, h, w).transpose(0, 1, 3, 4, 2)


class Permute(ArrayTest):
    def test_any_type_keeps_its_bits(self) -> None:
        for dtype in (np.bool_, np.int16, np.float32, np.int64, np.complex128):
            x = self.rng.integers(
                256, size=(5, 6, 7 * np.dtype(dtype).itemsize), dtype=np.uint8
            ).view(dtype)
            result = heddle.permute(x[::-1], (-1, 0, 1))
            self.assertEqual(result.dtype, dtype)
            self.assertEqual(result.tobytes(), x[::-1].transpose(2, 0, 1).tobytes())

    def test_conversion_rounds_to_even_and_saturates(self) -> None:
        x = np.array([[1, 5, 7], [-5, 1000, np.nan]], np.float32)
        result = heddle.permute(x, (1, 0), scale=0.5, out_dtype=np.int8)
        np.testing.assert_array_equal(result, [[0, -2], [2, 127], [4, 0]])

    def test_every_pair_of_image_layouts(self) -> None:
        for channels in (3, 37):
            nchw = self.rng.integers(1, 128, (2, channels, 4, 4)).astype(np.int8)
            images = {"nchw": nchw, "nhwc": nchw.transpose(0, 2, 3, 1)}
            images |= {f"nchw{lanes}": interleaved(nchw, lanes) for lanes in (4, 32)}
            for source, target in itertools.permutations(images, 2):
                with self.subTest(source=source, target=target, channels=channels):
                    result = heddle.convert_layout(
                        images[source].copy(), source, target, channels=channels
                    )
                    np.testing.assert_array_equal(result, images[target])

    def test_the_padding_of_the_input_does_not_reach_the_output(self) -> None:
        x = np.full((2, 2, 1, 3, 4), 7, np.float32)
        for target, lanes in ("nchw4", 4), ("nchw8", 8):
            result = heddle.convert_layout(x, "nchw4", target, channels=5)
            np.testing.assert_array_equal(result, interleaved(np.full((2, 5, 1, 3), 7), lanes))

    def test_f64_is_rounded_once(self) -> None:
        near_ties = np.array([1 + 2**-11 + 2**-30, 1 + 3 * 2**-11 - 2**-30, 1e-60, 1e60, np.inf, 0])
        x = np.concatenate([near_ties, -near_ties])
        with np.errstate(over="ignore"):
            expected = x.astype(np.float16)
        self.assertEqual(heddle.permute(x, (0,), out_dtype="float16").tobytes(), expected.tobytes())

    def test_refusals(self) -> None:
        x = self.random(2, 3, 4)
        for order, words in (
            ((0, 1), "2 entries"),
            ((0, 1, 1), "dimension 1 twice"),
            ((0, 1, 3), "dimension 3"),
        ):
            self.assertRaisesRegex(heddle.Error, words, heddle.permute, x, order)
        self.assertRaisesRegex(heddle.Error, "overlaps", heddle.permute, x, (0, 1, 2), out=x)
        self.assertRaisesRegex(
            TypeError,
            "cannot convert",
            heddle.permute,
            x.view(np.int16),
            (0, 1, 2),
            out_dtype="float16",
        )
        self.assertRaisesRegex(heddle.Error, "not nchw", heddle.convert_layout, x, "nchw", "nhwc")
