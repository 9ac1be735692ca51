"""Blocks within which each product is tuned or recorded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ._core import Error, ObservedCall, observer


class Record(NamedTuple):
    target: str
    choice: str
    workspace_bytes: int


class Candidate(NamedTuple):
    choice: str
    estimate_us: float
    time_us: float | None  # None on the emulator, or after a fault
    fault: str  # empty if the result was correct


class Tuned(NamedTuple):
    winner: str
    candidates: list[Candidate]


@contextmanager
def _observing(*, first: bool, observe: Callable[[ObservedCall], None]) -> Iterator[None]:
    """Adds to the observers of the enclosing blocks, before or after them."""
    outer = observer.get(lambda _: None)

    def both(call: ObservedCall) -> None:
        for each in (observe, outer) if first else (outer, observe):
            each(call)

    token = observer.set(both)
    try:
        yield
    finally:
        observer.reset(token)


@contextmanager
def recording() -> Iterator[list[Record]]:
    """Lists the target and the plan of each product in the block."""
    records: list[Record] = []

    def record(call: ObservedCall) -> None:
        records.append(Record(*call.record()))

    with _observing(first=False, observe=record):
        yield records


@contextmanager
def tuning(
    *,
    limit: int = 64,
    progress: Callable[[str, int, int], object] | None = None,
) -> Iterator[list[Tuned]]:
    """Tunes each product in the block that the tuning file lacks, and lists the outcomes.

    Up to `limit` plans are checked and timed on scratch memory. The winner is saved, and later
    calls of any process use it. `progress` is given "compiling" or "trying", the number done and
    the total, from any thread.
    """
    if limit < 1:
        raise Error(f"limit is {limit}, but must be 1 or more")
    outcomes: list[Tuned] = []

    def tune(call: ObservedCall) -> None:
        if not call.is_tuned():
            winner, tried = call.tune(limit, progress)
            outcomes.append(Tuned(winner, [Candidate(*each) for each in tried]))

    with _observing(first=True, observe=tune):
        yield outcomes
