"""The campaign: annotators are simpy processes who take tasks from one queue, spend time on them, and vote."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any

import simpy

from prefaudit.progress import Progress, silent
from prefaudit.simulator.annotators import Annotator
from prefaudit.simulator.protocol import Task

Process = Generator[simpy.Event, Any, None]

_REPEAT_AFTER_SECONDS = 600.0
_QUEUED_PER_ANNOTATOR = 4
_VOTES_PER_UPDATE = 20_000


@dataclass(frozen=True, slots=True)
class Vote:
    task: Task
    annotator: Annotator
    winner: str
    log_odds: float
    seconds: float
    finished: float


class Campaign:
    def __init__(self, tasks: Iterable[Task], annotators: list[Annotator], progress: Progress = silent) -> None:
        self._clock = simpy.Environment()
        self._queue = simpy.FilterStore(self._clock, capacity=_QUEUED_PER_ANNOTATOR * len(annotators))
        self._progress = progress
        self._votes: list[Vote] = []
        self._clock.process(self._post(tasks))
        for annotator in annotators:
            self._clock.process(self._work(annotator))

    def run(self) -> list[Vote]:
        """Until every task is done. Votes come in the order they were cast."""
        self._clock.run()
        return self._votes

    def _post(self, tasks: Iterable[Task], delay: float = 0.0) -> Process:
        yield self._clock.timeout(delay)
        for task in tasks:
            yield self._queue.put(task)

    def _work(self, annotator: Annotator) -> Process:
        name = annotator.traits.name
        while True:
            yield self._clock.timeout(annotator.break_time())
            task: Task = yield self._queue.get(lambda task: task.is_open_to(name))
            task.voters.add(name)
            seconds = annotator.working_time()
            yield self._clock.timeout(seconds)
            log_odds = annotator.log_odds(task.left, task.right)
            self._votes.append(Vote(task, annotator, annotator.vote(log_odds), log_odds, seconds, self._clock.now))
            if task.to_repeat:
                self._clock.process(self._post([task.repeated_for(name)], _REPEAT_AFTER_SECONDS))
            if len(self._votes) % _VOTES_PER_UPDATE == 0:
                self._progress(f"Simulating: {len(self._votes):,} votes")
