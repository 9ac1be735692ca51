"""Times calls on a GPU, by replaying graphs of them."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import torch

SHORTEST_LAP_US = 600  # long enough to hide the gap between two graphs
BUDGET_US = 100_000  # for each contender

Run = Callable[[Any], object]


def device_for_timing() -> Any:
    torch.manual_seed(1)
    torch.set_float32_matmul_precision("highest")  # no TF32
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":
        torch.cuda.set_stream(torch.cuda.Stream())  # the default stream cannot be captured
    return device


def capture(run: Run, lap: Sequence[Any]) -> Any:
    """torch.cuda.graph would also collect garbage and empty the allocator, which takes long."""
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    try:
        for operands in lap:
            run(operands)
    finally:
        graph.capture_end()
    return graph


def replay_us(graph: Any, count: int) -> float:
    """The time of one replay. An untimed one comes first, to let the host get ahead."""
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    graph.replay()
    start.record()
    for _ in range(count):
        graph.replay()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) * 1000 / count


def take_turns_us(graphs: Sequence[Any], budget_us: float = BUDGET_US) -> list[float]:
    """The median time of each one's `replay`. They take turns in slices of about equal length, so
    that all meet the same clocks."""
    rounds = 7
    counts = [max(1, int(budget_us / rounds / replay_us(graph, 1)) - 1) for graph in graphs]
    times = [list(map(replay_us, graphs, counts)) for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def median_times_us(runs: Sequence[Run], copies: list[Any], floor_us: float) -> list[float]:
    lap = copies * math.ceil(SHORTEST_LAP_US / (len(copies) * floor_us))
    return [time / len(lap) for time in take_turns_us([capture(run, lap) for run in runs])]
