"""Running many jobs: on this machine's cores, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from prefaudit.errors import WorkersLostError
from prefaudit.progress import Progress, silent
from prefaudit.studies.cluster import Cluster
from prefaudit.studies.simulator_version import require_same, simulator_version
from prefaudit.text import counted

Job = TypeVar("Job")
Done = TypeVar("Done")

_SECONDS_PER_UPDATE = 3.0
_SECONDS_PER_CHECK = 0.5


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """Processes on this machine. None is one for each core."""
    cluster: Cluster | None = None
    progress: Progress = silent

    @classmethod
    @contextmanager
    def at(cls, jobs: int | None, scheduler: str | None, progress: Progress) -> Iterator["Workers"]:
        """Those of the Dask scheduler at that address or, without one, this machine's."""
        with Cluster(scheduler) if scheduler else nullcontext() as cluster:
            yield cls(jobs, cluster, progress)

    def as_ready(
        self, work: Callable[[Job], Done], jobs: Sequence[Job], doing: str, noun: str = "campaign"
    ) -> Generator[tuple[int, Done], None, None]:
        """Each job's place and result, as soon as it is ready."""
        if not jobs:
            return
        self.progress(f"{doing}: {counted(len(jobs), noun)}")
        calls = (partial(_run_job, simulator_version(), work, place, job) for place, job in enumerate(jobs))
        updated = time.monotonic()
        with closing(self.cluster.results(calls) if self.cluster else _on_cores(self.jobs, calls)) as results:
            for done, result in enumerate(results, 1):
                yield result
                if time.monotonic() - updated > _SECONDS_PER_UPDATE:
                    updated = time.monotonic()
                    self.progress(f"{doing}: {done:,} of {counted(len(jobs), noun)}")

    def map(self, work: Callable[[Job], Done], jobs: Sequence[Job], doing: str, noun: str = "campaign") -> list[Done]:
        results = dict(self.as_ready(work, jobs, doing, noun))
        return [results[place] for place in range(len(jobs))]


def _run_job(simulator: dict[str, str], work: Callable[[Job], Done], place: int, job: Job) -> tuple[int, Done]:
    # A worker may have joined the cluster late, or started after an upgrade.
    require_same(simulator, simulator_version())
    # With one thread, sums come out in one order however many workers there are.
    with _thread_pools().limit(limits=1):
        return place, work(job)


_thread_pools = cache(ThreadpoolController)


def _on_cores(processes: int | None, calls: Iterable[Callable[[], Done]]) -> Generator[Done, None, None]:
    parallel = Parallel(
        processes or -1, return_as="generator_unordered", batch_size=1, initializer=_follow, initargs=(os.getpid(),)
    )
    try:
        results = parallel(delayed(call)() for call in calls)
        try:
            for result in results:  # noqa: UP028 - `yield from` would close it before the filter is set
                yield result
        finally:
            # Whatever stopped the work is reported, so joblib need not add that some results went unused.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                results.close()
    except BrokenExecutor as error:
        raise WorkersLostError("A worker process was killed, perhaps for lack of memory. Try fewer --jobs.") from error


def _follow(parent: int) -> None:
    """Make this worker end with its parent, which after SIGKILL can tell it nothing."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_PER_CHECK)
        os._exit(1)

    # Ctrl-C reaches every process, and the parent alone should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher may stand between the two, and an orphan keeps its parent's id.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
