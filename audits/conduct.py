"""Telling side-clickers, spammers and contrarians from annotators who merely differ.

Disagreeing with others is never enough. Each accusation needs evidence that an honest minority does not produce.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prefaudit.audits.context import Context
from prefaudit.audits.records import Records, gold_results, named
from prefaudit.models.multiplicity import FALSE_DISCOVERY_RATE, discoveries
from prefaudit.models.peers import answers, from_others, repeated_votes
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.log import VoteLog

FAULTS = ("side-clicker", "spammer", "contrarian")
_ONE_SIDED = 0.75
"""Honest side habits stay well short of this share."""
_BALANCED_PANEL = 0.65
_GOLD_STANDARD = 0.85
_SHORTFALL = 0.05
"""How far under the typical annotator one may fall without remark."""
_NEAR_CHANCE = 0.65
_SURE = 0.01


@dataclass(frozen=True)
class Conduct:
    """By annotator code."""

    kind: NDArray[np.str_]
    """One of `FAULTS`, or `differs`, `attentive` or `unknown`."""
    left: Records
    gold: Records
    along: Records
    """Votes that go with the other annotators and the reward model."""
    consistent: Records


def judge_conduct(context: Context, alpha: float) -> Conduct:
    """Once anyone is proven careless at `alpha`, the rest are named with false discoveries controlled."""
    evidence = _Evidence(context)
    kind = _classify(evidence, alpha / 4)
    if np.isin(kind, FAULTS).any():
        kind = _classify(evidence, FALSE_DISCOVERY_RATE)
    return Conduct(kind, evidence.left, evidence.gold, evidence.along, evidence.consistent)


class _Evidence:
    """By annotator code: all that does not depend on how strictly it is judged."""

    def __init__(self, context: Context) -> None:
        log, judged = context.log, ~np.isnan(context.goes_along)
        self.log = log
        self.left = Records.of(log, log.left_credit, log.decisive & ~log.equals("display_order", "unknown"))
        self.gold = Records.of(log, *gold_results(log))
        self.along = Records.of(log, context.goes_along, judged)
        self.sided_gold = Records.of(log, context.goes_along, judged & log.gold)
        self.ordinary = Records.of(log, context.goes_along, judged & ~log.gold)
        self.consistent = _consistency(log)
        self.side_clicking = _side_clicking(context, self.left)


def _classify(evidence: _Evidence, alpha: float) -> NDArray[np.str_]:
    gold, along, ordinary, consistent = evidence.gold, evidence.along, evidence.ordinary, evidence.consistent

    def found(p_values: Floats, among: Mask) -> Mask:
        return discoveries(np.where(among, p_values, np.nan), alpha)

    known = named(evidence.log)
    clicker = found(evidence.side_clicking, known)
    rest = known & ~clicker
    # If most annotators fail the gold, the key is the likelier culprit.
    contrarian = found(evidence.sided_gold.below(0.5), rest & (evidence.sided_gold.typical > 0.5))
    rest &= ~contrarian

    fails_gold = found(gold.below(min(_GOLD_STANDARD, gold.typical - _SHORTFALL)), rest) & (gold.rate <= _NEAR_CHANCE)
    erratic = found(consistent.below(consistent.typical - _SHORTFALL), rest) & (consistent.rate <= _NEAR_CHANCE)
    erratic &= ~(gold.above(0.5) < _SURE)
    # A coin agrees with no one and disagrees with no one: neither the panel, nor others who fail the same gold.
    spammer = (fails_gold | erratic) & ~(np.fmin(along.above(0.5), ordinary.below(0.5)) < _SURE / 2)
    if spammer.any():
        spammer &= ~_agree_among_themselves(evidence.log, rest & (gold.rate <= _ONE_SIDED))

    differs = discoveries(np.where(rest, ordinary.below(max(0.0, ordinary.typical - _SHORTFALL)), np.nan), 0.05)
    one_sided = np.abs(evidence.left.rate - 0.5) > _ONE_SIDED - 0.5
    attentive = (np.fmin(along.above(0.5), gold.above(0.5)) < _SURE) & ~one_sided
    kinds = [clicker, contrarian, spammer, (differs | fails_gold) & ~spammer, attentive]
    return np.select(kinds, ["side-clicker", "contrarian", "spammer", "differs", "attentive"], "unknown")


def _side_clicking(context: Context, left: Records) -> Floats:
    """The p-value of picking one side far more than a habit would, unless placement explains it."""
    log = context.log
    rest_share = (left.hits.sum() - left.hits + 1) / (left.tries.sum() - left.tries + 2)
    randomised = log.equals("display_order", "randomised").all()
    p_values = []
    for side, records, rest in ((1, left, rest_share), (-1, left.misses, 1 - rest_share)):
        against = Records.of(log, 1 - context.goes_along, (context.expected_side == -side) & log.decisive)
        along = Records.of(log, context.goes_along, (context.expected_side == side) & log.decisive)
        # Someone with a view, even a contrary one, picks this side on only one of these two kinds of pair.
        regardless = against.estimable & along.estimable & (against.rate > 0.5) & (along.rate > 0.5)
        no_evidence = ~against.estimable & ~along.estimable
        panel_is_balanced = (np.fmin(rest, records.typical) <= _BALANCED_PANEL) & (log.panel_size > 1)
        unexplained = randomised | (panel_is_balanced & (regardless | no_evidence))
        p_values.append(np.where(unexplained | ~records.estimable, records.above(_ONE_SIDED), 1.0))
    return np.minimum(1, 2 * np.minimum(*p_values))


def _consistency(log: VoteLog) -> Records:
    earlier, later = repeated_votes(log)
    same, counts = np.zeros(len(log)), np.zeros(len(log), dtype=bool)
    same[later] = log.first_credit[earlier] == log.first_credit[later]
    counts[later] = log.decisive[earlier] & log.decisive[later] & log.knows_responses
    return Records.of(log, same, counts & ~log.identical & ~log.twin)


def _agree_among_themselves(log: VoteLog, suspects: Mask) -> Mask:
    inside = suspects[log.annotator]
    for_first, for_second = from_others(log, answers(log)[:, :2] * inside[:, None]).T
    agrees = (log.first_credit == (for_first > for_second)).astype(float)
    return Records.of(log, agrees, inside & log.decisive & (for_first != for_second)).above(0.5) < _SURE
