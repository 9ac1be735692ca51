#!/usr/bin/env python3
"""Measures what heddle costs the host, and prints one JSON object for each figure.

Without a GPU it gives the emulator's first calls and the numbers of kernels.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks import BUILD, heddle

Figure = dict[str, Any]

SHAPES = [(128, 128, 128), (16, 4096, 4096)]


def native_figures(m: int, n: int, k: int) -> Iterator[Figure]:
    """The first process finds the cache empty, and the second finds the kernel in it."""
    command = [str(BUILD / "bin/heddle-host-time"), "gemm", f"--m={m}", f"--n={n}", f"--k={k}"]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"HEDDLE_CACHE_DIR": cache}
        new, cached = (
            json.loads(subprocess.check_output(command, env=environment)) for _ in range(2)
        )
    about = {key: cached[key] for key in ("problem", "target", "kernel")}
    yield {"figure": "first call, new kernel", **about, "ms": new["first_call_ms"]}
    yield {"figure": "first call, cached kernel", **about, "ms": cached["first_call_ms"]}
    yield {"figure": "kernels for M from 1 to 4096", **about, "count": cached["kernels_for_all_m"]}
    for name, key in (("plan.run", "run_us"), ("heddle::gemm", "gemm_us")):
        if key in cached:
            yield {"figure": name, **about, **comparison(cached[key], cached["baseline_us"])}


def comparison(host_us: float, baseline_us: float) -> Figure:
    return {"host_us": host_us, "baseline_us": baseline_us, "ratio": host_us / baseline_us}


def python_figures(m: int, n: int, k: int) -> Iterator[Figure]:
    import torch

    if not torch.cuda.is_available():
        return
    a = torch.randn(m, k, dtype=torch.float16, device="cuda")
    b = torch.randn(n, k, dtype=torch.float16, device="cuda").T

    def burst_us(matmul: Callable[..., Any], keywords: dict[str, Any]) -> float:
        """A burst is too short to fill the driver's queue, so it never waits for the GPU."""
        calls = 100
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            matmul(a, b, **keywords)
        return (time.perf_counter() - start) * 1e6 / calls

    with heddle.recording() as records:
        out = heddle.matmul(a, b)
    about = {
        "problem": f"gemm --m {m} --n {n} --k {k} --dtype f16",
        "target": records[0].target,
        "kernel": records[0].choice,
    }
    for name, keywords in (("heddle.matmul", {}), ("heddle.matmul with out", {"out": out})):
        rounds = [
            [burst_us(f, keywords) for f in (heddle.matmul, torch.matmul)] for _ in range(101)
        ]
        medians = map(statistics.median, zip(*rounds, strict=True))
        yield {"figure": name, **about, **comparison(*medians)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", nargs=3, type=int, action="append", metavar=("M", "N", "K"))
    measures = [native_figures, *([python_figures] if importlib.util.find_spec("torch") else [])]
    for shape in parser.parse_args().shape or SHAPES:
        for measure in measures:
            for figure in measure(*shape):
                print(json.dumps(figure), flush=True)


if __name__ == "__main__":
    main()
