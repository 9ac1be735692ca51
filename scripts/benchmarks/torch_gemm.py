"""A problem as PyTorch computes it: the baselines, and in float64 the reference."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from .operands import Operands, Run
from .suite import Problem

ACTIVATE_IN_PLACE: dict[str, Callable[[Any], object]] = {
    "none": lambda c: c,
    "relu": torch.relu_,
    "relu6": functools.partial(functional.relu6, inplace=True),
    "gelu": torch.ops.aten.gelu_,
    "gelu_tanh": functools.partial(torch.ops.aten.gelu_, approximate="tanh"),
    "silu": functools.partial(functional.silu, inplace=True),
}


def products_of(problem: Problem, x: Operands) -> list[tuple[Any, Any, Any]]:
    """The a, b and c of each call. An empty group along m needs none."""
    if problem.group_m:
        each = zip(x.a.split(problem.group_m), x.b, x.c.split(problem.group_m), strict=True)
        return [(a, b, c) for a, b, c in each if len(a) > 0]
    if problem.group_k:
        sizes = problem.group_k
        return list(zip(x.a.split(sizes, 1), x.b.split(sizes), x.c, strict=True))
    return [(x.a, x.b, x.c)]


def plain_calls(problem: Problem, x: Operands) -> None:
    fused_bias = problem.bias and problem.beta == 0
    for a, b, c in products_of(problem, x):
        multiply_add = torch.addmm if c.dim() == 2 else torch.baddbmm
        widened = {} if c.dtype == a.dtype else {"out_dtype": c.dtype}
        addend, beta = (x.bias, 1.0) if fused_bias else (c, problem.beta)
        multiply_add(addend, a, b, beta=beta, alpha=problem.alpha, out=c, **widened)
    if problem.bias and not fused_bias:
        x.c.add_(x.bias)
    if problem.row_bias:
        x.c.add_(x.row_bias[:, None])
    ACTIVATE_IN_PLACE[problem.activation](x.c)
    if problem.residual:
        x.c.add_(x.residual)


def baselines(problem: Problem, example: Operands) -> dict[str, Run]:
    """A baseline writes c, or returns the result where PyTorch cannot be given an output."""
    p = problem
    name = "torch.addmm" if p.batch is None else "torch.baddbmm"
    grouped = example.group_sizes is not None
    ways: dict[str, Run] = {
        f"a loop of {name}" if grouped else name: functools.partial(plain_calls, p)
    }
    epilogue = p.bias or p.row_bias or p.residual or p.activation != "none"
    plain = not epilogue and (p.alpha, p.beta) == (1, 0)
    # For other types, grouped_mm is a loop that waits for the sizes.
    fused = example.a.is_cuda and p.dtype == p.out_dtype == "bf16"
    if p.group_m and plain and fused and hasattr(functional, "grouped_mm"):
        ends = example.group_sizes.new_tensor(list(itertools.accumulate(p.group_m)))
        ways["torch grouped_mm"] = lambda x: functional.grouped_mm(x.a, x.b, offs=ends)
    return ways


def tolerance(problem: Problem) -> float:
    """Twice the output's rounding, or what fp32 sums may lose, as a share of the largest result."""
    return (
        2**-5
        if problem.f16_sums
        else {"f16": 2**-10, "bf16": 2**-7, "f32": 2**-15}[problem.out_dtype]
    )


def error_of(run: Run, problem: Problem, x: Operands) -> float:
    """The largest error of a run over the largest result. It is NaN if an element is left out."""
    exact = Operands(*(None if tensor is None else tensor.double() for tensor in x))
    plain_calls(problem, exact)
    if problem.beta == 0:
        x.c.fill_(float("nan"))
    returned = run(x)
    if x.c.numel() == 0:
        return 0.0
    largest = float(exact.c.abs().max()) or 1.0
    return float(exact.c.sub_(x.c if returned is None else returned).abs_().max()) / largest
