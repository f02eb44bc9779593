"""Where jobs run: in this process, or on Dask workers. The job's code is the same."""

import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import NamedTuple, Protocol, TypeVar

from roadwitness.batch.stopping import raise_lost_interrupt
from roadwitness.errors import InputError, require_extra

J = TypeVar("J")
R = TypeVar("R")
log = logging.getLogger(__name__)


class Failure(NamedTuple):
    """Stands in for the result of a job that failed."""

    message: str
    status: int
    """For the command to exit with: 2 for bad input, 1 for anything else."""


def attempt(work: Callable[[J], R], job: J) -> R | Failure:
    try:
        return work(job)
    except InputError as error:
        return Failure(str(error), 2)
    except Exception as error:  # Whatever one recording provokes, the others are still wanted.
        where = traceback.extract_tb(error.__traceback__)[-1]
        return Failure(f"{job}: {type(error).__name__}: {error} ({where.filename}, line {where.lineno}).", 1)


def exit_status(failures: Sequence[Failure]) -> int:
    return min((failure.status for failure in failures), default=0)


class Pool(Protocol):
    def results(self, work: Callable[[J], R], jobs: Sequence[J]) -> Iterator[tuple[J, R | Failure]]:
        """Each job with its result, as they finish. A job's `str` names it in a message."""


class InProcess:
    def results(self, work: Callable[[J], R], jobs: Sequence[J]) -> Iterator[tuple[J, R | Failure]]:
        for job in jobs:
            yield job, attempt(work, job)
            raise_lost_interrupt()


class Where(NamedTuple):
    """What the user asked for."""

    scheduler: str | None = None
    workers: int | None = None

    def check(self) -> None:
        if self.scheduler is not None and self.workers:
            raise InputError("--workers starts local processes, so it cannot go with --scheduler.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise InputError("--scheduler is empty. Give an address, such as tcp://127.0.0.1:8786.")
        if self.scheduler or (self.workers or 1) > 1:
            require_extra("fleet", "--scheduler" if self.scheduler else "--workers", "distributed")


@contextmanager
def pool_for(where: Where, jobs: int, *, worth_processes: bool) -> Iterator[Pool]:
    """Dask is imported only if it is going to be used."""
    processes = min(where.workers or (jobs if worth_processes and find_spec("distributed") else 1), jobs)
    if jobs and (where.scheduler or processes > 1):
        from roadwitness.batch import cluster

        processes = processes if where.workers else min(processes, cluster.affordable_processes())
        if where.scheduler or processes > 1:
            with cluster.joined(where.scheduler) if where.scheduler else cluster.local(processes) as pool:
                yield pool
            return
    yield InProcess()
