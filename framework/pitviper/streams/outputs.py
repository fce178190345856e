"""Handing a stream's results to its sinks."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

from pitviper.interfaces import Run, Sink
from pitviper.result import Result
from pitviper.streams.loop import Entry
from pitviper.utils.notices import Notices
from pitviper.utils.parallel import ordered_map

MAX_QUEUED = 16
"""Results that wait for a slow sink in a live run."""


class Outputs(ExitStack):
    """A run's own copies of the sinks, open until the block ends."""

    def __init__(self, sinks: Sequence[Sink], run: Run) -> None:
        super().__init__()
        # The slow come first, so that a line that `--resume` trusts follows its pictures.
        self.sinks = [sink.untrained() for sink in sorted(sinks, key=lambda sink: not sink.slow)]
        self.explain = any(sink.needs == "explanations" for sink in sinks)
        self._live = run.live
        with ExitStack() as opened:
            for sink in self.sinks:
                opened.enter_context(sink.open(run))
            self.push(opened.pop_all())

    def write(self, entries: Generator[Entry]) -> Iterator[Entry]:
        """Each entry, once every sink has taken it or has it in its queue.

        Each step closes the one before it, when no thread is reading that any more.
        """
        for sink in self.sinks:
            if not sink.slow:
                entries = _direct(sink, entries)
            elif self._live:
                entries = _queued(sink, entries)
            else:
                entries = ordered_map(partial(_write, sink), entries, in_turn=True)
        return self.enter_context(closing(entries))


def _write(sink: Sink, entry: Entry) -> Entry:
    if isinstance(entry, Result):
        sink.write(entry)
    return entry


def _direct(sink: Sink, entries: Generator[Entry]) -> Generator[Entry]:
    with closing(entries):
        yield from map(partial(_write, sink), entries)


def _queued(sink: Sink, entries: Generator[Entry]) -> Generator[Entry]:
    """The cameras never wait: what finds the queue full is skipped, and counted."""
    waiting: deque[Future[Entry]] = deque()
    notices, skipped = Notices(f"{sink.name}: "), 0
    with ThreadPoolExecutor(1, sink.name) as thread, closing(entries):
        for entry in entries:
            while waiting and waiting[0].done():
                waiting.popleft().result()
            if len(waiting) < MAX_QUEUED:
                waiting.append(thread.submit(_write, sink, entry))
            else:
                skipped += 1
                notices.say(f"it is falling behind, and has skipped {skipped} results.")
            yield entry
    for write in waiting:
        write.result()
