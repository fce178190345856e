"""Spreading tasks over processes on this machine, or over a Dask cluster."""

import socket
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from pitviper.errors import PitviperError
from pitviper.utils.console import log_to_console
from pitviper.utils.parallel import limit_threads

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Workers:
    """`--jobs` and `--cluster`."""

    jobs: int = 1
    cluster: str | None = None

    @property
    def local(self) -> bool:
        """Whether tasks run one after another in this process."""
        return self.jobs == 1 and self.cluster is None

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> Generator[Result]:
        """Results in the order of the tasks."""
        return self.chain(partial(_alone, function), tasks)

    def chain(
        self, function: Callable[[Task], Iterable[Result]], tasks: Sequence[Task]
    ) -> Generator[Result]:
        """All that each task yields, in order. From a cluster it comes when the task is done.

        Paths in a task must be absolute, as a cluster's workers have other working folders.
        """
        calls = [partial(function, task) for task in tasks]
        if self.cluster:
            yield from _on_cluster(self.cluster, calls)
        elif self.jobs > 1:
            from pitviper.utils.processes import in_processes

            yield from in_processes(self.jobs, calls)
        else:
            for call in calls:
                yield from call()


def on_this_worker(error: PitviperError) -> PitviperError:
    return PitviperError(
        f"On the worker {socket.gethostname()}: {error} "
        "Every worker needs the same plugins, and the same files at the same paths."
    )


def _alone(function: Callable[[Task], Result], task: Task) -> list[Result]:
    return [function(task)]


def _remotely(call: Callable[[], Iterable[Result]]) -> list[Result]:
    limit_threads(1)
    log_to_console()
    try:
        return list(call())
    except PitviperError as error:
        raise on_this_worker(error) from error


def _on_cluster(address: str, calls: Sequence[Callable[[], Iterable[Result]]]) -> Generator[Result]:
    """Dask redoes the task of a worker that dies."""
    with closing(_connect(address)) as client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            client.run(limit_threads, 1)
        except TimeoutError as error:
            raise PitviperError(f"{address}: the scheduler has no workers.") from error
        except ImportError as error:
            raise PitviperError(f"{address}: a worker does not have pitviper installed.") from error
        futures = [
            client.submit(_remotely, call, pure=False, priority=-position)
            for position, call in enumerate(calls)
        ]
        while futures:  # a worker holds a result for as long as its future lives
            yield from futures.pop(0).result()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise PitviperError("--cluster needs Dask: pip install distributed") from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise PitviperError(f"{address}: no Dask scheduler answers there.") from error
