"""Each annotator's record on one kind of vote, and exact tests of it.

Tests are binomial. The Jeffreys interval is described by Brown, Cai and DasGupta (2001).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv

from prefaudit.stats.metric import Metric
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes, sum_by
from prefaudit.votes.log import VoteLog

LEAST_VOTES = 5
"""Fewer say nothing about a person."""


@dataclass(frozen=True)
class Records:
    """By annotator code."""

    hits: Floats
    tries: Floats

    @classmethod
    def of(cls, log: VoteLog, hit: Floats, rows: Mask, *, once_a_pair: bool = False) -> "Records":
        """A pair that one annotator saw several times the same way round counts once, as their average.

        So do the votes of one ranking or page.
        """
        weight = log.weight[rows]
        who, hit, size = log.annotator[rows], hit[rows], int(log.annotator.max(initial=-1)) + 1
        if log.knows_responses or log.has("ballot"):
            showing = joint_codes(log.annotator_and_pair[rows]) if once_a_pair else occasions(log, rows)
            hit = np.bincount(showing, weight * hit) / np.bincount(showing, weight)
            who, weight = who[first_rows(showing)], np.ones(len(hit))
        return cls(*sum_by(who, np.column_stack([weight * hit, weight]), size).T)

    @property
    def estimable(self) -> Mask:
        return self.tries >= LEAST_VOTES

    @property
    def rate(self) -> Floats:
        return np.divide(self.hits, self.tries, out=np.full(len(self.tries), np.nan), where=self.tries > 0)

    @property
    def typical(self) -> float:
        """The median annotator's rate."""
        return float(np.median(self.rate[self.estimable])) if self.estimable.any() else np.nan

    @property
    def misses(self) -> "Records":
        return Records(self.tries - self.hits, self.tries)

    def below(self, level: float | Floats) -> Floats:
        """The p-value that the true rate is under `level`; NaN where it cannot be estimated."""
        levels = np.broadcast_to(level, len(self.tries))
        p_values, rows = np.full(len(self.tries), np.nan), self.estimable & (levels >= 0) & (levels <= 1)
        hits, tries = np.ceil(self.hits[rows] - 1e-9), self.tries[rows]
        # The binomial distribution function.
        p_values[rows] = np.where(hits < tries, betainc(np.maximum(tries - hits, 1), hits + 1, 1 - levels[rows]), 1)
        return p_values

    def above(self, level: float | Floats) -> Floats:
        return self.misses.below(1 - level)

    def metric(self, code: int, label: str) -> Metric:
        """With a Jeffreys interval."""
        low, high = jeffreys_interval(self.hits[code], self.tries[code] - self.hits[code])
        return Metric(label, "share", self.rate[code], min(low, self.rate[code]), max(high, self.rate[code]))


def jeffreys_interval(hits: Floats, misses: Floats) -> Floats:
    """The lower ends and the upper, at 95%."""
    return np.array([betaincinv(hits + 0.5, misses + 0.5, level) for level in (0.025, 0.975)])


def occasions(log: VoteLog, rows: Mask) -> Ints:
    """A code for the votes of one ranking or page, or else of one annotator on one pair the same way round."""
    showing = joint_codes(log.annotator_and_pair[rows], log.first_is_left[rows])
    if not log.has("ballot"):
        return showing
    by_ballot = log.filled("ballot")[rows] | (not log.knows_responses)
    return joint_codes(by_ballot, np.where(by_ballot, log.ballot[rows], showing))


def named(log: VoteLog) -> Mask:
    """By annotator code: false for the one that stands for all votes without a name."""
    return log.filled("annotator")[first_rows(log.annotator)]
