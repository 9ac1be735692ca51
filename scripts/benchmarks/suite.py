"""Reads the profiler's suite files."""

import argparse
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, TypeVar

Parsed = TypeVar("Parsed")

TYPE_BYTES = {"f16": 2, "bf16": 2, "f32": 4}


class BadRequest(Exception):
    pass


@dataclass(frozen=True)
class Problem:
    """The options of `heddle-profiler gemm`. With groups, m or k is their sum."""

    origin: str  # "file:line: "
    text: str
    m: int
    n: int
    k: int
    batch: int | None
    group_m: list[int]
    group_k: list[int]
    dtype: str
    out_dtype: str
    layout: str
    lda: int | None
    ldb: int | None
    ldc: int | None
    offset: int
    alpha: float
    beta: float
    bias: bool
    row_bias: bool
    residual: bool
    activation: str
    f16_sums: bool
    flush_subnormals: bool

    @property
    def flops(self) -> int:
        return 2 * self.m * self.n * self.k * (1 if self.batch is None else self.batch)

    @property
    def bytes(self) -> int:
        """What must cross the memory bus at least. An empty group reads none of its b."""
        b_count = sum(size > 0 for size in self.group_m) if self.group_m else 1
        c_count = (len(self.group_k) or 1) * (1 + (self.beta != 0) + self.residual)
        inputs = (self.m + b_count * self.n) * self.k * TYPE_BYTES[self.dtype]
        outputs = c_count * self.m * self.n * TYPE_BYTES[self.out_dtype]
        return (inputs + outputs) * (1 if self.batch is None else self.batch)


class LineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(text)
    return int(text)


def sizes(text: str) -> list[int]:
    return [count(size) for size in text.split(",")]


def line_parser() -> LineParser:
    parser = LineParser(add_help=False, allow_abbrev=False)
    parser.add_argument("operation", choices=["gemm"])
    for extent in "mk":
        either = parser.add_mutually_exclusive_group(required=True)
        either.add_argument(f"--{extent}", type=count)
        either.add_argument(f"--group-{extent}", type=sizes, default=[])
    parser.add_argument("--n", type=count, required=True)
    for name in ("batch", "lda", "ldb", "ldc"):
        parser.add_argument(f"--{name}", type=count)
    parser.add_argument("--offset", type=count, default=0)
    parser.add_argument("--dtype", choices=TYPE_BYTES, default="f16")
    parser.add_argument("--out-dtype", choices=TYPE_BYTES)
    parser.add_argument("--layout", choices=["nn", "nt", "tn", "tt"], default="nt")
    parser.add_argument("--alpha", type=float, default=1.0)
    parser.add_argument("--beta", type=float, default=0.0)
    activations = ["none", "relu", "relu6", "gelu", "gelu_tanh", "silu"]
    parser.add_argument("--activation", choices=activations, default="none")
    for name in ("bias", "row-bias", "residual", "f16-sums", "flush-subnormals"):
        parser.add_argument(f"--{name}", action="store_true")
    return parser


def parse_line(origin: str, words: list[str]) -> Problem:
    options = line_parser().parse_args(words)
    del options.operation
    if bool(options.group_m) + bool(options.group_k) + (options.batch is not None) > 1:
        raise ValueError("--batch, --group-m and --group-k exclude each other")
    options.m = options.m or sum(options.group_m)
    options.k = options.k or sum(options.group_k)
    options.out_dtype = options.out_dtype or options.dtype
    problem = Problem(origin, " ".join(words), **vars(options))
    for name, pitch, length in (
        ("--lda", problem.lda, problem.m if problem.layout[0] == "t" else problem.k),
        ("--ldb", problem.ldb, problem.k if problem.layout[1] == "t" else problem.n),
        ("--ldc", problem.ldc, problem.n),
    ):
        if pitch is not None and pitch < length:
            raise ValueError(f"{name} {pitch} is less than the length of a row, {length}")
    return problem


def read_suite(path: Path) -> list[Problem]:
    return read_lines(path, parse_line)


def read_lines(path: Path, parse: Callable[[str, list[str]], Parsed]) -> list[Parsed]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise BadRequest(f"cannot read {path}: {error}") from error
    problems = []
    for number, line in enumerate(lines, 1):
        origin = f"{path}:{number}: "
        try:
            if words := shlex.split(line.partition("#")[0]):
                problems.append(parse(origin, words))
        except ValueError as error:
            raise BadRequest(f"{origin}{error}") from error
    if not problems:
        raise BadRequest(f"{path} holds no problem")
    return problems
