"""A pool of Dask workers: local processes on loopback, or somebody's cluster."""

import asyncio
import copyreg
import logging
import signal
import threading
import uuid
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import psutil  # type: ignore[import-untyped]
from distributed import Client, Event, KilledWorker, LocalCluster, get_client, wait

from roadwitness import __version__
from roadwitness.batch.pool import Failure, J, R, attempt
from roadwitness.batch.stopping import STOPPING
from roadwitness.errors import InputError
from roadwitness.graph.offline import core_count
from roadwitness.recordings.files import open_zip

LOOPBACK = "127.0.0.1"
PROCESS_BYTES = 1_000_000_000
CONNECT_S, LOOK_S, STOP_S = 10, 1.0, 30
LOCAL_CONFIG = {
    # Dask opens an HTTP port even without a dashboard. These leave it with nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.limit": "1h",
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,  # It makes every large array a system call.
}
log = logging.getLogger(__name__)


@lru_cache(maxsize=4)
def _archive(path: Path, changed_ns: int) -> zipfile.Path:
    return open_zip(path)


def _member(path: Path, name: str) -> zipfile.Path:
    return zipfile.Path(_archive(path, path.stat().st_mtime_ns).root, name)


# An open archive cannot be sent to a worker, but the way to open it can.
copyreg.pickle(zipfile.Path, lambda place: (_member, (Path(str(place.root.filename)).absolute(), place.at)))


def affordable_processes() -> int:
    return max(min(core_count(), psutil.virtual_memory().available // PROCESS_BYTES), 1)


def _on_worker(version: str, stop_name: str, work: Callable[[J], R], job: J) -> R | Failure:
    if version != __version__:
        return Failure(f"{job}: a worker has roadwitness {__version__}, and this is {version}.", 2)
    stop, asked, finished = Event(stop_name, get_client()), threading.Event(), threading.Event()

    def watch() -> None:
        with suppress(OSError, RuntimeError):  # Without its scheduler, the worker is closing anyway.
            while not finished.wait(LOOK_S / 4):
                if stop.is_set():
                    asked.set()

    threading.Thread(target=watch, daemon=True).start()
    STOPPING.set(asked)
    try:
        return attempt(work, job)
    finally:
        finished.set()


class DaskPool:
    """Dask runs a dead worker's job again elsewhere, and gives up on one that has killed several.

    It suspects every job that such a worker held, so no more are sent than the workers can start.
    """

    def __init__(self, client: Client) -> None:
        self._client, self._stop = client, Event(f"roadwitness-stop-{uuid.uuid4()}", client)
        self._running: dict[Any, Any] = {}

    def results(self, work: Callable[[J], R], jobs: Sequence[J]) -> Iterator[tuple[J, R | Failure]]:
        try:
            yield from self._results(work, deque(jobs))
        except (CancelledError, OSError) as error:
            self._running.clear()
            raise ConnectionError("The scheduler is gone, or dropped the work. The same command carries on.") from error

    def _results(self, work: Callable[[J], R], waiting: deque[J]) -> Iterator[tuple[J, R | Failure]]:
        running, said = self._running, False
        while waiting or running:
            if self._client.status != "running":
                raise CancelledError
            threads = sum(self._client.nthreads().values())
            if not threads and not said:
                log.info("Waiting for a worker to join the scheduler.")
            said = not threads
            while waiting and len(running) < max(threads, 1):
                job = waiting.popleft()
                running[self._submit(work, job)] = job
            with suppress(TimeoutError, asyncio.TimeoutError):
                wait(list(running), LOOK_S, "FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                job = running.pop(future)
                yield job, self._result(future, job)

    def _submit(self, work: Callable[[J], R], job: J) -> Any:
        # As a closure, because Dask would look into the arguments for keys of its own.
        name = self._stop.name
        return self._client.submit(lambda: _on_worker(__version__, name, work, job), key=f"roadwitness-{uuid.uuid4()}")

    def _result(self, future: Any, job: object) -> Any:
        try:
            return future.result()
        except KilledWorker:
            return Failure(f"{job}: every worker that tried it died, perhaps for want of memory.", 1)
        except CancelledError:
            raise
        except Exception as error:
            return Failure(f"{job}: the cluster could not run it: {type(error).__name__}: {error}.", 1)

    def close(self) -> None:
        """Let the jobs under way close their files."""
        if self._running and self._client.status == "running" and self._client.nthreads():
            self._stop.set()
            with suppress(Exception):
                wait(list(self._running), STOP_S)
            self._stop.clear()


def _quiet() -> None:
    """What goes wrong is told once, in our words; Dask would add a traceback for each attempt to reconnect."""
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


@contextmanager
def _pool(client: Client) -> Iterator[DaskPool]:
    pool = DaskPool(client)
    try:
        yield pool
    finally:
        pool.close()


@contextmanager
def joined(address: str) -> Iterator[DaskPool]:
    _quiet()
    try:
        client = Client(address, timeout=CONNECT_S)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--scheduler {address}: cannot connect ({error}).") from error
    with client, _pool(client) as pool:
        yield pool


@contextmanager
def local(processes: int) -> Iterator[DaskPool]:
    _quiet()
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(LOCAL_CONFIG))
        # Ctrl-C reaches the workers too. They inherit this deafness, and are asked to stop in good order instead.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            cluster = LocalCluster(
                n_workers=processes,
                threads_per_worker=1,
                host=LOOPBACK,
                protocol="tcp",
                scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
                dashboard_address=None,
                memory_limit=0,
                silence_logs=logging.CRITICAL,
                local_directory=stack.enter_context(TemporaryDirectory()),
                env={"ROADWITNESS_CORES": str(max(core_count() // processes, 1))},
            )
            stack.enter_context(cluster)
        finally:
            signal.signal(signal.SIGINT, handler)
        yield stack.enter_context(_pool(stack.enter_context(Client(cluster))))
