#!/usr/bin/env python3
"""Times example/attention.hpp on a Hopper GPU against the faster of PyTorch's fused attentions."""

import argparse
import ctypes
import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from benchmarks.comparison import more_copies
from benchmarks.timing import device_for_timing, median_times_us
from torch.nn.attention import SDPBackend, sdpa_kernel

ROOT = Path(__file__).resolve().parent.parent
HEAD_SIZE = 128
PEERS = {"cudnn": SDPBackend.CUDNN_ATTENTION, "flash": SDPBackend.FLASH_ATTENTION}


def build() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/attention.so"
        command = ["nvcc", "-std=c++20", "-gencode=arch=compute_90a,code=sm_90a", "-shared"]
        command += [f"-I{ROOT / name}" for name in ("include", "device", "example")]
        command += ["-Xcompiler=-fPIC", str(ROOT / "scripts/benchmarks/attention.cu")]
        subprocess.run([*command, "-o", library], check=True)
        return ctypes.CDLL(library)


def ours(library: ctypes.CDLL, qkv: Any) -> Any:
    out = torch.empty_like(qkv[0])
    pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (*qkv, out)]
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    library.attention(*pointers, out.shape[1], out.shape[2], stream)
    return out


def theirs(backend: Any, qkv: Any) -> Any:
    with sdpa_kernel(backend):
        return torch.nn.functional.scaled_dot_product_attention(*qkv, is_causal=True)


def measure(library: ctypes.CDLL, heads: int, length: int) -> dict[str, Any]:
    shape = (3, 1, heads, length, HEAD_SIZE)
    first = torch.randn(shape, device="cuda", dtype=torch.float16)
    count = min(more_copies(first.device, first.nbytes), 63)
    copies = [first, *(torch.randn_like(first) for _ in range(count))]
    expected = theirs(SDPBackend.EFFICIENT_ATTENTION, first.float())
    error = float((ours(library, first) - expected).abs().max())
    runs = [functools.partial(ours, library)]
    runs += [functools.partial(theirs, backend) for backend in PEERS.values()]
    for run in runs:
        run(first)
    flops = 2 * heads * length**2 * HEAD_SIZE
    time_us, *peers_us = median_times_us(runs, copies, flops / 800e6 + 5)
    baseline_us, baseline = min(zip(peers_us, PEERS, strict=True))
    result = {"heads": heads, "length": length, "correct": error < 4e-3, "error": error}
    result |= {"time_us": time_us, "tflops": flops / time_us / 1e6}
    return result | {
        "baseline": baseline,
        "baseline_us": baseline_us,
        "speedup": baseline_us / time_us,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heads", type=int, nargs="+", default=[16, 64], help="of all sequences")
    parser.add_argument("--length", type=int, nargs="+", default=[1000, 4096, 16384])
    options = parser.parse_args()
    if device_for_timing().type != "cuda":
        parser.error("PyTorch finds no GPU")
    library = build()
    status = 0
    for length in options.length:
        for heads in options.heads:
            print(json.dumps(result := measure(library, heads, length)), flush=True)
            status |= not result["correct"]
    return status


if __name__ == "__main__":
    sys.exit(main())
