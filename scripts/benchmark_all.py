#!/usr/bin/env python3
"""Runs suites against the vendor's library or eager PyTorch, and sums them up.

Each suite counts once in the mean over the suites. Those whose baseline is in another number format
are shown, and left out of it. A run that is cut short sums up the results so far.
The exit status is 0 if all problems ran and are correct, 1 if not, and 2 after a bad request.
"""

import argparse
import contextlib
import json
import math
import os
import signal
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from benchmarks import BUILD
from benchmarks.suite import BadRequest, read_lines

SCRIPTS = Path(__file__).resolve().parent
PROFILER = str(BUILD / "bin" / "heddle-profiler")
EINSUM = [sys.executable, str(SCRIPTS / "benchmark_einsum.py")]
RUNNERS = {
    "gemm": [PROFILER, "--baseline", "--json", "suite"],
    "conv": [sys.executable, str(SCRIPTS / "benchmark_conv.py")],
    "einsum": EINSUM,
    "permute": EINSUM,
}
OTHER_FORMATS = {"u4", "w4a16", "--sparse"}

Result = dict[str, Any]


@dataclass
class Suite:
    path: Path
    runner: list[str]
    size: int
    counted: bool
    results: list[Result] = field(default_factory=list)

    def compared(self) -> list[Result]:
        return [result for result in self.results if "speedup" in result]

    def mean(self) -> float:
        logs = [result.get("count", 1) * math.log(result["speedup"]) for result in self.compared()]
        return math.exp(sum(logs) / sum(result.get("count", 1) for result in self.compared()))

    def worst(self) -> Result:
        return min(self.compared(), key=lambda result: result["speedup"])

    def correct(self) -> int:
        return sum(result["correct"] for result in self.results)


def read_suite(path: Path) -> Suite:
    lines = read_lines(path, lambda _origin, words: words)
    runner = RUNNERS.get(lines[0][0])
    if runner is None or any(RUNNERS.get(words[0]) != runner for words in lines):
        raise BadRequest(f"{path}: its lines must be all gemm, all conv, or all einsum and permute")
    other_format = any(OTHER_FORMATS & {*word.split("=")} for words in lines for word in words)
    return Suite(path, runner, len(lines), counted=not other_format)


def recall(log: Path, suites: dict[str, Suite]) -> None:
    """Gives each suite the results of its last run."""
    for number, line in enumerate(log.read_bytes().splitlines(), 1):
        try:
            result = json.loads(line)
            if suite := suites.get(result["suite"]):
                suite.results[result["index"] :] = [result]
        except (ValueError, LookupError, TypeError) as error:
            raise BadRequest(f"{log}:{number}: this is no result of this script") from error


def fill_cache(suites: list[Suite]) -> None:
    """The profiler compiles on all cores, also what the PyTorch scripts would one at a time."""
    paths = [str(suite.path.resolve()) for suite in suites]
    if paths and subprocess.call([PROFILER, "--compile-only", "suite", *paths]) != 0:
        raise BadRequest("the suites' kernels could not be compiled")


def run(suite: Suite, log: TextIO) -> None:
    suite.results = []
    command = [*suite.runner, str(suite.path.resolve())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stdout or []:
                result = {"suite": suite.path.stem, "index": len(suite.results)} | json.loads(line)
                suite.results.append(result)
                print(json.dumps(result), file=log, flush=True)
        except KeyboardInterrupt:
            process.terminate()
            raise


def row(suite: Suite) -> str:
    parts = [f"{suite.correct()} of {len(suite.results)} correct"]
    if len(suite.results) < suite.size:
        parts.append(f"{suite.size - len(suite.results)} not run")
    if len(suite.compared()) < len(suite.results):
        parts.append(f"{len(suite.results) - len(suite.compared())} not compared")
    if suite.compared():
        worst = suite.worst()
        parts.append(f"geometric mean {suite.mean():.3f}x{'' if suite.counted else ' (left out)'}")
        parts.append(f"worst {worst['speedup']:.3f}x ({worst['problem']})")
    return f"{suite.path.stem}: {', '.join(parts)}"


def totals(suites: list[Suite]) -> str:
    counted = [suite for suite in suites if suite.counted]
    timed = [suite for suite in counted if suite.compared()]
    if not timed:
        return "no suite that counts was timed against a baseline"
    mean = statistics.geometric_mean(suite.mean() for suite in timed)
    missing = sum(suite.size - len(suite.compared()) for suite in counted)
    worst_suite = min(timed, key=Suite.mean)
    case = min((suite.worst() for suite in timed), key=lambda result: result["speedup"])
    return (
        f"geometric mean over {len(timed)} suites: {mean:.3f}x"
        f"{f' (incomplete: {missing} problems have no speedup)' if missing else ''}\n"
        f"worst suite: {worst_suite.path.stem}, {worst_suite.mean():.3f}x\n"
        f"worst case: {case['speedup']:.3f}x in {case['suite']} ({case['problem']})"
    )


def benchmark(paths: list[Path], log_path: Path) -> int:
    by_name = {path.stem: read_suite(path) for path in paths}
    if len(by_name) < len(paths):
        raise BadRequest("two suites have the same name")
    suites = list(by_name.values())
    with log_path.open("a") as log, contextlib.suppress(KeyboardInterrupt):
        recall(log_path, by_name)
        waiting = [suite for suite in suites if len(suite.results) != suite.size]
        if len(waiting) < len(suites):
            print(f"{len(suites) - len(waiting)} suites are taken from {log_path}", file=sys.stderr)
        fill_cache(waiting)
        for number, suite in enumerate(waiting, 1):
            print(f"suite {number}/{len(waiting)}: {suite.path.stem}", file=sys.stderr)
            run(suite, log)
    print(*map(row, suites), "", totals(suites), sep="\n")
    return int(any(suite.correct() < suite.size for suite in suites))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites", nargs="*", type=Path, metavar="SUITE", help="by default, all of profiler/suites/"
    )
    parser.add_argument(
        "--log",
        type=Path,
        default=os.devnull,
        metavar="FILE",
        help="append each result as JSON, and run no suite that is already there in full",
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        own_suites = sorted(SCRIPTS.parent.glob("profiler/suites/*.txt"))
        return benchmark(options.suites or own_suites, options.log)
    except (BadRequest, OSError) as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
