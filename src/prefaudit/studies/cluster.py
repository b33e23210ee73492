"""Running jobs on a Dask cluster, which may go away at any time."""

import logging
import operator
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from prefaudit.errors import InputError, WorkersLostError
from prefaudit.studies.simulator_version import require_same, simulator_version
from prefaudit.text import excerpt

Done = TypeVar("Done")

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 20
"""Long enough for a worker to be restarted, or a busy scheduler to answer."""
_SECONDS_PER_CHECK = 1.0
_QUEUED_PER_THREAD = 4


class Cluster(ExitStack):
    """One connection for all of a study's batches, which is made when the first is sent."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address

    @cached_property
    def _client(self) -> Any:
        return self.enter_context(_connected(self._address))

    def results(self, calls: Iterable[Callable[[], Done]]) -> Generator[Done, None, None]:
        """Each as soon as it is ready. joblib's Dask backend would wait for ever for a cluster that has gone."""
        client = self._client
        from distributed import KilledWorker

        watch, executor, waiting = _Watch(client, self._address), client.get_executor(pure=False), iter(calls)
        running: set[Future[Done]] = set()
        while True:
            room = max(0, _QUEUED_PER_THREAD * watch.threads() - len(running))
            try:
                running |= {executor.submit(operator.call, call) for call in islice(waiting, room)}
            except Exception as error:  # Dask raises several kinds, plain Exception among them, once it is cut off
                if client.status == "running":
                    raise
                raise watch.no_scheduler from error
            if not running:
                return
            ended, running = wait(running, _SECONDS_PER_CHECK, FIRST_COMPLETED)
            failed = [future for future in ended if future.cancelled() or future.exception()]
            yield from (future.result() for future in ended.difference(failed))
            for future in failed:
                if future.cancelled():
                    raise watch.no_scheduler
                if isinstance(future.exception(), KilledWorker):
                    raise WorkersLostError(f"The workers of {watch.scheduler} keep dying, perhaps for lack of memory.")
                future.result()


def require_cluster(address: str) -> None:
    """For a command that has long work to do before it sends any."""
    with _connected(address):
        pass


class _Watch:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._threads = client, 0
        self._asked, self._last_worker = -_SECONDS_PER_CHECK, time.monotonic()
        self.scheduler = f"the Dask scheduler at {excerpt(address)}"
        self.no_scheduler = WorkersLostError(f"The connection to {self.scheduler} is lost.")

    def threads(self) -> int:
        """How many the workers have, or 1 while they are waited for."""
        if time.monotonic() - self._asked >= _SECONDS_PER_CHECK:
            self._threads, self._asked = self._ask(), time.monotonic()
            if self._threads:
                self._last_worker = self._asked
            elif self._asked - self._last_worker > _PATIENCE_SECONDS:
                raise WorkersLostError(f"The workers of {self.scheduler} are gone.")
        return self._threads or 1

    def _ask(self) -> int:
        client = self._client
        if client.status != "running" or (scheduler := client.scheduler) is None:
            raise self.no_scheduler
        try:
            return sum(client.sync(scheduler.ncores, callback_timeout=_PATIENCE_SECONDS).values())
        except (OSError, RuntimeError) as error:
            raise self.no_scheduler from error


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install prefaudit with its extra: prefaudit[cluster].") from error
    with _without_logs():
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {excerpt(address)}.") from error
        try:
            _check_workers(client, address)
            yield client
        finally:
            with suppress(OSError):  # a scheduler that is gone cannot be told
                client.close(timeout=_CONNECT_SECONDS)


def _check_workers(client: Any, address: str) -> None:
    try:
        client.sync(client.wait_for_workers, 1, callback_timeout=_CONNECT_SECONDS)
    except OSError as error:
        raise InputError(f"The Dask scheduler at {excerpt(address)} has no workers.") from error
    try:
        versions = client.sync(client.run, simulator_version, callback_timeout=3 * _PATIENCE_SECONDS)
    except ImportError as error:
        raise InputError("The Dask workers do not have this version of prefaudit installed.") from error
    except OSError as error:
        raise WorkersLostError(f"The workers of the Dask scheduler at {excerpt(address)} do not answer.") from error
    for theirs in versions.values():
        require_same(simulator_version(), theirs)


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs a traceback for each failure that is reported here in one line."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado.application")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
