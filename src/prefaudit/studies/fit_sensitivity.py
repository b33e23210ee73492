"""Whether the winner hangs on a value that `fit` assumed, or on one that is assumed about a task form."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from prefaudit.numerals import plain
from prefaudit.simulator.schema import Scenario
from prefaudit.stats.metric import Metric
from prefaudit.studies.comparison import FitAssumption, Standing
from prefaudit.studies.fit.alternatives import AssumedValue
from prefaudit.studies.fit.guideline_sharpness import GuidelineSharpness
from prefaudit.studies.form_values import FormValue
from prefaudit.studies.leads import LEVEL, best_first, is_ahead, paired_difference, small_lead
from prefaudit.studies.outcomes import OUTCOMES
from prefaudit.studies.replicates import Run, simulate_run
from prefaudit.studies.robustness import CONFIRMING, SCREENING, has_fallen, is_complete, lead_holds
from prefaudit.studies.workers import Workers
from prefaudit.text import listed
from prefaudit.votes.arrays import Floats

Unsettled = AssumedValue | GuidelineSharpness | FormValue

_STEPS_BETWEEN = (0.25, 0.5, 0.75)


class FitSensitivity:
    """A one-at-a-time sensitivity analysis, in which all arms move together, since they share one truth."""

    def __init__(
        self, arms: Mapping[str, Scenario], by: str, scores: Floats, winner: int | None, workers: Workers
    ) -> None:
        self._arms, self._names, self._by, self._workers = list(arms.values()), list(arms), by, workers
        self._stated, self._winner, self._leader = scores, winner, best_first(scores)[0]
        self._done = {
            (arm.model_dump_json(), replicate): score
            for arm, row in zip(self._arms, scores, strict=True)
            for replicate, score in enumerate(row)
        }

    def run(self, assumed: Sequence[Unsettled], in_detail: bool) -> list[FitAssumption]:
        """Without detail, only the ends of the ranges are tried, and only until one rules a winner out."""
        tested = []
        for each in assumed:
            tested.append(self._test(each, in_detail))
            if tested[-1].matters and not in_detail:
                break
        return tested

    def _test(self, assumed: Unsettled, in_detail: bool) -> FitAssumption:
        stated = self._standing(assumed, assumed.value, self._winner, self._stated.shape[1])
        standings = sorted([stated, *(self._try(assumed, at) for at in assumed.others)], key=lambda each: each.at)
        for one, other in list(pairwise(standings)) if in_detail else []:
            if one.leader != other.leader:
                between = {float(f"{one.at + step * (other.at - one.at):.2g}") for step in _STEPS_BETWEEN}
                standings += [
                    self._glance(assumed, at) for at in between if one.at < at < other.at and assumed.allows(at)
                ]
        standings.sort(key=lambda each: each.at)
        matters = any(each.leader != stated.leader for each in standings)
        finding = _stretches(standings) if matters else _unchanged(standings)
        return FitAssumption(
            assumed.key, assumed.value, assumed.remedy, assumed.how_to_give, finding, matters, standings
        )

    def _try(self, assumed: Unsettled, at: float) -> Standing:
        if (winner := self._winner) is None:
            return self._standing(assumed, at, *self._new_leader(assumed, at))
        counts = []
        for rival in (arm for arm in best_first(self._stated) if arm != winner):
            moved, stated = (partial(self._leads, assumed, value, winner, rival) for value in (at, assumed.value))
            small = small_lead(OUTCOMES[self._by].unit, self._stated[winner].mean())
            holds, count = lead_holds(moved, stated, self._stated.shape[1], small, LEVEL)
            if not holds:
                return self._standing(assumed, at, *self._new_leader(assumed, at, count))
            counts.append(count)
        return self._standing(assumed, at, winner, min(counts))

    def _glance(self, assumed: Unsettled, at: float) -> Standing:
        """A value between two that disagree only places the change, so it gets few replicates."""
        for count in (SCREENING, CONFIRMING):
            if (leader := self._ahead(assumed, at, count)) is not None:
                break
        return self._standing(assumed, at, leader, count)

    def _ahead(self, assumed: Unsettled, at: float, count: int) -> int | None:
        scores = self._scores(assumed, at, range(len(self._arms)), count)
        best, *rest = best_first(np.nan_to_num(scores, nan=np.nanmin(scores, initial=0)))
        leads = (paired_difference(OUTCOMES[self._by], scores[best], scores[other]) for other in rest)
        return best if all(map(is_ahead, leads)) else None

    def _new_leader(self, assumed: Unsettled, at: float, first: int = SCREENING) -> tuple[int | None, int]:
        """An arm that wins at this value and did not at the assumed one, and the replicates that were run."""
        for count in (first, max(first, CONFIRMING)):
            if (best := self._ahead(assumed, at, count)) is None or best == self._winner:
                return None, count
        assert best is not None
        # Unless its lead grew, the arm owes its win to other luck and not to the value.
        has_grown = any(
            has_fallen(*(self._leads(assumed, value, best, other, count) for value in (assumed.value, at)))
            for other in range(len(self._arms))
        )
        return best if has_grown else None, count

    def _standing(self, assumed: Unsettled, at: float, leader: int | None, count: int) -> Standing:
        scores = self._scores(assumed, at, range(len(self._arms)), count)
        leads = [
            paired_difference(OUTCOMES[self._by], scores[self._leader], row)
            for arm, row in enumerate(scores)
            if arm != self._leader and is_complete(scores[self._leader] - row)
        ]
        lead = min(filter(None, leads), key=lambda each: each.value, default=None)
        name = None if leader is None else self._names[leader]
        return Standing(at, name, lead, count, {} if at == assumed.value else assumed.moves(at))

    def _leads(self, assumed: Unsettled, at: float, arm: int, rival: int, count: int) -> Floats:
        return np.asarray(np.subtract(*self._scores(assumed, at, (arm, rival), count)))

    def _scores(self, assumed: Unsettled, at: float, arms: Sequence[int], count: int) -> Floats:
        scenarios = [assumed.at(at, self._arms[arm]) for arm in arms]
        keys = [scenario.model_dump_json() for scenario in scenarios]
        to_do = {
            (key, replicate): Run(scenario, replicate)
            for replicate in range(count)
            for key, scenario in zip(keys, scenarios, strict=True)
            if (key, replicate) not in self._done
        }
        results = self._workers.map(simulate_run, list(to_do.values()), f"Trying {assumed.key} at {plain(at)}")
        for job, result in zip(to_do, results, strict=True):
            self._done[job] = OUTCOMES[self._by].better * result.outcomes.get(self._by, math.nan)
        return np.array([[self._done[key, replicate] for replicate in range(count)] for key in keys])


def _stretches(standings: list[Standing]) -> str:
    sentences = []
    for (leader, is_run), stretch in groupby(standings, key=lambda each: (each.leader, each.lead is not None)):
        first, *rest = stretch
        where = f"From {plain(first.at)} to {plain(rest[-1].at)}" if rest else f"At {plain(first.at)}"
        nobody = "no arm has a clear lead" if is_run else "the campaigns cannot be completed"
        who = f"{leader} leads" if leader else nobody
        sentences.append(f"{where}, {who}.")
    return " ".join(sentences)


def _unchanged(standings: list[Standing]) -> str:
    values = [plain(each.at) for each in standings]
    if standings[0].leader:
        return f"{standings[0].leader} leads at {listed(values)}."
    return f"No arm has a clear lead at {listed(values, joiner='or')}."


def span_of_lead(tested: Sequence[FitAssumption]) -> tuple[Metric, Metric]:
    """The least and the most that the first arm led by."""
    leads = sorted((at.lead for each in tested for at in each.standings if at.lead), key=lambda lead: lead.value)
    return leads[0], leads[-1]
