"""How wrong each assumption about a guideline could be before the winner changes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from prefaudit.numerals import decimal, plain
from prefaudit.simulator.schema import Assumptions, Scenario
from prefaudit.stats.metric import Metric
from prefaudit.studies.comparison import Assumption, BreakEven
from prefaudit.studies.leads import best_first, is_ahead, paired_difference
from prefaudit.studies.outcomes import OUTCOMES
from prefaudit.studies.replicates import Run, simulate_run
from prefaudit.studies.workers import Workers
from prefaudit.votes.arrays import Floats

REPLICATES = 8
_BISECTIONS = 3


def assumptions_of(arms: Mapping[str, Scenario]) -> list[Assumption]:
    schema = Assumptions.model_json_schema()["properties"]
    return [
        Assumption(arm, name, schema[name]["description"], value, schema[name]["minimum"], schema[name]["maximum"])
        for arm, scenario in arms.items()
        if scenario.guideline
        for name, value in scenario.guideline.assumed.items()
    ]


@dataclass(frozen=True)
class _Standing:
    lead: Metric
    """Of the arm that leads under the stated assumptions, over the best of the rest."""
    winner: str | None


@dataclass
class _Search:
    assumption: Assumption
    standings: dict[float, _Standing] = field(default_factory=dict)

    @property
    def ends(self) -> list[float]:
        return [end for end in (self.assumption.least, self.assumption.most) if end != self.assumption.value]

    def lead_left(self, at: float, end: float) -> float:
        """Above zero until the winner changes: to the arm that wins at that end or, if none does, to nobody."""
        lead = self.standings[at].lead
        return lead.value if self.standings[end].winner else lead.value - lead.margin

    def bracket(self, end: float) -> tuple[float, float] | None:
        """On the way to that end: the last value tried before the winner changes, and the first after."""
        start = self.assumption.value
        if end not in self.standings or self.standings[start].winner in (None, self.standings[end].winner):
            return None
        way = sorted((at for at in self.standings if min(start, end) <= at <= max(start, end)), reverse=end < start)
        lost = next((place for place, at in enumerate(way) if self.lead_left(at, end) <= 0), None)
        return (way[lost - 1], way[lost]) if lost else None


class Sensitivity:
    """A one-at-a-time sensitivity analysis.

    Each assumption is moved to both ends of its range. If the winner changes there, bisection narrows down the value
    at which it does, and a straight line through the last bracket gives the break-even point.
    """

    def __init__(self, arms: Mapping[str, Scenario], by: str, scores: Floats, workers: Workers) -> None:
        self._arms, self._names, self._by, self._scores, self._workers = arms, list(arms), by, scores, workers
        self._replicates = min(REPLICATES, scores.shape[1])
        self._leader = best_first(scores)[0]

    def run(self) -> list[Assumption]:
        stated = self._standing(self._leader, np.zeros(2))
        searches = [_Search(assumption, {assumption.value: stated}) for assumption in assumptions_of(self._arms)]
        self._try([(search, end) for search in searches for end in search.ends], "Testing the assumptions")
        for _ in range(_BISECTIONS):
            brackets = [(search, search.bracket(end)) for search in searches for end in search.ends]
            self._try(
                [(search, sum(ends) / 2) for search, ends in brackets if ends], "Finding where the winner changes"
            )
        return [_concluded(search, stated) for search in searches]

    def _try(self, trials: list[tuple[_Search, float]], doing: str) -> None:
        scenarios = [_assuming(self._arms[search.assumption.arm], search.assumption.name, at) for search, at in trials]
        runs = [Run(scenario, replicate) for scenario in scenarios for replicate in range(self._replicates)]
        scores = np.empty(len(runs))
        for place, result in self._workers.as_ready(simulate_run, runs, doing):
            scores[place] = OUTCOMES[self._by].better * result.outcomes.get(self._by, math.nan)
        for (search, at), tried in zip(trials, scores.reshape(len(trials), self._replicates), strict=True):
            arm = self._names.index(search.assumption.arm)
            if np.isfinite(tried).all():
                search.standings[at] = self._standing(arm, tried - self._scores[arm, : self._replicates])

    def _standing(self, arm: int, change: Floats) -> _Standing:
        """The change is measured on a few paired replicates, and added to the result of all of them."""
        outcome, scores = OUTCOMES[self._by], self._scores.copy()
        moved = paired_difference(outcome, change, np.zeros(len(change)))
        assert moved is not None
        scores[arm] += moved.value

        def lead(one: int, other: int) -> Metric:
            metric = paired_difference(outcome, scores[one], scores[other])
            assert metric is not None
            margin = math.hypot(metric.margin, moved.margin * (arm in (one, other)))
            return replace(metric, low=metric.value - margin, high=metric.value + margin, se=None)

        best, *rest = best_first(scores)
        rival = rest[0] if best == self._leader else best
        wins = all(is_ahead(lead(best, other)) for other in rest)
        return _Standing(lead(self._leader, rival), self._names[best] if wins else None)


def _assuming(scenario: Scenario, name: str, value: float) -> Scenario:
    assert scenario.guideline is not None
    assumptions = scenario.guideline.assumptions.model_copy(update={name: value})
    return scenario.model_copy(update={"guideline": scenario.guideline.model_copy(update={"assumptions": assumptions})})


def _concluded(search: _Search, stated: _Standing) -> Assumption:
    assumption, sentences, break_evens = search.assumption, [], []
    for end in search.ends:
        standing, bracket = search.standings.get(end), search.bracket(end)
        if standing is None:
            sentences.append(f"At {plain(end)} the campaign cannot be completed.")
        elif bracket:
            kept, lost = (search.lead_left(at, end) for at in bracket)
            value = bracket[0] + kept / (kept - lost) * (bracket[1] - bracket[0])
            break_evens.append(BreakEven(value, standing.winner))
            change = f"{standing.winner} leads" if standing.winner else "it is too close to call"
            sentences.append(f"{'Below' if end < assumption.value else 'Above'} about {decimal(value, 2)}, {change}.")
        elif standing.winner != stated.winner:
            sentences.append(
                f"At {plain(end)}, {f'{standing.winner} wins' if standing.winner else 'it is too close to call'}."
            )
    unchanged = "The winner is the same at both ends." if stated.winner else "Neither end gives a winner."
    return replace(
        assumption,
        finding=" ".join(sentences) or unchanged,
        matters=bool(sentences),
        break_evens=break_evens,
        leads=[(at, search.standings[at].lead) for at in sorted(search.standings)],
    )
