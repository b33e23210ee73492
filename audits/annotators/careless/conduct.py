"""Telling side-clickers, spammers, contrarians and coin-flippers from annotators who merely differ.

Disagreeing with others is never enough. Each accusation needs evidence that an honest minority does not produce, and
that hard pairs do not explain.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from prefaudit.audits.annotators.careless.minorities import has_a_view
from prefaudit.audits.annotators.careless.side_habits import ONE_SIDED, side_clicking
from prefaudit.audits.annotators.careless.signal import PairVotes, Signal, signal
from prefaudit.audits.annotators.careless.vouching import Vouching
from prefaudit.audits.annotators.changes.search import PART_OF_ALPHA, Change, changes_in
from prefaudit.audits.core.context import Context
from prefaudit.stats.agreement import Repeats, answers, from_others
from prefaudit.stats.gold import GoldRecords, gold_results
from prefaudit.stats.multiplicity import FALSE_DISCOVERY_RATE, SUGGESTIVE, adjusted, any_effect, discoveries
from prefaudit.stats.records import Records, named
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.log import VoteLog

CARELESS = ("side-clicker", "spammer", "contrarian")
FAULTS = (*CARELESS, "uninformative")
_GOLD_STANDARD = 0.85
_SHORTFALL = 0.05
"""How far under the typical annotator one may fall without remark."""
_NEAR_CHANCE = 0.65
SURE = 0.01
_NO_SIGNAL, _LITTLE_SIGNAL, _HALF_SIGNAL = 0.1, 0.4, 0.5
"""Shares of the signal that others show on the same pairs."""
_WITHIN_CHANCE = 2.5
_NOMINAL_RATE = 0.2
"""The p-values assume that every honest person is as weak as is allowed, so far fewer discoveries are false."""


@dataclass(frozen=True)
class Conduct:
    """By annotator code."""

    kind: NDArray[np.str_]
    """One of `FAULTS`, or `changed`, `differs`, `attentive` or `unknown`."""
    uninformative: Mask
    """Whether or not they are also careless in some other way."""
    votes: Floats
    left: Records
    gold: Records
    agreeing: Records
    """Votes that go with the other annotators and the reward model."""
    ordinary: Records
    """The same, without gold."""
    consistent: Records
    signal: Signal
    vouching: Vouching
    changes: list[Change]


class Evidence:
    """By annotator code: all that does not depend on how strictly it is judged."""

    def __init__(self, context: Context) -> None:
        log, judged = context.log, ~np.isnan(context.agrees_with_evidence)
        self.log, self.changes = log, context.once(changes_in)
        self.left = Records.of(log, log.left_credit, log.decisive & log.shown)
        self.gold = GoldRecords.of(log, *gold_results(log))
        self.agreeing = Records.of(log, context.agrees_with_evidence, judged)
        self.sided_gold = GoldRecords.of(log, np.nan_to_num(context.agrees_with_evidence), judged & log.gold)
        self.ordinary = Records.of(log, context.agrees_with_evidence, judged & ~log.gold)
        repeats = Repeats.of(log, log.decisive & ~log.twin & log.knows_responses)
        self.consistent = Records.of(log, repeats.rate, repeats.compared > 0, once_a_pair=True)
        self.side_clicking = side_clicking(context, self.left)

        work, places = log.informative, log.places_of(log.informative)
        votes = PairVotes.of(work, log.annotator[places])
        self.signal = signal(work, votes, context.model_lead[places], len(self.left.tries))
        share = np.abs(self.signal.share)
        at_chance = share < np.clip(_WITHIN_CHANCE * self.signal.se, _NO_SIGNAL, _LITTLE_SIGNAL)
        self.has_no_signal = at_chance & (self.signal.falls_short < SUGGESTIVE)
        self.has_no_signal &= ~(np.fmin(self.gold.own.above(0.5), self.consistent.above(0.5)) < SURE)
        dissenters = (self.signal.share < _HALF_SIGNAL) & (self.signal.falls_short < 0.5)
        if self.has_no_signal.any():
            self.has_no_signal &= ~has_a_view(work, votes, self.has_no_signal, dissenters, context.reward_options)

        def have_a_view(suspects: Mask) -> Mask:
            is_steady = self.consistent.above(0.5) < SURE
            return is_steady | has_a_view(work, votes, suspects, dissenters | suspects, context.reward_options)

        self.vouching = Vouching.of(self.gold.own, self.ordinary, have_a_view, SURE)


def judge_conduct(evidence: Evidence, alpha: float) -> Conduct:
    """Once anyone is proven careless at `alpha`, the rest are named with false discoveries controlled."""
    tests = sum(map(np.any, (evidence.left.estimable, evidence.signal.testable, *[evidence.gold.own.estimable] * 2)))
    for_changes = PART_OF_ALPHA * alpha if evidence.changes else 0
    kind, uninformative = _classify(evidence, (alpha - for_changes) / max(1, int(tests)))
    if np.isin(kind, FAULTS).any():
        kind, uninformative = _classify(evidence, FALSE_DISCOVERY_RATE)
    changes = _beside(evidence.changes.decide(for_changes), np.isin(kind, FAULTS)) if evidence.changes else []
    # Their other work stands, however bad their record looks as a whole.
    changed = np.isin(np.arange(len(kind)), [each.stretch.annotator for each in changes if each.status == "changed"])
    kind, uninformative = np.where(changed, "changed", kind), uninformative & ~changed
    votes = np.bincount(evidence.log.annotator, evidence.log.weight).astype(float)
    records = (evidence.left, evidence.gold.own, evidence.agreeing, evidence.ordinary, evidence.consistent)
    return Conduct(kind, uninformative, votes, *records, evidence.signal, evidence.vouching, changes)


def _beside(changes: list[Change], careless: Mask) -> list[Change]:
    """For those who are `careless` as a whole, a poor start is a fault, and a doubt adds nothing."""
    return [
        replace(change, status="changed") if careless[change.stretch.annotator] else change
        for change in changes
        if change.status != "in doubt" or not careless[change.stretch.annotator]
    ]


def _classify(evidence: Evidence, alpha: float) -> tuple[NDArray[np.str_], Mask]:
    gold, agreeing, ordinary, sided = evidence.gold.own, evidence.agreeing, evidence.ordinary, evidence.sided_gold

    def found(p_values: Floats, among: Mask) -> Mask:
        return discoveries(np.where(among, p_values, np.nan), alpha)

    known = named(evidence.log)
    clicker = found(evidence.side_clicking, known)
    rest = known & ~clicker
    # If most annotators fail the same gold, the key is the likelier culprit.
    contrarian = found(sided.own.below(0.5), rest & (sided.own.typical - sided.extra_difficulty > _NEAR_CHANCE))
    rest &= ~contrarian

    fails_gold = found(evidence.gold.below(min(_GOLD_STANDARD, gold.typical - _SHORTFALL)), rest)
    fails_gold &= gold.rate <= _NEAR_CHANCE
    # A coin agrees with no one and disagrees with no one: neither the panel, nor others who fail the same gold.
    spammer = fails_gold & ~(np.fmin(agreeing.above(0.5), ordinary.below(0.5)) < SURE / 2)
    if spammer.any():
        spammer &= ~_agree_among_themselves(evidence.log, rest & (gold.rate <= ONE_SIDED))

    short = evidence.signal.falls_short
    # Clicking one side and saying nothing are separate signs of the same thing (Fisher's method).
    with_side = np.fmin(short, chdtrc(4, -2 * np.log(np.maximum(short * evidence.side_clicking, 1e-300))))
    # Those who fall short but have a view must not lower the bar for the rest.
    unexplained = np.where(known & ~np.isnan(short), np.where(evidence.has_no_signal, with_side, 1), np.nan)
    uninformative = (adjusted(unexplained) <= _NOMINAL_RATE) & (any_effect(unexplained) <= alpha)
    differs = discoveries(np.where(rest, short, np.nan), FALSE_DISCOVERY_RATE) | fails_gold
    one_sided = np.abs(evidence.left.rate - 0.5) > ONE_SIDED - 0.5
    attentive = (evidence.vouching.by_either < SURE) & ~one_sided
    may_be_guessing = evidence.has_no_signal | evidence.vouching.only_on_gold
    kinds = [clicker, spammer, contrarian, uninformative, differs & ~may_be_guessing, attentive]
    return np.select(kinds, [*FAULTS, "differs", "attentive"], "unknown"), uninformative


def _agree_among_themselves(log: VoteLog, suspects: Mask) -> Mask:
    inside = suspects[log.annotator]
    for_first, for_second = from_others(log, answers(log)[:, :2] * inside[:, None]).T
    agrees = (log.first_credit == (for_first > for_second)).astype(float)
    return Records.of(log, agrees, inside & log.decisive & (for_first != for_second)).above(0.5) < SURE
