"""Making a plan, step by step."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from prefaudit.errors import InputError, require_choice
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.variation import uncertain_values
from prefaudit.stats.rounding import amount_rounded_up
from prefaudit.studies.fit.alternatives import mismatches
from prefaudit.studies.plan.assumed import Otherwise, forecasts_otherwise
from prefaudit.studies.plan.choices import CHOICES, changed
from prefaudit.studies.plan.curve import Curve
from prefaudit.studies.plan.forecast import Forecast, forecast, fresh_scores
from prefaudit.studies.plan.goals import Goal
from prefaudit.studies.plan.rounds import Spending
from prefaudit.studies.plan.rules import Refusal, Vetting
from prefaudit.studies.plan.search import Tried, search
from prefaudit.studies.plan.target import cost_of_target
from prefaudit.studies.plan.trials import FIRST_FRESH, Trials, with_budget
from prefaudit.studies.plan.unknowns import Unknowns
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
    """The forecast with each assumed value at the ends of its range."""
    notes: list[str]
    dropped: list[Refusal]
    """The scenario's own rules that were refused."""
    objections: list[Refusal]
    """To the plan's rules, which the user kept or allowed."""

    @property
    def spending(self) -> Spending:
        return Spending.of(self.chosen.protocol.budget, self.forecast.scores.deliveries)


def make_plan(
    start: Scenario,
    goal: Goal,
    target: float | None,
    keep: Collection[str],
    workers: Workers,
    *,
    any_rule: bool = False,
    given: Collection[str] = (),
) -> Plan:
    """`given` are the keys whose values the user set."""
    if start.expected_votes > MOST_VOTES:
        raise InputError(
            f"The budget buys {start.expected_votes:,.0f} votes, and the limit for a plan is {MOST_VOTES:,}. "
            "Plan a part of the campaign, with the panel in proportion."
        )
    for name in keep:
        require_choice("choice to keep", name, CHOICES)
    uncertain, trials = uncertain_values(start), Trials(goal, workers)
    unknowns = Unknowns.of(start, given, trains_a_model=goal.name == "accuracy")
    vetting = Vetting(trials, unknowns, frozenset(CHOICES if any_rule else keep))
    while True:
        allowed, dropped = vetting.allowed(start)
        chosen, tried, cost = _choose(allowed, target, keep, vetting)
        if not vetting.bars(chosen, fresh_scores(chosen, trials)):
            break
    if math.isfinite(cost):
        start = with_budget(start, chosen.protocol.budget)
    usual = changed(start, {"votes_per_pair": {"protocol.votes_per_pair": 3}})
    result = forecast(chosen, start, None if usual == chosen else usual, trials)
    reach = None if target is None else _reach(result, target, math.isfinite(cost), goal)
    otherwise = forecasts_otherwise(chosen, result.mean, unknowns.in_forecast(chosen, start), trials)
    if (
        target is not None
        and reach == "unreachable"
        and _is_reachable_otherwise(chosen, result, target, otherwise, trials)
    ):
        reach = "beyond the budgets tried"
    return Plan(
        goal,
        start,
        chosen,
        tried,
        result,
        uncertain,
        trials.campaigns,
        target,
        reach,
        otherwise,
        mismatches([start]),
        [refusal.recounted(result.scores_before) for refusal in dropped],
        vetting.objections(chosen, result.scores),
    )


def _choose(
    start: Scenario, target: float | None, keep: Collection[str], vetting: Vetting
) -> tuple[Scenario, list[Tried], float]:
    """The protocol, what was tried, and the cost of the target, which is infinite where there is none to pay."""
    chosen, tried = search(start, keep, vetting)
    if target is None:
        return chosen, tried, math.inf
    cost = cost_of_target(chosen, target, vetting.trials)
    if cost < chosen.protocol.budget / _FAR:
        smaller = with_budget(start, start.protocol.budget * cost / chosen.protocol.budget)
        other, tried_there = search(smaller, keep, vetting)
        if (other_cost := cost_of_target(other, target, vetting.trials)) < cost:
            chosen, tried, cost = other, tried_there, other_cost
    return with_budget(chosen, amount_rounded_up(cost)) if math.isfinite(cost) else chosen, tried, cost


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
