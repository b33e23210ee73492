"""The least budget at which a protocol reaches a target."""

import math

from prefaudit.simulator.schema import Scenario
from prefaudit.studies.plan.curve import Curve
from prefaudit.studies.plan.trials import Trials, replicates_for, with_budget

_REPLICATES = 24
_LEAST_VOTES, _MOST_VOTES = 30, 100_000
_VOTES_TO_TRUST_THE_CEILING = 15_000
_HOPELESS = 1.5
"""The search stops early where even endless money would leave this many times the error that the target allows."""


def cost_of_target(scenario: Scenario, target: float, trials: Trials) -> float:
    """Halve or double until the target is bracketed. Infinite if it is out of reach."""
    budgets, price = [scenario.protocol.budget], scenario.protocol.budget / scenario.expected_votes
    least, most = _LEAST_VOTES * price, max(2 * budgets[0], _MOST_VOTES * price)
    while True:
        replicates = replicates_for(with_budget(scenario, max(budgets)), _REPLICATES)
        curve = Curve.of(scenario, budgets, trials, replicates, f"Trying a budget of {budgets[-1]:,.0f}")
        if len(curve.budgets) < len(budgets):
            return curve.cost_of(target) if len(curve.budgets) else math.inf
        if curve.means[0] >= target and min(budgets) / 2 >= least:
            budgets.append(min(budgets) / 2)
        elif curve.means.max() < target and 2 * max(budgets) <= most and not _is_hopeless(curve, target, price, trials):
            budgets.append(2 * max(budgets))
        else:
            return curve.cost_of(target)


def _is_hopeless(curve: Curve, target: float, price: float, trials: Trials) -> bool:
    if len(curve.budgets) < 3 or trials.goal.is_power:
        return False
    allowance = 1.0 if curve.budgets[-1] >= _VOTES_TO_TRUST_THE_CEILING * price else _HOPELESS
    return 1 - curve.ceiling() > allowance * (1 - target)
