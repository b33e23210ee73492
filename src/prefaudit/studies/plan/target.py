"""The least budget at which a protocol reaches a target."""

import math

from prefaudit.simulator.schema import Scenario
from prefaudit.studies.plan.curve import Curve
from prefaudit.studies.plan.trials import Trials, replicates_for, with_budget

_REPLICATES = 24
_LEAST_VOTES, _MOST_VOTES = 30, 100_000
_HOPELESS = 1.5
"""The search stops early where even endless money would leave this many times the error that the target allows."""


def largest_budget(scenario: Scenario) -> float:
    return scenario.protocol.budget * max(2.0, _MOST_VOTES / scenario.expected_votes)


def cost_of_target(scenario: Scenario, target: float, trials: Trials) -> float:
    """Halve or double until the target is bracketed. Infinite if it is out of reach."""
    budget, most = scenario.protocol.budget, largest_budget(scenario)
    budgets, least = [budget], budget * _LEAST_VOTES / scenario.expected_votes
    while True:
        replicates = replicates_for(with_budget(scenario, max(budgets)), _REPLICATES)
        curve = Curve.of(scenario, budgets, trials, replicates, f"Trying a budget of {budgets[-1]:,.0f}")
        if len(curve.budgets) < len(budgets):
            return curve.cost_of(target) if len(curve.budgets) else math.inf
        if curve.means[0] >= target and min(budgets) / 2 >= least:
            budgets.append(min(budgets) / 2)
        elif curve.means.max() < target and 2 * max(budgets) <= most and not _is_hopeless(curve, target, trials):
            budgets.append(2 * max(budgets))
        else:
            return curve.cost_of(target)


def _is_hopeless(curve: Curve, target: float, trials: Trials) -> bool:
    return len(curve.budgets) > 2 and not trials.goal.is_power and 1 - curve.ceiling() > _HOPELESS * (1 - target)
