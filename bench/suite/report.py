"""Timing a step, and printing a row of the table."""

import statistics
import time
from collections.abc import Callable


def row(what: str, result: str) -> None:
    print(f"| {what} | {result} |", flush=True)


def milliseconds(step: Callable[[], object], times: int = 1) -> float:
    """The median."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        step()
        taken.append((time.perf_counter() - start) * 1000)
    return statistics.median(taken)


def timed(what: str, step: Callable[[], object], times: int = 1) -> None:
    taken = milliseconds(step, times)
    row(what, f"{taken / 1000:.2f} s" if taken >= 1000 else f"{taken:.3g} ms")
