"""Making a plan, step by step."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from prefaudit.errors import InputError
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.variation import uncertain_values
from prefaudit.stats.rounding import amount_rounded_up
from prefaudit.studies.fit.alternatives import assumed_values, mismatches
from prefaudit.studies.plan.assumed import Otherwise, forecasts_otherwise
from prefaudit.studies.plan.choices import changed
from prefaudit.studies.plan.curve import Curve
from prefaudit.studies.plan.forecast import Forecast, forecast
from prefaudit.studies.plan.goals import Goal
from prefaudit.studies.plan.search import Tried, search
from prefaudit.studies.plan.target import cost_of_target
from prefaudit.studies.plan.trials import FIRST_FRESH, Trials, with_budget
from prefaudit.studies.robustness import SCREENING
from prefaudit.studies.workers import Workers

MOST_VOTES = 500_000
_FAR = 4.0
"""Where the target costs this many times less than the budget searched at, another protocol may be best at that cost,
so the search is run again."""

Reach = Literal["reached", "short", "beyond the budgets tried", "unreachable"]


@dataclass(frozen=True)
class Plan:
    goal: Goal
    start: Scenario
    chosen: Scenario
    tried: list[Tried]
    forecast: Forecast
    uncertain: dict[str, list[float]]
    campaigns: int
    target: float | None
    reach: Reach | None
    otherwise: list[Otherwise]
    """The forecast with each value that `fit` assumed at the ends of its range."""
    notes: list[str]


def make_plan(start: Scenario, goal: Goal, target: float | None, keep: Collection[str], workers: Workers) -> Plan:
    if start.expected_votes > MOST_VOTES:
        raise InputError(
            f"The budget buys {start.expected_votes:,.0f} votes, and the limit for a plan is {MOST_VOTES:,}. "
            "Plan a part of the campaign, with the panel in proportion."
        )
    uncertain, trials = uncertain_values(start), Trials(goal, workers)
    assumed = assumed_values([start], trains_a_model=goal.name == "accuracy")
    chosen, tried = search(start, trials, keep, assumed)
    cost = math.inf
    if target is not None:
        cost = cost_of_target(chosen, target, trials)
        if cost < chosen.protocol.budget / _FAR:
            smaller = with_budget(start, start.protocol.budget * cost / chosen.protocol.budget)
            other, tried_there = search(smaller, trials, keep, assumed)
            if (other_cost := cost_of_target(other, target, trials)) < cost:
                chosen, tried, cost = other, tried_there, other_cost
        if math.isfinite(cost):
            start, chosen = (with_budget(each, amount_rounded_up(cost)) for each in (start, chosen))
    usual = changed(start, {"votes_per_pair": {"protocol.votes_per_pair": 3}})
    result = forecast(chosen, start, None if usual == chosen else usual, trials)
    reach = None if target is None else _reach(result, target, math.isfinite(cost), goal)
    otherwise = forecasts_otherwise(chosen, result.mean, assumed, trials)
    if (
        target is not None
        and reach == "unreachable"
        and _is_reachable_otherwise(chosen, result, target, otherwise, trials)
    ):
        reach = "beyond the budgets tried"
    notes = mismatches([start])
    return Plan(goal, start, chosen, tried, result, uncertain, trials.campaigns, target, reach, otherwise, notes)


def _is_reachable_otherwise(
    chosen: Scenario, result: Forecast, target: float, otherwise: list[Otherwise], trials: Trials
) -> bool:
    """Whether the ceiling rises to the target at another value of something that `fit` assumed."""
    budgets = [budget for budget, _ in result.curves["the plan"][-2:]]
    replicates = range(FIRST_FRESH, FIRST_FRESH + SCREENING)
    for each in otherwise:
        if each.change and each.change.value > 0:
            curve = Curve.of(each.assumed.at(each.at, chosen), budgets, trials, replicates, "Testing the ceiling")
            if len(curve.budgets) < 2 or curve.resampled(lambda one, _: one.ceiling(), curve.quality[0])[2] >= target:
                return True
    return False


def _reach(result: Forecast, target: float, has_a_cost: bool, goal: Goal) -> Reach:
    if has_a_cost:
        return "short" if result.mean.value < target and result.mean.excludes(target) else "reached"
    ceiling = result.ceiling
    is_proven = ceiling and ceiling.value < target and ceiling.excludes(target) and not goal.is_power
    return "unreachable" if is_proven else "beyond the budgets tried"
