"""Spreading tasks over processes on this machine, or over a Dask cluster."""

import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

from pitviper.errors import PitviperError
from pitviper.utils.console import log_to_console
from pitviper.utils.parallel import limit_threads, thread_count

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

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the order of the tasks. A cluster redoes the task of a worker that dies.

        Paths in a task must be absolute, as a cluster's workers have other working folders.
        """
        if self.local:
            yield from map(function, tasks)
            return
        import joblib

        with ExitStack() as stack:
            if self.cluster:
                _connect(self.cluster, stack)
                stack.enter_context(joblib.parallel_config("dask"))
            threads = 1 if self.cluster else max(1, thread_count() // self.jobs)
            parallel = joblib.Parallel(
                -1 if self.cluster else self.jobs, batch_size=1, return_as="generator"
            )
            remote = self.cluster is not None
            yield from parallel(joblib.delayed(_work)(function, t, threads, remote) for t in tasks)


def on_this_worker(error: PitviperError) -> PitviperError:
    return PitviperError(
        f"On the worker {socket.gethostname()}: {error} "
        "Every worker needs the same plugins, and the same files at the same paths."
    )


def _work(function: Callable[[Task], Result], task: Task, threads: int, remote: bool) -> Result:
    limit_threads(threads)
    log_to_console()
    try:
        return function(task)
    except PitviperError as error:
        if remote:
            raise on_this_worker(error) from error
        raise


def _connect(address: str, stack: ExitStack) -> None:
    try:
        from distributed import Client
    except ImportError as error:
        raise PitviperError("--cluster needs Dask: pip install distributed") from error
    try:
        client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise PitviperError(f"{address}: no Dask scheduler answers there.") from error
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        client.run(limit_threads, 1)
    except TimeoutError as error:
        raise PitviperError(f"{address}: the scheduler has no workers.") from error
    except ImportError as error:
        raise PitviperError(f"{address}: a worker does not have pitviper installed.") from error
