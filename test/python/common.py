"""What the tests of the Python module share."""

import importlib
import importlib.util
import os
import unittest
from typing import Any

import numpy as np

# Twice the rounding of each output type, as a share of the largest result.
TOLERANCE = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-18, "float64": 2**-46}

# Unaligned, and so deep that a plan is likely to need a workspace.
DEEP = ((8, 16383), (16383, 8))


def optional(name: str) -> Any:
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def recent_torch() -> Any:
    """PyTorch, if heddle.torch can use it."""
    torch = optional("torch")
    return torch if torch and torch.__version__ >= "2.10" else None


def exact(array: Any) -> np.ndarray:
    """Any library's array as float64 on the host."""
    if hasattr(array, "detach"):
        return array.detach().cpu().double().numpy()
    return np.asarray(array.get() if hasattr(array, "get") else array).astype(np.float64)


class ArrayTest(unittest.TestCase):
    def setUp(self) -> None:
        self.rng = np.random.default_rng(7 + int(os.environ.get("HEDDLE_TEST_SEED", "0")))

    def random(self, *shape: int, dtype: Any = np.float16) -> np.ndarray:
        return np.asarray(self.rng.uniform(-1, 1, shape)).astype(dtype)

    def assert_close(self, actual: Any, expected: np.ndarray) -> None:
        self.assertEqual(tuple(actual.shape), expected.shape)
        tolerance = TOLERANCE[str(actual.dtype).removeprefix("torch.")]
        allowed = tolerance * np.abs(expected).max(initial=0)
        np.testing.assert_allclose(exact(actual), expected, rtol=0, atol=allowed)

    def assert_product(self, actual: Any, a: Any, b: Any) -> None:
        self.assert_close(actual, exact(a) @ exact(b))
