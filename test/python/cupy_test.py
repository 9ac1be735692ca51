"""heddle on CuPy arrays."""

import unittest
from typing import Any

import heddle
from python.common import DEEP, ArrayTest, optional

cupy = optional("cupy")

LINGER = """extern "C" __global__ void linger() {
  for (const long long start = clock64(); clock64() - start < 200000000;) {}
}"""


@unittest.skipUnless(cupy and cupy.is_available(), "needs CuPy and a GPU")
class OnGpu(ArrayTest):
    def arrays(self, *shapes: tuple[int, ...]) -> list[Any]:
        return [cupy.asarray(self.random(*shape)) for shape in shapes or ((24, 16), (16, 8))]

    def test_returns_a_cupy_array(self) -> None:
        for shapes in (((24, 16), (16, 8)), ((0, 16), (16, 8)), ((16,), (16,))):
            a, b = self.arrays(*shapes)
            result = heddle.matmul(a, b)
            self.assertIs(type(result), cupy.ndarray)
            self.assertEqual((result.dtype, result.device), (a.dtype, a.device))
            self.assert_product(result, a, b)

    def test_negative_strides(self) -> None:
        a, b = self.arrays()
        self.assert_product(heddle.matmul(a[::-1], b), a.get()[::-1], b)

    def test_runs_on_the_current_stream(self) -> None:
        a, b = self.arrays()
        late = cupy.zeros_like(a)
        heddle.matmul(a, b)  # compiles
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            cupy.RawKernel(LINGER, "linger")((1,), (1,), ())  # any other stream would read zeros
            late[...] = a
            result = heddle.matmul(late, b)
            stream.synchronize()
        self.assert_product(result, a, b)

    def test_a_graph_replays_on_new_values(self) -> None:
        a, b, out = self.arrays(*DEEP, (8, 8))
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            heddle.matmul(a, b, out=out)
            graph = stream.end_capture()
            for _ in range(2):
                a.set(self.random(*a.shape))
                graph.launch(stream)
                stream.synchronize()
                self.assert_product(out, a, b)

    def test_libraries_and_places_do_not_mix(self) -> None:
        a, b = self.arrays()
        self.assertRaisesRegex(heddle.Error, "b is on the host", heddle.matmul, a, b.get())
        if (torch := optional("torch")) and torch.cuda.is_available():
            self.assertRaisesRegex(TypeError, "libraries", heddle.matmul, a, torch.from_dlpack(b))
