"""Ending a run that has no end of its own, with everything that it has written kept."""

import signal
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from pitviper.utils.parallel import WAKING_SECONDS

Item = TypeVar("Item")

CLOSING_SECONDS = 8
"""How long a camera is given to shut down."""
STALLED_SECONDS = 2
"""How long a read or a write that seems stuck is waited for."""
_ENDINGS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def handling(handler: Callable[..., Any], *signals: int) -> Iterator[None]:
    before = [signal.signal(number, handler) for number in signals]
    try:
        yield
    finally:
        for number, earlier in zip(signals, before, strict=True):
            signal.signal(number, earlier)


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM alike end the block, and are no error."""
    with handling(signal.default_int_handler, *_ENDINGS), suppress(KeyboardInterrupt):
        yield


@contextmanager
def stopping_on_signals() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM only sets the event. A second one interrupts."""
    stop = threading.Event()

    def ask(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    with handling(ask, *_ENDINGS):
        yield stop


def until(stop: threading.Event, items: Generator[Item]) -> Generator[Item]:
    """The items until `stop` is set. They are read on a thread that is left behind if it stalls."""
    asked: SimpleQueue[bool] = SimpleQueue()
    answers: SimpleQueue[list[Item] | BaseException] = SimpleQueue()

    def read() -> None:
        try:
            with closing(items):
                for item in items:
                    answers.put([item])
                    if not asked.get():
                        break
            answers.put([])
        except BaseException as error:
            answers.put(error)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    ended = False
    try:
        while not stop.is_set():
            try:
                answer = answers.get(timeout=WAKING_SECONDS)
            except Empty:
                continue
            ended = isinstance(answer, BaseException) or not answer
            if isinstance(answer, BaseException):
                raise answer
            if ended:
                return
            asked.put(True)
            yield answer[0]
    finally:
        asked.put(False)
        with suppress(Empty):  # once its read has returned, it is closing the source
            answers.get(timeout=0 if ended else STALLED_SECONDS)
            reader.join(CLOSING_SECONDS)
