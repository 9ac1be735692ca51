"""heddle on PyTorch tensors: on the emulator, and on a GPU if there is one."""

import unittest
from typing import Any
from unittest import mock

import heddle
from python.common import DEEP, ArrayTest, exact, optional

torch = optional("torch")


@unittest.skipUnless(torch, "needs PyTorch")
class OnHost(ArrayTest):
    device = "cpu"

    def tensors(self, *shapes: tuple[int, ...], dtype: str = "float16") -> list[Any]:
        arrays = (self.random(*shape, dtype="float32") for shape in shapes or ((24, 16), (16, 8)))
        return [torch.from_numpy(x).to(self.device, getattr(torch, dtype)) for x in arrays]

    def test_returns_an_ordinary_tensor(self) -> None:
        for dtype in ("float16", "bfloat16", "float32"):
            a, b = self.tensors(dtype=dtype)
            result = heddle.matmul(a, b)
            self.assertIs(type(result), torch.Tensor)
            self.assertEqual((result.dtype, result.device), (a.dtype, a.device))
            self.assert_product(result, a, b)
            self.assertTrue(result.untyped_storage().resizable())

    def test_views_and_out_dtype(self) -> None:
        a, b = self.tensors((30, 32), (16, 8))
        a = a[6:, 8:24].expand(2, 24, 16)
        result = heddle.matmul(a, b, out_dtype=torch.float32)
        self.assertEqual(result.dtype, torch.float32)
        self.assert_product(result, a, b)

    def test_vectors_and_empty_extents(self) -> None:
        for shapes in (((16,), (16,)), ((0, 16), (16, 8)), ((24, 0), (0, 8))):
            a, b = self.tensors(*shapes)
            self.assert_product(heddle.matmul(a, b), a, b)

    def test_a_plan_with_a_workspace(self) -> None:
        a, b = self.tensors(*DEEP)
        with heddle.recording() as records:
            self.assert_product(heddle.matmul(a, b), a, b)
        if records[0].workspace_bytes == 0:
            self.skipTest("the planner needed no workspace")

    def test_a_pytorch_without_the_quick_ways(self) -> None:
        class Unseen(torch.Tensor):
            """heddle looks at PyTorch anew for each type."""

        a, b = self.tensors()
        with (
            mock.patch.object(torch.Tensor, "__dlpack_c_exchange_api__", None, create=True),
            mock.patch.object(torch._C, "_dynamo", None),
        ):
            result = heddle.matmul(a.as_subclass(Unseen), b, out_dtype=torch.float32)
        self.assert_product(result, a, b)

    def test_parameters_are_taken_only_without_gradients(self) -> None:
        a, b = self.tensors()
        weight = torch.nn.Parameter(b)
        self.assertRaisesRegex(heddle.Error, "b requires grad", heddle.matmul, a, weight)
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                out = heddle.matmul(a, weight)
                self.assert_product(heddle.matmul(a, weight, out=out), a, b)

    def test_autograd_notices_a_write_to_a_saved_tensor(self) -> None:
        a, b, out = self.tensors((24, 16), (16, 8), (24, 8))
        loss = (torch.ones_like(out, requires_grad=True) * out).sum()
        heddle.matmul(a, b, out=out)
        self.assertRaisesRegex(RuntimeError, "inplace", loss.backward)

    def test_tensors_that_memory_does_not_describe_are_refused(self) -> None:
        a, b = self.tensors(dtype="float32")
        conjugated = torch.complex(b, b).conj()
        for error, cause, bad in [
            (heddle.Error, "negated", conjugated.imag),
            (TypeError, "complex64", conjugated),
            (TypeError, "but b is f64", b.double()),
            (TypeError, "cannot be read in place", b.to_sparse()),
            (TypeError, "cannot be read in place", b.to("meta")),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                heddle.matmul(a, bad)


@unittest.skipUnless(torch and torch.cuda.is_available(), "needs PyTorch and a GPU")
class OnGpu(OnHost):
    device = "cuda"

    def test_host_and_device_do_not_mix(self) -> None:
        a, b = self.tensors()
        self.assertRaisesRegex(heddle.Error, "b is on the host", heddle.matmul, a, b.cpu())

    def test_runs_on_the_current_stream(self) -> None:
        a, b = self.tensors()
        late = torch.zeros_like(a)
        heddle.matmul(a, b)  # compiles
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)  # on any other stream, the product would read zeros
            late.copy_(a)
            result = heddle.matmul(late, b)
        torch.cuda.synchronize()
        self.assert_product(result, a, b)

    def test_a_graph_replays_on_new_values(self) -> None:
        for shapes in (((40, 48), (48, 56)), DEEP):  # the first is planned during the capture
            a, b = self.tensors(*shapes)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                result = heddle.matmul(a, b)
            for _ in range(2):
                a.uniform_(-1, 1)
                graph.replay()
                self.assert_product(result, a, b)

    def test_a_graph_reads_group_sizes_when_it_replays(self) -> None:
        a, b = self.tensors((24, 16), (3, 16, 8))
        sizes = torch.zeros(3, dtype=torch.int32, device=self.device)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = heddle.grouped_matmul(a, b, sizes)
        for now in ([5, 0, 19], [0, 23, 1]):
            sizes.copy_(torch.tensor(now))
            graph.replay()
            of_each_row = exact(b).repeat(now, axis=0)
            self.assert_close(result, (exact(a)[:, None] @ of_each_row)[:, 0])
