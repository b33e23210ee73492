"""Comparing votes that were cast under two conditions, such as early and late, on pairs of equal difficulty."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prefaudit.audits.core import gauges
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.stats.contrast import Contrast
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, joint_codes, quantile_bins
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.log import VoteLog

_LEVELS = 8
_TELLING = 2.5
_BORNE_OUT, _BORNE_OUT_IN_AGREEMENT = (0.5, 0.01), (0.25, 0.05)
"""The share of a change that must remain like for like, and its p-value.

On a shared pair, agreement is with votes that are partly under the same condition, which halves a real change.
"""
_VOTES_PER_RECURRING_PROMPT = 2


@dataclass(frozen=True, eq=False)
class Change:
    """In a share, from the other votes to those cast under a condition."""

    context: Context
    condition: Mask
    outcome: Floats
    """NaN where a vote does not count."""
    towards: Floats | None
    """If the outcome is one side's win: 1 where that side is the left, and -1 where it is the right."""
    level: Ints
    """How hard the reward model finds each pair."""
    overall: Estimate
    """Within those levels."""
    is_agreement: bool = False
    is_randomised: bool = False
    """The pairs cannot have caused it."""

    @classmethod
    def of(
        cls, context: Context, stratum: Ints, condition: Mask, outcome: Floats, towards: Floats | None = None
    ) -> "Change | None":
        log, rows = context.log, ~np.isnan(outcome)
        if not rows.any():
            return None
        ease = np.abs(context.model_lead) if towards is None else context.model_lead * towards
        level = np.zeros(len(log), dtype=np.int64)
        level[rows] = quantile_bins(ease[rows], log.weight[rows], _LEVELS)
        overall = _difference(log, joint_codes(stratum, log.gold, level), condition, outcome)
        return cls(context, condition, outcome, towards, level, overall) if overall else None

    @classmethod
    def in_agreement(cls, context: Context, stratum: Ints, condition: Mask, rows: Mask) -> "Change | None":
        change = cls.of(context, stratum, condition, np.where(rows, context.agrees_with_evidence, np.nan))
        return change and replace(change, is_agreement=True)

    @cached_property
    def like_for_like(self) -> Estimate | None:
        """On the very pairs that were seen under both conditions, where no difficulty can be missed."""
        log, rows, pair = self.context.log, ~np.isnan(self.outcome), self.context.log.response_pair
        if self.is_randomised:
            return self.overall
        pair = pair if self.towards is None else joint_codes(pair, (self.towards > 0) == log.first_is_left)
        # Gold is meant to be equally easy throughout.
        same = _difference(log, np.where(log.gold, -1, pair), self.condition, self.outcome)
        if self.context.regime == "rlhf" or (same and same.se < abs(self.overall.value) / _TELLING):
            return same
        # Too few pairs were seen twice, so recurring items, and their prompts, stand in for them.
        if not log.has("prompt") or len(log) < _VOTES_PER_RECURRING_PROMPT * distinct(log.prompt):
            return self.overall
        usual = np.bincount(self.level[rows], self.outcome[rows]) / np.bincount(self.level[rows])
        return _difference(
            log, np.where(log.gold, -1, log.prompt), self.condition, self.outcome - usual[self.level] + 0.5
        )

    @property
    def is_borne_out(self) -> bool:
        same = self.like_for_like
        if same is None or not self.overall.value:
            return False
        share, alpha = _BORNE_OUT_IN_AGREEMENT if self.is_agreement else _BORNE_OUT
        return same.value / self.overall.value >= share and same.p_value() / 2 < alpha

    def verdict(self, rule: DecisionRule, *, only_a_fall: bool) -> Verdict:
        def of(change: Estimate) -> Verdict:
            if not only_a_fall:
                return rule.two_sided(change, 0)
            if change.value <= -rule.threshold and change.p_value() < rule.alpha:
                return "flag"
            return "clear" if change.value - rule.margin(change) > -rule.threshold else "inconclusive"

        verdict = of(self.overall)
        if verdict == "clear" and self.context.regime == "rlhf" and self.like_for_like:
            # Easier pairs can hide a change, just as harder ones can feign it.
            return "inconclusive" if of(self.like_for_like) == "flag" else verdict
        return "inconclusive" if verdict == "flag" and not self.is_borne_out else verdict

    def gauge(self, label: str, rule: DecisionRule, *, only_a_fall: bool) -> Gauge:
        metric, verdict = Metric.of(label, "points", self.overall), self.verdict(rule, only_a_fall=only_a_fall)
        if only_a_fall:
            gauge = gauges.at_least(metric, verdict, replace(rule, threshold=-rule.threshold))
        else:
            gauge = gauges.two_sided(metric, 0, verdict, rule)
        may_be_the_pairs = (
            verdict == "inconclusive" and self.is_in_doubt(rule) and (metric.value < 0 or not only_a_fall)
        )
        return replace(gauge, note="harder pairs could also explain it") if may_be_the_pairs else gauge

    def is_in_doubt(self, rule: DecisionRule) -> bool:
        size = self.overall
        return abs(size.value) >= rule.threshold and size.p_value() < rule.alpha and not self.is_borne_out

    @property
    def points(self) -> str:
        return f"{100 * abs(self.overall.value):.0f} points"


def _difference(log: VoteLog, stratum: Ints, condition: Mask, outcome: Floats) -> Estimate | None:
    rows = ~np.isnan(outcome)
    contrast = Contrast(joint_codes(stratum[rows]), condition[rows], outcome[rows], log.weight[rows])
    advantage = contrast.advantage(by_annotator_and_content(log).take(rows))
    return advantage.share.shifted(-0.5).scaled(2) if advantage else None
