"""Whether two sets of annotators disagree on shared pairs more than their noise explains. It needs no features.

With c the mean product of two annotators' votes (+1 or -1) on one pair, sets that share a taste and differ only in
noise have `c_AB^2 = c_AA * c_BB`, with `c_AB` positive. Different tastes make `c_AB` smaller.
"""

import numpy as np

from prefaudit.stats.agreement import from_others, listings
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import jackknife
from prefaudit.votes.arrays import Floats, Ints, Mask, sum_by
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.log import VoteLog

_LEAST_COMPARISONS = 60


def disagreement(log: VoteLog, member: Mask) -> tuple[Estimate, Floats] | None:
    """`c_AA * c_BB - c_AB * |c_AB|`, and the typical difference in win probability that it implies, with limits."""
    vote = 2 * log.left_credit - 1
    if not log.equals("display_order", "unknown").any():
        vote -= (np.bincount(log.annotator, log.weight * vote) / np.bincount(log.annotator, log.weight))[log.annotator]
    vote *= np.where(log.first_is_left, 1, -1)
    inside = member[log.annotator]
    own = log.weight[:, None] * np.column_stack([vote * inside, vote * ~inside, inside, ~inside])
    others = from_others(log, own)

    def by_kind(mine: Floats, theirs: Floats) -> Floats:
        return np.column_stack([mine * theirs, (mine * theirs[:, ::-1]).sum(axis=1)])

    listed = np.hstack([by_kind(own[:, :2], others[:, :2]), by_kind(own[:, 2:], others[:, 2:])])
    total = listed.sum(axis=0)
    if total[3:].min() < _LEAST_COMPARISONS:
        return None

    def statistic(totals: Floats) -> Floats:
        within, without, between = (totals[..., :3] / np.maximum(totals[..., 3:], 1)).T
        return within * without - between * np.abs(between)

    def shifts(codes: Ints) -> Floats:
        return (statistic(total - listings(log.response_pair, codes) * sum_by(codes, listed)) - statistic(total))[
            :, None
        ]

    value = float(statistic(total))
    estimate = jackknife(shifts, by_annotator_and_content(log), log.weight, 1).estimate(0, value, 1 / total[3:].min())
    clearer = max(*(total[:2] / total[3:5]), 1e-3)
    ends = np.array([value, value, max(value, 0)]) + np.array([0, -1, 1]) * min(estimate.margin(), 1e6)
    return estimate, np.minimum(1, np.sqrt(np.maximum(0, ends) / clearer) / 2)
