#!/usr/bin/env python3
"""Checks heddle.einsum and heddle.permute on suite files, and times them against PyTorch on a GPU.

Prints heddle-profiler's JSON, one object for each problem. The exit status is 0 if all results are
correct, 1 if one is wrong and 2 after a bad request.
"""

import argparse
import shlex
import sys
from collections.abc import Callable
from typing import Any

import torch
from benchmarks import heddle
from benchmarks.comparison import compare, more_copies, run_suites
from benchmarks.operands import DTYPES
from benchmarks.suite import LineParser, sizes

TYPES = DTYPES | {"f64": torch.float64, "i8": torch.int8}
Operation = Callable[[list[Any]], Any]


def parse_line(_origin: str, words: list[str]) -> argparse.Namespace:
    parser = LineParser(add_help=False, allow_abbrev=False)
    parser.add_argument("operation", choices=["einsum", "permute"])
    parser.add_argument("expression", nargs="?", default="")
    parser.add_argument("--extents", required=True)
    parser.add_argument("--order", type=sizes)
    parser.add_argument("--dtype", choices=TYPES, default="f16")
    problem = parser.parse_args(words, argparse.Namespace(text=shlex.join(words)))
    if problem.operation == "permute":
        problem.shapes = [sizes(problem.extents)]
        return problem
    extents = dict(entry.split("=") for entry in problem.extents.split(","))
    terms = problem.expression.replace(" ", "").partition("->")[0].split(",")
    if missing := set("".join(terms)) - extents.keys():
        raise ValueError(f"--extents lacks the label {min(missing)}")
    problem.shapes = [[int(extents[label]) for label in term] for term in terms]
    return problem


def operations(problem: argparse.Namespace) -> tuple[Operation, Operation]:
    """heddle's and PyTorch's. Both make a new, contiguous result."""
    if problem.operation == "permute":
        return (
            lambda x: heddle.permute(x[0], problem.order),
            lambda x: x[0].permute(problem.order).contiguous(),
        )
    return (
        lambda x: heddle.einsum(problem.expression, *x),
        lambda x: torch.einsum(problem.expression, *x).contiguous(),
    )


def measure(problem: argparse.Namespace, device: Any, compiled: bool) -> dict[str, Any]:
    def operands() -> list[Any]:
        dtype = TYPES[problem.dtype]
        scale = 1 if dtype.is_floating_point else 127
        return [
            torch.empty(shape, device=device).uniform_(-scale, scale).to(dtype)
            for shape in problem.shapes
        ]

    ours, theirs = operations(problem)
    copies = [operands()]
    expected = theirs([x.float() for x in copies[0]])
    error = float((ours(copies[0]) - expected).abs().max() / expected.abs().max())
    allowed = (
        0
        if problem.operation == "permute"
        else {"f16": 2**-9, "bf16": 2**-7}.get(problem.dtype, 2**-15)
    )
    result = {"problem": problem.text, "correct": error <= allowed, "error": error}
    if device.type == "cuda" and result["correct"]:
        read_bytes = sum(x.nbytes for x in copies[0])
        moved_bytes = read_bytes + expected.nbytes // 4 * copies[0][0].itemsize
        copies += [operands() for _ in range(more_copies(device, moved_bytes))]
        if compiled:
            torch.compiler.reset()
            theirs = torch.compile(theirs, dynamic=False)
        theirs(copies[0])  # so that it sets nothing up while it is captured
        result |= compare(ours, theirs, copies, moved_bytes / 3e6 + 1.5)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compile", action="store_true", help="time torch.compile, not eager")
    return run_suites(
        parser,
        parse_line,
        lambda problem, device, options: measure(problem, device, options.compile),
    )


if __name__ == "__main__":
    sys.exit(main())
