#!/usr/bin/env python3
"""Times nvcc on one Hopper GEMM instance against an empty file, and reports its peak memory."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REPEATS = 3


def compile_once(source: Path, folder: Path) -> tuple[float, float]:
    """Returns the seconds, and the MiB of the largest process."""
    command = ["nvcc", "-std=c++20", "-O3", "-gencode=arch=compute_90a,code=sm_90a"]
    command += [f"-I{ROOT / 'include'}", f"-I{ROOT / 'device'}"]
    command += ["-c", str(source), "-o", str(folder / "out.o")]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        raise SystemExit(f"nvcc failed on {source}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        empty = folder / "empty.cu"
        empty.touch()
        sources = [empty, ROOT / "scripts/benchmarks/one_gemm.cu"]
        rounds = [[compile_once(source, folder) for source in sources] for _ in range(REPEATS)]
    base, gemm = (statistics.median(runs[i][0] for runs in rounds) for i in range(2))
    peak = max(runs[1][1] for runs in rounds)
    print(f"empty {base:.2f} s, GEMM {gemm:.2f} s: {gemm / base:.1f}x, {peak:.0f} MiB")


if __name__ == "__main__":
    main()
