#!/usr/bin/env python3
"""Checks heddle's convolutions on suite files, and times them against PyTorch on a GPU.

Prints heddle-profiler's JSON, one object for each problem. The exit status is 0 if all results are
correct, 1 if one is wrong and 2 after a bad request.
"""

import argparse
import math
import shlex
import sys
from typing import Any

import torch
from benchmarks import heddle
from benchmarks.comparison import compare, more_copies, run_suites
from benchmarks.operands import DTYPES
from benchmarks.suite import LineParser, count, sizes

OUTPUTS = {"dgrad": 0, "wgrad": 1, "fwd": 2}  # among x, w and y


def parse_line(_origin: str, words: list[str]) -> argparse.Namespace:
    parser = LineParser(add_help=False, allow_abbrev=False)
    parser.add_argument("operation", choices=["conv"])
    parser.add_argument("--input", type=sizes, required=True)
    parser.add_argument("--filter", type=sizes, required=True)
    for name, default in ("pad", 0), ("stride", 1), ("dilation", 1):
        parser.add_argument(f"--{name}", type=sizes, default=[default])
    parser.add_argument("--groups", type=count, default=1)
    parser.add_argument("--pass", choices=OUTPUTS, default="fwd", dest="direction")
    parser.add_argument("--layout", choices=["nhwc", "nchw"], default="nhwc")
    parser.add_argument("--dtype", choices=DTYPES, default="f16")
    problem = parser.parse_args(words, argparse.Namespace(text=shlex.join(words)))
    problem.filter.insert(1, problem.input[1] // max(problem.groups, 1))
    return problem


def geometry(problem: argparse.Namespace) -> dict[str, Any]:
    return {
        "stride": problem.stride,
        "padding": problem.pad,
        "dilation": problem.dilation,
        "groups": problem.groups,
    }


def torch_geometry(problem: argparse.Namespace) -> dict[str, Any]:
    return geometry(problem) | {"transposed": False, "output_padding": [0]}


def by_heddle(problem: argparse.Namespace, x: Any, w: Any, y: Any) -> Any:
    if problem.direction == "dgrad":
        return heddle.conv_backward_data(y, w, x.shape, **geometry(problem))
    if problem.direction == "wgrad":
        return heddle.conv_backward_weight(x, y, w.shape, **geometry(problem))
    return heddle.conv(x, w, **geometry(problem))


def by_torch(problem: argparse.Namespace, x: Any, w: Any, y: Any) -> Any:
    rest = torch_geometry(problem)
    if problem.direction == "fwd":
        return torch.convolution(x, w, None, **rest)
    output = OUTPUTS[problem.direction]
    wanted = [i == output for i in range(3)]
    return torch.ops.aten.convolution_backward(y, x, w, None, output_mask=wanted, **rest)[output]


def measure(problem: argparse.Namespace, device: Any, _options: object) -> dict[str, Any]:
    def random(shape: list[int]) -> Any:
        last = problem.layout == "nhwc"
        stored = [shape[0], *shape[2:], shape[1]] if last else shape
        values = torch.empty(stored, device=device, dtype=DTYPES[problem.dtype]).uniform_(-1, 1)
        return values.movedim(-1, 1) if last else values

    x, w = random(problem.input), random(problem.filter)
    y = torch.convolution(x.to("meta"), w.to("meta"), None, **torch_geometry(problem))
    shapes = [problem.input, problem.filter, list(y.shape)]
    copies = [[x, w, random(shapes[2])]]
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = False
    expected = by_torch(problem, *(tensor.float() for tensor in copies[0]))
    error = float((by_heddle(problem, *copies[0]) - expected).abs().max() / expected.abs().max())
    allowed = {"f16": 2**-9, "bf16": 2**-7, "f32": 2**-15}[problem.dtype]
    result = {"problem": problem.text, "correct": error <= allowed, "error": error}
    if device.type == "cuda" and result["correct"]:
        moved_bytes = sum(tensor.nbytes for tensor in copies[0])
        copies += [list(map(random, shapes)) for _ in range(more_copies(device, moved_bytes))]
        flops = 2 * math.prod(shapes[2]) * math.prod(problem.filter[1:])
        torch.backends.cudnn.benchmark = True
        by_torch(problem, *copies[0])  # cuDNN tries its kernels now, and not while it is captured
        result |= compare(
            lambda tensors: by_heddle(problem, *tensors),
            lambda tensors: by_torch(problem, *tensors),
            copies,
            max(moved_bytes / 3e6, flops / 800e6) + 1.5,
        )
    return result


if __name__ == "__main__":
    sys.exit(run_suites(argparse.ArgumentParser(description=__doc__), parse_line, measure))
