"""What padded twins and gold prove about a taste for length. `length` reports it, and `goodhart` corrects for it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.ranking.regression import weights
from prefaudit.stats.contrast import Contrast
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import clustered_mean
from prefaudit.stats.length import log_lengths, longer_side, longer_wins
from prefaudit.stats.rates import win_share
from prefaudit.votes.arrays import Floats
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.log import VoteLog

LEAST_PULL = 0.05
"""The default for how far from a half the padded twin's share must be to matter."""


@dataclass(frozen=True)
class Share:
    """How often one kind of response wins on these votes."""

    log: VoteLog
    share: Estimate
    slope: Estimate | None
    """In log-odds per standard deviation of log length."""


@dataclass(frozen=True)
class OnGold:
    """Two measures that bracket the bias.

    If longer answers are better, gold pairs with a longer right answer are also easier, which inflates the first.
    Unbiased mistakes then favour the shorter side, which deflates the second. Only bias moves both the same way.
    """

    accuracy_lead: Estimate
    """Half the gap in accuracy between gold whose right answer is the longer, and gold where it is the shorter."""
    excess_longer: Estimate
    slope: Estimate | None


@dataclass(frozen=True)
class Proof:
    verdict: Verdict
    rests_on: Literal["twins", "gold"] | None


@dataclass(frozen=True)
class LengthControls:
    scale: float
    """The standard deviation of log length."""
    has_twins: bool
    twins: Share | None
    """Also None where the padded twin is always on one side."""
    gold: OnGold | None
    tests: int

    def proof(self, rule: DecisionRule) -> Proof:
        rule, twins, gold = rule.shared_by(self.tests), self.twins, self.gold
        by_twins = rule.on(twins.log).two_sided(twins.share, 0.5) if twins else "inconclusive"
        if by_twins != "flag" and gold and gold.accuracy_lead.value * gold.excess_longer.value > 0:
            by_gold = {rule.two_sided(sign, 0) for sign in (gold.accuracy_lead, gold.excess_longer)}
            if by_gold == {"flag"}:
                return Proof("flag", "gold")
        return Proof(by_twins, "twins" if self.has_twins else None)


def length_controls(context: Context) -> LengthControls:
    log = context.log
    lengths = log_lengths(log.ordinary if log.ordinary.has("left_length") else log)
    scale = float(np.nanstd(lengths)) if np.isfinite(lengths).any() else 0.0
    is_twin = log.twin & ~log.both_bad
    is_gold = (log.gold_side != 0) & (longer_side(log) != 0) & ~log.twin & ~log.both_bad
    return LengthControls(
        scale,
        bool(is_twin.any()),
        _twins(log.select(is_twin), scale) if is_twin.any() else None,
        _gold(log.select(is_gold), scale) if is_gold.any() else None,
        tests=int(is_twin.any()) + int(is_gold.any()),
    )


def length_slope(log: VoteLog, scale: float, *beside: Floats) -> Estimate | None:
    rows = ~np.isnan(longer_wins(log))
    if not rows.any() or not scale:
        return None
    (left, right), log = log_lengths(log), log.select(rows)
    return weights(log, np.column_stack([(left - right) / scale, *beside])[rows], by_annotator_and_content(log))[0]


def _twins(log: VoteLog, scale: float) -> Share | None:
    padded_is_left = log.equals("padded", "left")
    if not log.shown.all():
        return Share(log, win_share(log, log.credit_of(padded_is_left)), length_slope(log, scale))
    one_stratum = np.zeros(len(log), dtype=np.int64)
    found = Contrast(one_stratum, padded_is_left, log.left_credit, log.weight).advantage(by_annotator_and_content(log))
    return Share(log, found.share, length_slope(log, scale, np.ones(len(log)))) if found else None


def _gold(log: VoteLog, scale: float) -> OnGold | None:
    gold_is_left, longer_is_left = log.equals("gold", "left"), longer_side(log) > 0
    gold_is_longer, clusters = gold_is_left == longer_is_left, by_annotator_and_content(log)
    placement = (gold_is_left & log.shown.all()).astype(np.int64)
    right = Contrast(placement, gold_is_longer, log.credit_of(gold_is_left), log.weight).advantage(clusters)
    if right is None:
        return None
    lean = log.credit_of(longer_is_left) - gold_is_longer
    excess = clustered_mean(lean, log.weight, clusters, np.sqrt(log.weight @ lean**2 + 2) / log.votes)
    slope = length_slope(log, scale, log.gold_side, log.shown.astype(float))
    return OnGold(right.share.shifted(-0.5), excess, slope)
