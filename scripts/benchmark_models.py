#!/usr/bin/env python3
"""Checks GPT-2 and ResNet-50 on heddle.torch against PyTorch, and times both on a GPU.

Prints a JSON object for each case. The exit status is 1 if a result is wrong.
"""

import argparse
import copy
import importlib
import itertools
import json
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from benchmarks.models import MODELS, Workload
from benchmarks.operands import DTYPES
from benchmarks.timing import capture, device_for_timing, take_turns_us

heddle_torch = importlib.import_module("heddle.torch")

LOSS_SCALE = 1024  # keeps float16 gradients from vanishing
BUDGET_US = 300_000

Step = Callable[[], list[Any]]


def make_step(
    work: Workload,
    dtype: Any,
    training: bool,
    prepare: Callable[[Any], Any] = lambda model: model,
    layout: Any = torch.channels_last,
) -> Step:
    """Gives the logits, and in training the gradients. That has 16 bits only under autocast."""
    mixed = training and dtype.itemsize == 2
    stored = {"dtype": torch.float32 if mixed else dtype, "memory_format": layout}
    model = prepare(copy.deepcopy(work.model).to(**stored).train(training))
    inputs = work.inputs.to(**stored) if work.inputs.is_floating_point() else work.inputs
    parameters = list(model.parameters())

    def infer() -> list[Any]:
        with torch.no_grad():
            return [work.logits(model, inputs)]

    def train() -> list[Any]:
        with torch.autocast(inputs.device.type, dtype if mixed else None, enabled=mixed):
            logits = work.logits(model, inputs)
            loss = torch.nn.functional.cross_entropy(logits.flatten(0, -2), work.labels.flatten())
        return [logits.detach(), *torch.autograd.grad(loss * LOSS_SCALE, parameters)]

    return train if training else infer


def errors_of(step: Step, expected: list[Any]) -> list[float]:
    """The relative error of the logits, and the largest of any parameter's gradient."""
    pairs = zip(step(), expected, strict=True)
    errors = torch.stack([(found - exact).norm() / exact.norm() for found, exact in pairs])
    return [float(part.max()) for part in (errors[:1], errors[1:]) if len(part) > 0]


def timed(steps: dict[str, Step], graphs: bool) -> dict[str, Any]:
    runs = [
        capture(lambda run: run(), [step]) if graphs else SimpleNamespace(replay=step)
        for step in steps.values()
    ]
    times = dict(zip(steps, take_turns_us(runs, BUDGET_US), strict=True))
    baseline = min(time for name, time in times.items() if name.startswith("torch"))
    speedups = {name: baseline / times[name] for name in times if not name.startswith("torch")}
    return {"time_us": times, "speedup": speedups}


def measure(work: Workload, dtype: Any, training: bool, compiled: bool) -> dict[str, Any]:
    def step(prepare: Callable[[Any], Any], layout: Any = torch.channels_last) -> Step:
        finish = torch.compile if compiled else lambda model: model
        return make_step(work, dtype, training, lambda model: finish(prepare(model)), layout)

    torch.compiler.reset()
    steps = {"torch": step(lambda model: model), "convert": step(heddle_torch.convert)}
    if not training:
        steps["fuse"] = step(heddle_torch.fuse)
    if work.inputs.dim() == 4:
        steps["torch_nchw"] = step(lambda model: model, torch.contiguous_format)

    torch.backends.cudnn.benchmark = False
    expected = make_step(work, torch.float64, training, layout=torch.contiguous_format)()
    torch.backends.cudnn.benchmark = True
    errors = {name: errors_of(each, expected) for name, each in steps.items()}
    del expected
    theirs = zip(*(errors[name] for name in steps if name.startswith("torch")), strict=True)
    allowed = [2 * max(each) for each in theirs]
    correct = all(
        e <= most for each in errors.values() for e, most in zip(each, allowed, strict=True)
    )
    result: dict[str, Any] = {"correct": correct, "errors": errors}
    if work.inputs.is_cuda:
        result |= {"eager": timed(steps, graphs=False), "graph": timed(steps, graphs=True)}
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--dtype", nargs="+", choices=DTYPES, default=["f16", "f32"])
    for name, choices in ("batch", ["small", "large"]), ("step", ["inference", "training"]):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--compile", action="store_true", help="run all under torch.compile")
    options = parser.parse_args()
    device = device_for_timing()
    torch.backends.cudnn.allow_tf32 = False
    status = 0
    for model, batch in itertools.product(options.model, options.batch):
        make, sizes = MODELS[model]
        torch.manual_seed(1)
        work = make(*sizes[batch], device)
        for step, dtype in itertools.product(options.step, options.dtype):
            case = {"model": model, "input": list(work.inputs.shape), "dtype": dtype, "step": step}
            result = measure(work, DTYPES[dtype], step == "training", options.compile)
            print(json.dumps(case | result), flush=True)
            status = max(status, int(not result["correct"]))
            torch.cuda.empty_cache()
    return status


if __name__ == "__main__":
    sys.exit(main())
