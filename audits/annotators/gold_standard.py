"""Accuracy on gold, measured and held to the standard: for everyone together, for each annotator and on each day."""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.annotators.changes.on_gold import falls_on_gold
from prefaudit.audits.annotators.changes.search import PART_OF_ALPHA, Change, Changes, changes_in
from prefaudit.audits.annotators.lacks import ADD_GOLD
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.errors import NotMeasurable
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.gold import GoldRecords, gold_results
from prefaudit.stats.multiplicity import discoveries
from prefaudit.stats.rates import rate
from prefaudit.stats.records import Records, named
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.log import VoteLog

_MOST_LISTED = 200


@dataclass(frozen=True)
class Gold:
    log: VoteLog
    right: Floats
    answered: Mask
    accuracy: Estimate
    records: GoldRecords | None
    """None where the log does not say who voted."""
    abstainers: Ints
    """The annotators who tie on significantly more than half their gold."""
    changes: Changes | None


@dataclass(frozen=True)
class Annotator:
    code: int
    verdict: Verdict
    had_harder_gold: bool


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    overall: Verdict
    """On the accuracy of everyone together."""
    annotators: list[Annotator]
    """Those who fail, then the rest from the lowest up."""
    unproven: list[int]
    """Those who keep the whole from being clear."""
    changes: list[Change]
    """The stretches in which someone's gold fell below the standard."""

    def falls(self, *, proven: bool) -> list[Change]:
        return [change for change in self.changes if (change.status == "changed") == proven]


def measure(context: Context) -> Gold:
    log = context.log
    right, answered = gold_results(log)
    if not answered.any():
        raise NotMeasurable("Every vote on gold is a tie.", ADD_GOLD, takes_labelling=True)
    records = GoldRecords.of(log, right, answered) if log.has("annotator") else None
    ties = Records.of(log, (~answered).astype(float), log.gold)
    overall = rate(log, np.where(answered, right, np.nan))
    abstainers = np.flatnonzero(ties.above(0.5) < 0.05)
    return Gold(log, right, answered, overall, records, abstainers, context.once(changes_in))


def decide(gold: Gold, rule: DecisionRule) -> Decision:
    changes = []
    if gold.changes:
        changes = falls_on_gold(gold.changes, rule.threshold, PART_OF_ALPHA * rule.alpha)
        rule = replace(rule, alpha=(1 - PART_OF_ALPHA) * rule.alpha)
    overall = rule.shared_by(2).at_least(gold.accuracy)
    annotators = _decide_on_each(gold.log, gold.records, rule) if gold.records else []
    is_failed = any(each.verdict == "flag" for each in annotators) or any(each.status == "changed" for each in changes)
    if overall == "flag" or is_failed:
        return Decision("flag", overall, annotators, [], changes)
    # Among many people, some always have too few answers to be proven.
    are_many = gold.log.is_sample or rule.of_part
    doubtful = [each.code for each in annotators if (each.had_harder_gold if are_many else each.verdict != "clear")]
    unproven = doubtful if overall == "clear" else []
    verdict = "inconclusive" if unproven or len(gold.abstainers) or changes else overall
    return Decision(verdict, overall, annotators, unproven, changes)


def _decide_on_each(log: VoteLog, gold: GoldRecords, rule: DecisionRule) -> list[Annotator]:
    known, records = named(log), gold.own
    failing = discoveries(np.where(known, gold.below(rule.threshold), np.nan), rule.alpha / 2)
    excused = discoveries(np.where(known, records.below(rule.threshold), np.nan), rule.alpha / 2)
    excused &= ~failing & (gold.extra_difficulty > 0)
    passing = records.above(rule.threshold) < rule.clear_alpha / 2
    codes = np.flatnonzero(records.estimable & known)
    codes = codes[np.lexsort((records.rate[codes], ~failing[codes]))][: _MOST_LISTED + failing.sum()]
    return [
        Annotator(code, "flag" if failing[code] else "clear" if passing[code] else "inconclusive", excused[code])
        for code in codes.tolist()
    ]
