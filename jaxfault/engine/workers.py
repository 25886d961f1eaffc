"""One pinned process a core: a CPU's fastest arrangement, and one whose results never vary."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from types import TracebackType
from typing import Any, Self, TypeVar

import loky
import psutil

from jaxfault.common.garbage import collect_seldom
from jaxfault.common.signals import starting_workers
from jaxfault.engine.memory_limit import available_bytes

Job = TypeVar("Job")
Result = TypeVar("Result")

ONE_CORE = {
    "JAX_PLATFORMS": "cpu",
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "false",  # on one core, handing over to a thread only costs
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # or loky takes compiled code for a leak, and restarts
    # glibc would give each step's scratch memory back, and fault it in again in the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    "PJRT_NPROC": "1",
    "NUMBA_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_BYTES_PER_WORKER = 2**30


class WorkerDiedError(RuntimeError):
    """A worker was killed or crashed, most often for want of memory."""


def worker_count() -> int:
    """One a core, or as many as there is memory for."""
    room = available_bytes() // _BYTES_PER_WORKER
    return int(max(1, min(loky.cpu_count(), room)))


class Workers:
    """A pool in which a dead worker costs only the job it had, and none outlives its owner."""

    def __init__(self, count: int, preload: object = None) -> None:
        """The workers start at once, and import the module of `preload` while they wait."""
        cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
        # With cores to spare, the system places workers better than we can: it sees other runs.
        self._cores: list[int | None] = [*cores] if len(cores) == count else [None] * count
        self._executors = [_executor(core) for core in self._cores]
        try:
            with starting_workers():
                for executor in self._executors:
                    executor.submit(id, preload)
        except BaseException:
            self.__exit__(None, None, None)
            raise

    def __len__(self) -> int:
        return len(self._executors)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        for executor in self._executors:
            executor.shutdown(kill_workers=True)

    def each(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        """The same call in every worker at once."""
        futures = [executor.submit(function, *arguments) for executor in self._executors]
        return [future.result() for future in futures]

    def spread(
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[Result | WorkerDiedError]:
        """Deal all the jobs out now, so that the caller is free until it asks for the results."""
        futures = [self._submit(n % len(self), function, job) for n, job in enumerate(jobs)]
        return map(_outcome, futures)

    def map(
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result | WorkerDiedError]]:
        """Each job with its result, as they end. A job's own exception is raised here."""
        waiting = deque(jobs)
        running: dict[Future[Result], tuple[int, Job]] = {}

        def feed(worker: int) -> None:
            if waiting:
                job = waiting.popleft()
                running[self._submit(worker, function, job)] = worker, job

        for worker in range(len(self._executors)):
            feed(worker)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                result = _outcome(future)
                feed(worker)
                yield job, result

    def _submit(self, worker: int, *call: Any) -> Any:
        try:
            return self._executors[worker].submit(*call)
        except loky.process_executor.TerminatedWorkerError:  # in its last job, or while idle
            self._executors[worker] = _executor(self._cores[worker])
            with starting_workers():
                return self._executors[worker].submit(*call)


def _outcome(future: Future[Result]) -> Result | WorkerDiedError:
    try:
        return future.result()
    except loky.process_executor.TerminatedWorkerError:
        return WorkerDiedError("its worker process died")


def _executor(core: int | None) -> Any:
    # loky, unlike multiprocessing, does not run the user's script again in each worker.
    return loky.ProcessPoolExecutor(
        1, initializer=_settle, initargs=(core, os.getpid()), env=ONE_CORE
    )


def _settle(core: int | None, owner: int) -> None:
    if core is not None:
        os.sched_setaffinity(0, {core})
    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the owner hears Ctrl-C, and ends its workers
    threading.Thread(target=_end_with, args=(owner,), daemon=True).start()


def _end_with(owner: int) -> None:
    pause = threading.Event()
    while os.getppid() == owner if os.name == "posix" else psutil.pid_exists(owner):
        pause.wait(0.2)
    os._exit(1)
