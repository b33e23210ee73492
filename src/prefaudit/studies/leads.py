"""Paired differences between arms, and when one arm can be called the winner."""

from dataclasses import replace

import numpy as np

from prefaudit.stats.metric import Metric, Unit
from prefaudit.studies.outcomes import Outcome
from prefaudit.studies.replicates import mean_of
from prefaudit.votes.arrays import Floats

LEVEL = 0.99
"""Equal arms should get a winner less than once in twenty comparisons. At 95%, even two arms would reach that rate."""
_SMALL_DIFFERENCE = 0.01


def paired_difference(outcome: Outcome, one: Floats, other: Floats) -> Metric | None:
    metric = mean_of(outcome, one - other, LEVEL)
    if metric is None or metric.low is None:
        return None
    return replace(metric, unit="points") if metric.unit == "share" else metric


def best_first(scores: Floats) -> list[int]:
    """`scores` has a row for each arm and a column for each replicate, and more is better."""
    return np.argsort(-scores.mean(axis=1), kind="stable").tolist()


def small_lead(unit: Unit, score: float) -> float:
    """One point of a share, or a hundredth of any other score."""
    return _SMALL_DIFFERENCE * (1 if unit in ("share", "points") else abs(score))


def is_ahead(lead: Metric | None) -> bool:
    return lead is not None and lead.value > 0 and lead.excludes(0)
