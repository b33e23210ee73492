"""Carrying a protocol out with fixed task sheets: the rounds that it takes, and the money for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from prefaudit.simulator.schema import Scenario
from prefaudit.studies.plan.delivery import Delivery

DAYS_BETWEEN_ROUNDS = 1.0
"""To audit one round's answers and hand out the next round's sheets."""


def rounds_of(scenario: Scenario) -> int:
    return 2 if scenario.protocol.extra_votes else 1


def idle_days(scenario: Scenario) -> float:
    """The simulator's queue adds a vote at once, so its days are without these."""
    return DAYS_BETWEEN_ROUNDS * (rounds_of(scenario) - 1)


@dataclass(frozen=True)
class Spending:
    """`design` spends all that it is given, so money for later work has to be held back. These are averages."""

    first_round: float
    second_round: float
    reserve: float
    """For tests, and for work that is done again."""

    @classmethod
    def of(cls, budget: float, deliveries: Sequence[Delivery]) -> Self:
        reserve = budget * sum(each.thrown_out for each in deliveries) / max(1, sum(each.paid for each in deliveries))
        extra = sum(each.extra for each in deliveries) / max(1, sum(each.usable for each in deliveries))
        return cls((budget - reserve) * (1 - extra), (budget - reserve) * extra, reserve)
