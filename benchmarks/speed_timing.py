"""Processor time, which other work on the machine disturbs less than it does the clock's."""

import gc
import time
from collections.abc import Callable
from typing import Any

_ENOUGH_SECONDS = 8.0


def best_times(*works: Callable[[], Any], most_runs: int = 5) -> tuple[list[float], Any]:
    """The least time of each, and the last one's result. They take turns, so that a slow spell falls on them all."""
    times: list[list[float]] = [[] for _ in works]
    while len(times[0]) < most_runs and sum(map(sum, times)) < _ENOUGH_SECONDS:
        for work, own in zip(works, times, strict=True):
            # No run pays for freeing what another left.
            result = None
            gc.collect()
            start = time.process_time()
            result = work()
            own.append(time.process_time() - start)
    return [min(own) for own in times], result
