"""An MLP whose hidden units are divided among GPUs, checked against the whole one.

    torchrun --standalone --nproc-per-node gpu example/tensor_parallel.py

With no GPU, give a number of processes: they run the emulator and talk over gloo.
"""

import os
from typing import Any

import heddle.torch
import torch
import torch.distributed as dist
from torch import Tensor
from torch.nn import functional


def summed(x: Tensor) -> Tensor:
    x = x.clone()
    dist.all_reduce(x)
    return x


class Enter(torch.autograd.Function):
    """Every rank has the same input, and finds a part of its gradient."""

    forward = staticmethod(lambda _, x: x.view_as(x))
    backward = staticmethod(lambda _, dx: summed(dx))


class Leave(torch.autograd.Function):
    """Every rank has a part of the output, and needs all of its gradient."""

    forward = staticmethod(lambda _, y: summed(y))
    backward = staticmethod(lambda _, dy: dy)


def parallel_mlp(x: Tensor, up: Tensor, bias: Tensor, down: Tensor) -> Tensor:
    """A rank has some rows of `up` and the same columns of `down`, so one sum joins the ranks."""
    hidden = heddle.torch.linear(Enter.apply(x), up, bias, activation="gelu")
    return Leave.apply(heddle.torch.linear(hidden, down))


def whole_mlp(x: Tensor, up: Tensor, bias: Tensor, down: Tensor) -> Tensor:
    return functional.linear(functional.gelu(functional.linear(x, up, bias)), down)


def share(x: Tensor, up: Tensor, bias: Tensor, down: Tensor) -> list[Tensor]:
    """This rank's part of the inputs, or of their gradients."""
    rank, ranks = dist.get_rank(), dist.get_world_size()
    divided = (up, 0), (bias, 0), (down, 1)
    return [x, *(whole.tensor_split(ranks, axis)[rank].clone() for whole, axis in divided)]


def with_gradients(mlp: Any, inputs: list[Tensor]) -> list[Tensor]:
    leaves = [each.detach().requires_grad_() for each in inputs]
    y = mlp(*leaves)
    return [y, *torch.autograd.grad(y.square().sum(), leaves)]


def main() -> None:
    if torch.cuda.is_available():  # PyTorch calls ROCm "cuda" too, and RCCL "nccl"
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
        dist.init_process_group("nccl", device_id=device)
        tokens, width = 512, 1024
    else:
        device = torch.device("cpu")
        dist.init_process_group("gloo")
        tokens, width = 16, 32

    torch.manual_seed(1)  # the same whole tensors on every rank
    shapes = (tokens, width), (4 * width, width), (4 * width,), (width, 4 * width)
    x, *weights = (torch.randn(shape).to(device) for shape in shapes)
    inputs = [x, *(each / width**0.5 for each in weights)]

    found = with_gradients(parallel_mlp, share(*inputs))
    y, *gradients = with_gradients(whole_mlp, [each.double() for each in inputs])
    pairs = zip(found, [y, *share(*gradients)], strict=True)
    error = (
        torch.stack([(ours - exact).norm() / exact.norm() for ours, exact in pairs]).max().item()
    )
    print(
        f"rank {dist.get_rank()} on {device}: the largest relative error is {error:.1e}\n", end=""
    )
    dist.destroy_process_group()
    if not error < 2e-6:
        raise SystemExit("The parallel MLP differs from the whole one.")


if __name__ == "__main__":
    main()
