"""Using the cores of this machine."""

import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Lock
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_END = object()
WAKING_SECONDS = 0.2
_THREADS = "PITVIPER_THREADS"
_LIBRARY_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def thread_count() -> int:
    """How many threads work may use: `--threads`, or else the cores that this process may use."""
    if given := os.environ.get(_THREADS):
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_threads(count: int | None) -> None:
    """Bound this process to `count` threads (None: all cores). Call it before importing NumPy.

    Whole frames run side by side, so the libraries' own pools would only get in the way.
    """
    if count:
        os.environ[_THREADS] = str(count)
    os.environ.update(dict.fromkeys(_LIBRARY_POOLS, "1"))
    import cv2

    cv2.setNumThreads(1)


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    in_turn: bool = False,
    stop: Callable[[], None] | None = None,
) -> Generator[Result]:
    """`map` on threads, in order. A free thread takes the next item itself, so none only reads.

    With `in_turn` the calls run one after another, and overlap only with reading the items.
    Live items come with `stop`, which ends a wait for the next. None of them is read ahead.
    """
    if thread_count() == 1 or (in_turn and stop):
        return (function(item) for item in items)
    if in_turn:  # always on one thread, in whose core's cache the function's memory stays
        return _on_threads(function, _on_threads(lambda item: item, items, 1), 1)
    return _on_threads(function, items, thread_count(), stop)


def _on_threads(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    stop: Callable[[], None] | None = None,
) -> Generator[Result]:
    source, taking = iter(items), Lock()
    failed = Event()
    outcomes: SimpleQueue[Future[Any]] = SimpleQueue()

    def step() -> None:
        outcome: Future[Any] = Future()
        try:
            with taking:
                outcomes.put(outcome)
                item: Any = _END if failed.is_set() else next(source, _END)
            outcome.set_result(item if item is _END else function(item))
        except BaseException as error:
            failed.set()
            outcome.set_exception(error)

    pool = ThreadPoolExecutor(threads, "pitviper")
    try:
        for _ in range(threads if stop else 3 * threads):
            pool.submit(step)
        while (result := _next_result(outcomes)) is not _END:
            yield result
            pool.submit(step)
    finally:
        if stop:
            stop()
        pool.shutdown(cancel_futures=True)
        if isinstance(source, Generator):
            source.close()


def _next_result(outcomes: SimpleQueue[Future[Result]]) -> Result:
    """It wakes now and then, since on Windows Ctrl-C does not end a wait for a lock."""
    outcome = None
    while outcome is None:
        with suppress(Empty):
            outcome = outcomes.get(timeout=WAKING_SECONDS)
    while not outcome.done():
        wait([outcome], WAKING_SECONDS)
    return outcome.result()
