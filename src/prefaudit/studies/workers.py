"""Running many jobs: on this machine's cores, or on a Dask cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from prefaudit.errors import InputError
from prefaudit.progress import Progress, silent
from prefaudit.text import counted, excerpt

Job = TypeVar("Job")
Done = TypeVar("Done")

_SECONDS_PER_UPDATE = 3.0
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """Processes on this machine. None is one for each core."""
    scheduler: str | None = None
    progress: Progress = silent

    def as_ready(
        self, work: Callable[[Job], Done], jobs: Sequence[Job], doing: str, noun: str = "campaign"
    ) -> Iterator[tuple[int, Done]]:
        """Each job's place and result, as soon as it is ready."""
        if not jobs:
            return
        self.progress(f"{doing}: {counted(len(jobs), noun)}")
        with _on_dask(self.scheduler) if self.scheduler else ExitStack():
            parallel = Parallel(self.jobs or -1, return_as="generator_unordered", batch_size=1)
            results = parallel(delayed(_carry_out)(work, place, job) for place, job in enumerate(jobs))
            updated = time.monotonic()
            for done, result in enumerate(results, 1):
                yield result
                if time.monotonic() - updated > _SECONDS_PER_UPDATE:
                    updated = time.monotonic()
                    self.progress(f"{doing}: {done:,} of {counted(len(jobs), noun)}")

    def map(self, work: Callable[[Job], Done], jobs: Sequence[Job], doing: str, noun: str = "campaign") -> list[Done]:
        results = dict(self.as_ready(work, jobs, doing, noun))
        return [results[place] for place in range(len(jobs))]


def _carry_out(work: Callable[[Job], Done], place: int, job: Job) -> tuple[int, Done]:
    # With one thread, sums come out in one order however many workers there are.
    with _thread_pools().limit(limits=1):
        return place, work(job)


_thread_pools = cache(ThreadpoolController)


@contextmanager
def _on_dask(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install prefaudit with its extra: prefaudit[cluster].") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {excerpt(address)}.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {excerpt(address)} has no workers.") from error
        try:
            theirs = set(client.run(version, "prefaudit").values())
        except ImportError as error:
            raise InputError("The Dask workers do not have prefaudit installed.") from error
        if theirs != {version("prefaudit")}:
            raise InputError(f"The Dask workers need prefaudit {version('prefaudit')}, and have {', '.join(theirs)}.")
        with parallel_config(backend="dask"):
            yield
