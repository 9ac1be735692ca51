"""Runs suites of problems through heddle and PyTorch, and prints the profiler's JSON."""

import argparse
import json
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from benchmarks import heddle
from benchmarks.suite import BadRequest, read_lines
from benchmarks.timing import Run, device_for_timing, median_times_us


def more_copies(device: Any, moved_bytes: int) -> int:
    """How many further sets of operands it takes to fill the L2 cache twice."""
    return int(min(2 * torch.cuda.get_device_properties(device).L2_cache_size // moved_bytes, 511))


def compare(ours: Run, theirs: Run, copies: list[Any], floor_us: float) -> dict[str, float]:
    time_us, baseline_us = median_times_us([ours, theirs], copies, floor_us)
    return {"time_us": time_us, "baseline_us": baseline_us, "speedup": baseline_us / time_us}


def run_suites(
    parser: argparse.ArgumentParser,
    parse_line: Callable[[str, list[str]], argparse.Namespace],
    measure: Callable[[argparse.Namespace, Any, argparse.Namespace], dict[str, Any]],
) -> int:
    """`measure` is given a problem, the device and the program's options. Returns the status."""
    parser.add_argument("suites", nargs="+", type=Path, metavar="SUITE")
    options = parser.parse_args()
    status = 0
    try:
        suites = [(path, read_lines(path, parse_line)) for path in options.suites]
        device = device_for_timing()
        for path, problems in suites:
            speedups = []
            for problem in problems:
                print(json.dumps(result := measure(problem, device, options)), flush=True)
                status = max(status, int(not result["correct"]))
                speedups += [result["speedup"]] if "speedup" in result else []
            if speedups:
                mean, worst = statistics.geometric_mean(speedups), min(speedups)
                print(f"{path}: geometric mean {mean:.2f}x, worst {worst:.2f}x", file=sys.stderr)
    except (BadRequest, heddle.Error, TypeError) as error:
        print(error, file=sys.stderr)
        return 2
    return status
