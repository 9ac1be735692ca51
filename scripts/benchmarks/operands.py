"""Random tensors for a problem, laid out as the profiler lays them out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from .suite import Problem

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}


class Operands(NamedTuple):
    a: Any
    b: Any
    c: Any
    bias: Any
    row_bias: Any
    residual: Any
    group_sizes: Any


Run = Callable[[Operands], object]


def make_operands(problem: Problem, copies: int, device: Any) -> list[Operands]:
    p = problem

    def matrices(
        dtype: str,
        count: int | None,
        shape: tuple[int, int],
        layout: str = "n",
        pitch: int | None = None,
    ) -> list[Any]:
        lines, length = shape[::-1] if layout == "t" else shape
        pitch = pitch or max(length, 1)
        stack = 1 if count is None else count
        alignment = 256
        spacing = -(-(p.offset + stack * lines * pitch) // alignment) * alignment
        memory = torch.empty(copies * spacing, dtype=DTYPES[dtype], device=device).uniform_(-1, 1)
        stored = memory.as_strided(
            (copies, stack, lines, length), (spacing, lines * pitch, pitch, 1), p.offset
        )
        oriented = stored.mT if layout == "t" else stored
        return list(oriented[:, 0] if count is None else oriented)

    def vectors(wanted: bool, length: int) -> list[Any]:
        return [row[0] for row in matrices(p.out_dtype, None, (1, length))] if wanted else absent

    def outputs() -> list[Any]:
        return matrices(p.out_dtype, len(p.group_k) or p.batch, (p.m, p.n), pitch=p.ldc)

    absent = [None] * copies
    groups = p.group_m or p.group_k
    each_operand = (
        matrices(p.dtype, p.batch, (p.m, p.k), p.layout[0], p.lda),
        matrices(p.dtype, len(p.group_m) or p.batch, (p.k, p.n), p.layout[1], p.ldb),
        outputs(),
        vectors(p.bias, p.n),
        vectors(p.row_bias, p.m),
        outputs() if p.residual else absent,
        [torch.tensor(groups, dtype=torch.int32, device=device)] * copies if groups else absent,
    )
    return [Operands(*copy) for copy in zip(*each_operand, strict=True)]
