"""Scoring protocols on a goal, with each result kept so that no campaign is simulated twice.

A replicate's number fixes its random numbers and its draw from the pilot's uncertainty, so protocols are compared in
pairs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from prefaudit.errors import InputError
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.variation import varied
from prefaudit.studies.plan.delivery import Delivery
from prefaudit.studies.plan.goals import Goal, Score
from prefaudit.studies.replicates import Run
from prefaudit.studies.workers import Workers
from prefaudit.votes.arrays import Floats

FIRST_FRESH = 1_000_000
"""Replicates from this number on are never used to choose anything."""
_USUAL_VOTES = 10_000
_OVERHEAD_IN_VOTES = 4000


@dataclass(frozen=True)
class Scores:
    """One for each replicate; NaN where the campaign could not be completed."""

    quality: Floats
    surrogate: Floats
    deliveries: list[Delivery]
    """Of the completed campaigns only."""
    error: str


@dataclass
class Trials:
    goal: Goal
    workers: Workers
    _done: dict[tuple[str, int], Score | str] = field(default_factory=dict)

    @property
    def campaigns(self) -> int:
        return len(self._done)

    def score(self, scenarios: Sequence[Scenario], replicates: range, doing: str) -> list[Scores]:
        keys = [scenario.model_dump_json() for scenario in scenarios]
        to_do = {
            (key, number): (self.goal, Run(scenario, number))
            for number in replicates
            for key, scenario in zip(keys, scenarios, strict=True)
            if (key, number) not in self._done
        }
        self._done |= zip(to_do, self.workers.map(_score, list(to_do.values()), doing), strict=True)
        return [_gathered([self._done[key, number] for number in replicates]) for key in keys]


def replicates_for(scenario: Scenario, usual: int, first: int = 0) -> range:
    """More for a small campaign, which is noisy and quick, and fewer for a large one."""
    effort = (_USUAL_VOTES + _OVERHEAD_IN_VOTES) / (scenario.expected_votes + _OVERHEAD_IN_VOTES)
    return range(first, first + math.ceil(usual * min(2.0, max(0.6, effort))))


def with_budget(scenario: Scenario, budget: float) -> Scenario:
    return scenario.model_copy(update={"protocol": scenario.protocol.model_copy(update={"budget": budget})})


def _score(job: tuple[Goal, Run]) -> Score | str:
    goal, run = job
    try:
        return goal.score(varied(run.seeded))
    except InputError as error:
        return str(error)


def _gathered(results: list[Score | str]) -> Scores:
    table = np.array([(math.nan,) * 2 if isinstance(result, str) else result[:2] for result in results])
    deliveries = [result.delivery for result in results if not isinstance(result, str)]
    return Scores(table[:, 0], table[:, 1], deliveries, next((each for each in results if isinstance(each, str)), ""))
