"""What a chosen protocol will give, from seeds that had no part in choosing it."""

import math
from dataclasses import dataclass

import numpy as np

from prefaudit.errors import InputError
from prefaudit.simulator.schema import Scenario
from prefaudit.stats.metric import Metric
from prefaudit.studies.intervals import interval, share_of_runs, student
from prefaudit.studies.plan.curve import Curve
from prefaudit.studies.plan.delivery import CAMPAIGNS_FOR_A_RANGE, ranges
from prefaudit.studies.plan.goals import Goal
from prefaudit.studies.plan.trials import FIRST_FRESH, Scores, Trials, replicates_for
from prefaudit.studies.replicates import gain_of
from prefaudit.studies.robustness import is_complete
from prefaudit.votes.arrays import Floats

_REPLICATES, _FOR_A_POWER, _FOR_THE_CURVE = 30, 40, 12
_MULTIPLES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2)
_LEAST_VOTES, _LEAST_AT_THE_TOP = 20, 20_000
_DOING = "Scoring on fresh seeds"


@dataclass(frozen=True)
class Forecast:
    scores: Scores
    scores_before: Scores
    """Under the protocol that the scenario came with."""
    quality: Metric
    """The mean, with the range of 95% of campaigns; for a power, with its confidence interval."""
    mean: Metric
    delivery: dict[str, Metric]
    """Votes, days and removals, each with the range of 95% of campaigns."""
    delivery_before: dict[str, Metric]
    """Empty if most of those campaigns could not be completed."""
    gain: Metric | None
    """Over the protocol that the scenario came with."""
    curves: dict[str, list[tuple[float, Metric]]]
    next_tenth: Metric | None
    """The quality that 10% more money would add, from the slope of the curve at the budget."""
    ceiling: Metric | None
    """The quality with unlimited money; for a power, with the largest budget tried."""
    saving: Metric | None
    """The share of the money not needed to match the usual protocol."""

    @property
    def days(self) -> Metric:
        return self.delivery["days"]

    @property
    def campaigns(self) -> int:
        return len(self.scores.quality)

    @property
    def failed_campaigns(self) -> int:
        return int(np.isnan(self.scores.quality).sum())

    def campaigns_reaching(self, target: float) -> int:
        return int((self.scores.quality >= target).sum())

    @property
    def irreducible_error(self) -> Metric | None:
        """The share that even the ceiling gets wrong."""
        if (ceiling := self.ceiling) is None:
            return None
        return Metric("", "share", 1 - ceiling.value, 1 - (ceiling.high or 1), 1 - (ceiling.low or 0))


def fresh_scores(scenario: Scenario, trials: Trials) -> Scores:
    """Raises if most campaigns could not be completed."""
    (scores,) = trials.score([scenario], _fresh(scenario, trials.goal), _DOING)
    if not is_complete(scores.quality):
        raise InputError(f"Most campaigns could not be completed. {scores.error}")
    return scores


def _fresh(scenario: Scenario, goal: Goal) -> range:
    wanted = len(replicates_for(scenario, _FOR_A_POWER if goal.is_power else _REPLICATES))
    return range(FIRST_FRESH, FIRST_FRESH + max(wanted, CAMPAIGNS_FOR_A_RANGE))


def forecast(chosen: Scenario, start: Scenario, usual: Scenario | None, trials: Trials) -> Forecast:
    """`usual` is the starting protocol at three votes a pair, where that is possible."""
    goal, budget = trials.goal, chosen.protocol.budget
    few = replicates_for(chosen, _FOR_THE_CURVE, FIRST_FRESH)
    scores = fresh_scores(chosen, trials)
    done = np.isfinite(scores.quality)
    (before,) = trials.score(
        [start], _fresh(chosen, goal)[: None if start == chosen else CAMPAIGNS_FOR_A_RANGE], _DOING
    )
    gains = scores.quality[: len(before.quality)] - before.quality
    mean = _mean(goal, scores.quality[done])

    multiples = [multiple for multiple in _MULTIPLES if multiple * chosen.expected_votes >= _LEAST_VOTES]
    top = max(4.0, _LEAST_AT_THE_TOP / chosen.expected_votes)
    curve = Curve.of(
        chosen, [budget * multiple for multiple in (*multiples, top)], trials, few, "Tracing quality against cost"
    )
    curves, next_tenth, ceiling, saving = {}, None, None, None
    if len(curve.budgets) > 1 and budget in curve.budgets:
        # The curve has fewer replicates, so it is moved to pass through the forecast.
        shift = 0.0 if goal.is_power else mean.value - curve.at(budget).mean()
        curves["the plan"] = _points(goal, curve, shift)
        if curve.budgets[-1] > budget:
            less, more = max(curve.budgets[0], budget / 2), min(curve.budgets[-1], 2 * budget)
            # The slope is in log budget, in which 10% more money is a step of log(1.1).
            slope = (curve.at(more) - curve.at(less)) / math.log(more / less)
            next_tenth = gain_of(goal.label, slope * math.log(1.1))
            ceiling = _ceiling(goal, curve, mean, budget)
        if usual:
            usual_budgets = [usual.protocol.budget * multiple for multiple in multiples[:-1]]
            theirs = Curve.of(usual, usual_budgets, trials, few, "Tracing three votes a pair")
            if usual.protocol.budget in theirs.budgets:
                curves["three votes a pair"] = _points(goal, theirs, shift)
                saving = _saving(curve, theirs.at(usual.protocol.budget), usual.protocol.budget)
    return Forecast(
        scores,
        before,
        mean if goal.is_power else goal.metric(*interval(student(scores.quality[done], prediction=True))),
        mean,
        ranges(scores.deliveries),
        ranges(before.deliveries) if is_complete(before.quality) else {},
        gain_of(goal.label, gains) if start != chosen and is_complete(gains) else None,
        curves,
        next_tenth,
        ceiling,
        saving,
    )


def _mean(goal: Goal, quality: Floats) -> Metric:
    if goal.is_power:
        return goal.metric(*share_of_runs(round(quality.sum()), len(quality), "wilson"))
    return goal.metric(*interval(student(quality)))


def _points(goal: Goal, curve: Curve, shift: float) -> list[tuple[float, Metric]]:
    return [(float(budget), _mean(goal, row + shift)) for budget, row in zip(curve.budgets, curve.quality, strict=True)]


def _ceiling(goal: Goal, curve: Curve, mean: Metric, budget: float) -> Metric:
    """A power is not extrapolated: it is that of the largest budget tried."""
    if goal.is_power:
        return _mean(goal, curve.quality[-1])
    gain, low, high = curve.resampled(lambda each, there: each.ceiling() - there.mean(), curve.at(budget))
    value = mean.value + max(0.0, gain)
    return goal.metric(value, value - math.hypot(gain - low, mean.margin), value + math.hypot(high - gain, mean.margin))


def _saving(curve: Curve, to_match: Floats, budget: float) -> Metric:
    ends = curve.resampled(lambda each, theirs: 1 - each.cost_of(theirs.mean()) / budget, to_match)
    return Metric("Saving against three votes a pair", "share", *ends)
