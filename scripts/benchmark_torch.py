#!/usr/bin/env python3
"""Checks heddle.matmul on the GEMMs of suite files, and on a GPU times it against PyTorch.

Prints heddle-profiler's JSON, one object for each problem. The exit status is 0 if all results are
correct, 1 if one is wrong and 2 after a bad request.
"""

import argparse
import json
import math
import statistics
import sys
from pathlib import Path
from typing import Any

import torch
from benchmarks import heddle
from benchmarks.operands import Operands, Run, make_operands
from benchmarks.suite import BadRequest, Problem, read_suite
from benchmarks.timing import device_for_timing, median_times_us
from benchmarks.torch_gemm import baselines, error_of, tolerance

MOST_COPIES = 512


def h100_floor_us(problem: Problem) -> float:
    flops_per_us = 133e6 if problem.dtype == "f32" else 800e6
    return max(problem.flops / flops_per_us, problem.bytes / 3e6) + 1.5


def heddle_run(problem: Problem) -> Run:
    def run(x: Operands) -> None:
        multiply = heddle.matmul if x.group_sizes is None else heddle.grouped_matmul
        multiply(
            *((x.a, x.b) if x.group_sizes is None else (x.a, x.b, x.group_sizes)),
            out=x.c,
            alpha=problem.alpha,
            beta=problem.beta,
            bias=x.bias,
            row_bias=x.row_bias,
            residual=x.residual,
            activation=problem.activation,
            f16_sums=problem.f16_sums,
            flush_subnormals=problem.flush_subnormals,
        )

    return run


def correct_baselines(problem: Problem, operands: Operands) -> dict[str, Run]:
    """The vendors may keep partial sums in the output's type, so they are allowed more than heddle
    is. The bound still shows a wrong set-up, and TF32."""
    allowed = tolerance(problem) if problem.dtype == "f32" else 2**-5
    correct = {}
    for name, run in baselines(problem, operands).items():
        try:
            error = error_of(run, problem, operands)
        except RuntimeError as refusal:
            why = str(refusal).partition("\n")[0]
            print(f"{problem.origin}{name} cannot run: {why}", file=sys.stderr)
            continue
        if error <= allowed:
            correct[name] = run
        else:
            print(f"{problem.origin}{name} is wrong by {error:.2g}", file=sys.stderr)
    return correct


def measure(problem: Problem, device: Any) -> dict[str, Any]:
    timed = device.type == "cuda" and problem.flops > 0
    l2_bytes = torch.cuda.get_device_properties(device).L2_cache_size if timed else 0
    count = min(MOST_COPIES, 2 * l2_bytes // max(problem.bytes, 1) + 1)
    copies = make_operands(problem, count, device)

    run = heddle_run(problem)
    with heddle.recording() as records:
        error = error_of(run, problem, copies[0])
    result = {
        "problem": problem.text,
        "target": records[0].target,
        "kernel": records[0].choice,
        "correct": error <= tolerance(problem),
        "error": error if math.isfinite(error) else None,
    }
    others = correct_baselines(problem, copies[0])
    if not (timed and result["correct"]):
        return result

    floor_us = h100_floor_us(problem)
    time_us, *others_us = median_times_us([run, *others.values()], copies, floor_us)
    result["time_us"] = time_us
    if result["target"] == "sm_90a":
        result["floor_us"] = floor_us
    if others:
        baseline_us, name = min(zip(others_us, others, strict=True))
        result |= {"baseline_us": baseline_us, "speedup": baseline_us / time_us, "baseline": name}
    result["cold_cache"] = count * problem.bytes > 2 * l2_bytes
    return result


def run_suite(path: Path, problems: list[Problem], device: Any) -> set[int]:
    """Returns the exit statuses that its problems call for."""
    statuses, speedups = set(), []
    for problem in problems:
        try:
            result = measure(problem, device)
        except (heddle.Error, TypeError, torch.cuda.OutOfMemoryError) as error:
            print(f"{problem.origin}{error}", file=sys.stderr)
            statuses.add(2)
            continue
        print(json.dumps(result), flush=True)
        if not result["correct"]:
            statuses.add(1)
        if "speedup" in result:
            speedups.append(result["speedup"])
    if speedups:
        mean = statistics.geometric_mean(speedups)
        print(f"{path}: geometric mean {mean:.2f}x, worst {min(speedups):.2f}x", file=sys.stderr)
    return statuses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", type=Path, metavar="SUITE")
    try:
        suites = [(path, read_suite(path)) for path in parser.parse_args().suites]
    except BadRequest as error:
        print(error, file=sys.stderr)
        return 2

    device = device_for_timing()
    statuses = [status for path, problems in suites for status in run_suite(path, problems, device)]
    return min(statuses, default=0)


if __name__ == "__main__":
    sys.exit(main())
