"""Using the cores of this machine."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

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
    function: Callable[[Item], Result], items: Iterable[Item], *, in_turn: bool = False
) -> Iterator[Result]:
    """`map` on threads, in order, reading only a few items ahead.

    With `in_turn` the calls run one after another, and overlap only with reading the items.
    If `items` raises, the results of the earlier items still come first.
    """
    if thread_count() == 1:
        yield from map(function, items)
        return
    threads = 1 if in_turn else thread_count()
    pending: deque[Future[Result]] = deque()
    source = iter(items)
    pool = ThreadPoolExecutor(threads, "pitviper")
    try:
        while True:
            try:
                item = next(source)
            except StopIteration:
                break
            except Exception as error:
                pending.append(Future())
                pending[-1].set_exception(error)
                break
            pending.append(pool.submit(function, item))
            while pending and (len(pending) > 3 * threads or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
