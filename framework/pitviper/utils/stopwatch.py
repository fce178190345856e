"""Where a frame's time goes, for `bench`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter

_totals: ContextVar[dict[str, float] | None] = ContextVar("totals", default=None)
_running: ContextVar[str] = ContextVar("running", default="other")


@contextmanager
def recording() -> Iterator[dict[str, float]]:
    """Collect seconds by stage on this thread. They add up to the time spent inside."""
    totals: dict[str, float] = defaultdict(float)
    token = _totals.set(totals)
    start = perf_counter()
    try:
        yield totals
    finally:
        totals["other"] += perf_counter() - start
        _totals.reset(token)


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Charge the time spent inside to `stage`, and not to the stage around it."""
    totals = _totals.get()
    if totals is None:
        yield
        return
    outer, token = _running.get(), _running.set(stage)
    start = perf_counter()
    try:
        yield
    finally:
        spent = perf_counter() - start
        totals[stage] += spent
        totals[outer] -= spent
        _running.reset(token)
