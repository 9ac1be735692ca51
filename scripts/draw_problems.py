#!/usr/bin/env python3
"""Draws problems that nothing was tuned to, as a suite file for each operation.

Extents are log-uniform, from tiny to about ten times the work of the suites' largest cases. Only
formats that the baselines have too are drawn.
"""

import argparse
import math
import random
from collections.abc import Callable, Iterable
from pathlib import Path

MOST_FLOPS = 1e13
MOST_ELEMENTS = 5e8  # of all tensors together
# How often a type is drawn, and its speed beside f16's.
GEMM_TYPES = {
    "f16": (35, 1.0),
    "bf16": (25, 1.0),
    "f32": (14, 0.06),
    "tf32": (5, 0.5),
    "f64": (5, 0.06),
    "i8": (8, 1.0),
    "e4m3": (8, 1.0),
}
EPILOGUES = ["--bias", "--bias --activation relu", "--bias --activation gelu_tanh", "--beta 1"]
FLOATS = ["f16", "f16", "bf16", "f32"]


def joined(values: Iterable[int]) -> str:
    return ",".join(map(str, values))


def extent(draw: random.Random, most: int) -> int:
    """Most extents are round, as most real ones are."""
    value = most ** draw.random()
    grain = min(draw.choice([1, 8, 8, 64, 64]), 1 << int(math.log2(value)))
    return max(round(value / grain), 1) * grain


def gemm(draw: random.Random) -> str | None:
    dtype = draw.choices(list(GEMM_TYPES), [weight for weight, _ in GEMM_TYPES.values()])[0]
    narrow = dtype in ("i8", "e4m3")  # cuBLASLt takes these only aligned, and along K
    m = extent(draw, 100_000)
    n, k = (extent(draw, 2000) * draw.choice([1, 16, 16]) for _ in range(2))
    n, k = (math.ceil(size / 16) * 16 if narrow else size for size in (n, k))
    batch = extent(draw, 2000) if draw.random() < 0.2 and not narrow else 1
    if 2 * batch * m * n * k > MOST_FLOPS * GEMM_TYPES[dtype][1]:
        return None
    if batch * (m * n + m * k + n * k) > MOST_ELEMENTS:
        return None
    layout = "nt" if narrow else draw.choice(["nt", "nt", "nn", "tn", "tt"])
    line = f"gemm --m {m} --n {n} --k {k} --batch {batch} --dtype {dtype} --layout {layout}"
    return f"{line} {draw.choice(EPILOGUES)}" if draw.random() < 0.25 and not narrow else line


def conv(draw: random.Random) -> str | None:
    rank = draw.choice([1, 2, 2, 2, 2, 2, 3])
    taps, stride = draw.choice([1, 1, 3, 3, 3, 5, 7]), draw.choice([1, 1, 1, 2])
    side = 3 + extent(draw, [8000, 300, 40][rank - 1])
    images = extent(draw, 256)
    channels, filters = (extent(draw, 256) * draw.choice([1, 8, 8, 8]) for _ in range(2))
    groups = 1
    if draw.random() < 0.2:
        groups, channels = extent(draw, 128) * 4, draw.choice([1, 1, 4, 8, 16, 32])
        channels = filters = channels * groups
    pixels, dtype = images * side**rank, draw.choice(FLOATS)
    flops = 2 * pixels * channels * filters / groups * (taps / stride) ** rank
    if flops > MOST_FLOPS / 20 * GEMM_TYPES[dtype][1]:
        return None
    if pixels * (channels + filters) + channels * filters * taps**rank > MOST_ELEMENTS / 2:
        return None
    return (
        f"conv --input {joined([images, channels, *[side] * rank])}"
        f" --filter {joined([filters, *[taps] * rank])} --pad {taps // 2} --stride {stride}"
        f" --groups {groups} --pass {draw.choice(['fwd', 'fwd', 'dgrad', 'wgrad'])}"
        f" --layout {draw.choice(['nhwc', 'nchw'])} --dtype {dtype}"
    )


def einsum(draw: random.Random) -> str | None:
    labels = iter("abcdefgh")
    batch, left, right, summed = (
        [next(labels) for _ in range(draw.randint(least, 2))] for least in (0, 1, 1, 1)
    )
    terms = [batch + left + summed, batch + right + summed, batch + left + right]
    extents = {label: 1 + extent(draw, 600) for label in batch + left + right + summed}
    extents = {label: size - (size > 8) for label, size in extents.items()}
    if sum(math.prod(extents[label] for label in term) for term in terms) > MOST_ELEMENTS / 2:
        return None
    if 2 * math.prod(extents.values()) > MOST_FLOPS / 50:
        return None
    a, b, c = ("".join(draw.sample(term, len(term))) for term in terms)
    sizes = ",".join(f"{label}={size}" for label, size in extents.items())
    return f'einsum "{a},{b}->{c}" --extents {sizes} --dtype {draw.choice(FLOATS)}'


def permute(draw: random.Random) -> str | None:
    rank = draw.randint(2, 6)
    extents = [max(extent(draw, int(1e12 ** (1 / rank))), 2) for _ in range(rank)]
    order = draw.sample(range(rank), rank)
    if math.prod(extents) > MOST_ELEMENTS / 2 or order == sorted(order):
        return None
    dtype = draw.choice(["i8", "f16", "f32", "f64"])
    return f"permute --extents {joined(extents)} --order {joined(order)} --dtype {dtype}"


SHARES: dict[Callable[[random.Random], str | None], float] = {
    gemm: 0.55,
    conv: 0.25,
    einsum: 0.12,
    permute: 0.08,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=300)
    options = parser.parse_args()
    draw = random.Random(options.seed)
    options.folder.mkdir(parents=True, exist_ok=True)
    for operation, share in SHARES.items():
        lines: list[str] = []
        while len(lines) < round(share * options.count):
            lines += filter(None, [operation(draw)])
        path = options.folder / f"{operation.__name__}_draw_{options.seed}.txt"
        path.write_text("".join(f"{line}\n" for line in lines))
        print(path)


if __name__ == "__main__":
    main()
