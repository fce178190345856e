"""Worker processes that send their results as they come, and do not outlive their parent."""

import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import Empty
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.backend import get_context
from loky.backend.reduction import dumps

from pitviper.errors import PitviperError
from pitviper.utils.console import log_to_console
from pitviper.utils.parallel import WAKING_SECONDS, limit_threads, thread_count

Item = TypeVar("Item")

_outbox: Any
"""In a worker: its parent's queue of a call's position and next item, which is empty at the end."""


def in_processes(count: int, calls: Sequence[Callable[[], Iterable[Item]]]) -> Generator[Item]:
    """What the calls yield, in their order."""
    context, threads = get_context(), max(1, thread_count() // count)
    inbox, (lifeline, held) = context.Queue(), context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, initializer=_start, initargs=(inbox, lifeline, threads))
    arrived: list[deque[bytes]] = [deque() for _ in calls]

    def receive(position: int) -> bytes:
        while not arrived[position]:
            try:
                sender, message = inbox.get(timeout=WAKING_SECONDS)
                arrived[sender].append(message)
            except Empty:
                if futures[position].done():
                    futures[position].result()
        return arrived[position].popleft()

    try:
        futures = [pool.submit(_send, position, call) for position, call in enumerate(calls)]
        for position, future in enumerate(futures):
            while message := receive(position):
                yield pickle.loads(message)
            future.result()
    except BrokenProcessPool as error:
        raise PitviperError(
            "A worker process died. If memory ran out, use fewer --jobs."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
        held.close()


def _start(outbox: Any, lifeline: Connection, threads: int) -> None:
    global _outbox
    _outbox = outbox
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_die_with_parent, args=(lifeline,), daemon=True).start()
    limit_threads(threads)
    log_to_console()


def _die_with_parent(lifeline: Connection) -> None:
    """The system closes the other end of the pipe, however the parent ends."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _send(position: int, call: Callable[[], Iterable[Any]]) -> None:
    # The queue pickles on a thread of its own, where a failure would only drop the item.
    try:
        for item in call():
            _outbox.put((position, bytes(dumps(item))))
    finally:
        _outbox.put((position, b""))
