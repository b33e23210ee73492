"""Do annotators get the known answers right?"""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.annotators.changes import wording
from prefaudit.audits.annotators.changes.on_gold import falls_on_gold
from prefaudit.audits.annotators.changes.search import PART_OF_ALPHA, Change, Changes, changes_in, votes_in
from prefaudit.audits.core.audit import SUBSETS, Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, IntervalChart, Row, Verdict
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, more_data_about_level
from prefaudit.errors import NotMeasurable
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.gold import GoldRecords, gold_results
from prefaudit.stats.metric import Metric
from prefaudit.stats.multiplicity import discoveries
from prefaudit.stats.rates import rate
from prefaudit.stats.records import Records, named
from prefaudit.text import counted, listed, short_name
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.log import VoteLog

_MOST_LISTED = 200
_HARDER = "had harder gold than the rest"
_GOLD = Need(
    ["gold"],
    "The log has no gold.",
    "Give each annotator 20 or more pairs whose answer no one would dispute, noted in a column named gold.",
)
_METHOD = (
    "A tie on gold that names a side counts as no answer. Each annotator with five or more gold answers gets an exact "
    "test against the threshold, lowered by as much as other people find their gold harder, with false discoveries "
    "controlled. Gold on which tastes differ fails honest people."
)
_ADVICE = (
    "First read the gold pairs that are most often missed: a wrong or taste-dependent key fails honest annotators. "
    "If the key holds, retrain or replace those who fail, and relabel their work. "
    "For someone who changed, that is only their work on the days given."
)


@dataclass(frozen=True)
class _Gold:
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
class _Annotator:
    code: int
    verdict: Verdict
    had_harder_gold: bool


@dataclass(frozen=True)
class _Decision:
    verdict: Verdict
    overall: Verdict
    """On the accuracy of everyone together."""
    annotators: list[_Annotator]
    """Those who fail, then the rest from the lowest up."""
    unproven: list[int]
    """Those who keep the whole from being clear."""
    changes: list[Change]
    """The stretches in which someone's gold fell below the standard."""

    def falls(self, *, proven: bool) -> list[Change]:
        return [change for change in self.changes if (change.status == "changed") == proven]


def measure(context: Context) -> _Gold:
    log = context.log
    right, answered = gold_results(log)
    if not answered.any():
        raise NotMeasurable("Every vote on gold is a tie.", _GOLD.advice)
    records = GoldRecords.of(log, right, answered) if log.has("annotator") else None
    ties = Records.of(log, (~answered).astype(float), log.gold)
    overall = rate(log, np.where(answered, right, np.nan))
    abstainers = np.flatnonzero(ties.above(0.5) < 0.05)
    return _Gold(log, right, answered, overall, records, abstainers, context.once(changes_in))


def decide(gold: _Gold, rule: DecisionRule) -> _Decision:
    changes = []
    if gold.changes:
        changes = falls_on_gold(gold.changes, rule.threshold, PART_OF_ALPHA * rule.alpha)
        rule = replace(rule, alpha=(1 - PART_OF_ALPHA) * rule.alpha)
    overall = rule.shared_by(2).at_least(gold.accuracy)
    annotators = _decide_on_each(gold.log, gold.records, rule) if gold.records else []
    is_failed = any(each.verdict == "flag" for each in annotators) or any(each.status == "changed" for each in changes)
    if overall == "flag" or is_failed:
        return _Decision("flag", overall, annotators, [], changes)
    # Among many people, some always have too few answers to be proven.
    are_many = gold.log.is_sample or rule.of_part
    doubtful = [each.code for each in annotators if (each.had_harder_gold if are_many else each.verdict != "clear")]
    unproven = doubtful if overall == "clear" else []
    verdict = "inconclusive" if unproven or len(gold.abstainers) or changes else overall
    return _Decision(verdict, overall, annotators, unproven, changes)


def _decide_on_each(log: VoteLog, gold: GoldRecords, rule: DecisionRule) -> list[_Annotator]:
    known, records = named(log), gold.own
    failing = discoveries(np.where(known, gold.below(rule.threshold), np.nan), rule.alpha / 2)
    excused = discoveries(np.where(known, records.below(rule.threshold), np.nan), rule.alpha / 2)
    excused &= ~failing & (gold.extra_difficulty > 0)
    passing = records.above(rule.threshold) < rule.clear_alpha / 2
    codes = np.flatnonzero(records.estimable & known)
    codes = codes[np.lexsort((records.rate[codes], ~failing[codes]))][: _MOST_LISTED + failing.sum()]
    return [
        _Annotator(code, "flag" if failing[code] else "clear" if passing[code] else "inconclusive", excused[code])
        for code in codes.tolist()
    ]


def describe(gold: _Gold, decided: _Decision, rule: DecisionRule) -> Finding:
    log, answered = gold.log, gold.answered
    metrics = {
        "accuracy": Metric.of("Gold answered correctly", "share", gold.accuracy),
        "votes": Metric("Gold answers", "count", log.count(answered)),
        "abstentions": Metric("Ties on gold, not counted", "count", log.count(log.gold & ~answered)),
    }
    rows = _rows(gold, gold.records.own, decided) if gold.records else []
    summary = f"{metrics['accuracy']} of gold answers are right, against a standard of {rule.threshold:.0%}."
    fell, may_have_fallen = decided.falls(proven=True), decided.falls(proven=False)
    changed = [change.stretch.annotator for change in fell]
    failing = [each.code for each in decided.annotators if each.verdict == "flag" and each.code not in changed]
    if failing and log.panel_size > 1:
        summary += f" It is missed by {counted(len(failing), 'annotator')}: {_names(log, np.array(failing))}."
    if gold.changes and fell:
        summary += f" After a change, it is missed by {wording.told(gold.changes, fell)}."
    if gold.changes and may_have_fallen:
        summary += f" It is not shown to be met on every day by {wording.told(gold.changes, may_have_fallen)}."
    if decided.unproven:
        summary += f" It is not shown to be met by {_names(log, np.array(decided.unproven))}."
    if len(gold.abstainers):
        summary += f" Most gold was answered with a tie by {_names(log, gold.abstainers)}, whose accuracy is not known."
    elif metrics["abstentions"].value:
        summary += f" Ties on gold are not counted: {metrics['abstentions'].shown}."
    after = votes_in(log, fell, "changed")
    usual_work = np.isin(log.annotator, changed) & ~after
    drawn = [("everyone", metrics["accuracy"]), *((row.name, row.metrics["accuracy"]) for row in rows[:15])]
    return Finding(
        decided.verdict,
        summary,
        _advice(gold, decided, rule),
        f"{_METHOD}{wording.METHOD if gold.changes else ''} {by_annotator_and_content(log).describe()}",
        metrics,
        {"annotators": rows, "gold_most_often_missed": _most_missed(log.select(answered), gold.right[answered])},
        [IntervalChart("Gold accuracy, lowest first", "Right answers", drawn, rule.threshold)],
        {
            "wrong on gold": log.numbering[answered & (gold.right == 0) & ~usual_work],
            "after a change": log.numbering[after],
        },
    )


def _advice(gold: _Gold, decided: _Decision, rule: DecisionRule) -> str:
    if decided.verdict != "inconclusive":
        return _ADVICE if decided.verdict == "flag" else NOTHING_TO_CHANGE
    if decided.overall == "inconclusive":
        return more_data_about_level(gold.accuracy, rule)
    return (
        "Add more gold pairs."
        if decided.unproven or decided.changes
        else "Check that the gold pairs have an obvious answer, then ask why."
    )


def _names(log: VoteLog, codes: Ints) -> str:
    return listed([short_name(name) for name in log.annotator_names(codes)])


def _rows(gold: _Gold, records: Records, decided: _Decision) -> list[Row]:
    """Those who fail come first."""

    def record(code: int) -> dict[str, Metric]:
        answers = Metric("Gold answers", "count", records.tries[code])
        return {"accuracy": records.metric(code, "Gold accuracy"), "votes": answers}

    names = gold.log.annotator_names(np.array([each.code for each in decided.annotators], dtype=np.int64))
    rows = {
        each.code: Row(name, record(each.code), each.verdict, _HARDER if each.had_harder_gold else "")
        for name, each in zip(names, decided.annotators, strict=True)
    }
    for proven in (False, True):
        changed = wording.rows(gold.changes, decided.falls(proven=proven)) if gold.changes else {}
        for code, row in changed.items():
            if proven or code not in rows or rows[code].verdict != "flag":
                on_gold = {key: metric for key, metric in row.metrics.items() if key.startswith("gold")}
                rows[code] = replace(row, metrics=record(code) | on_gold)
    return sorted(rows.values(), key=lambda row: row.verdict != "flag")


def _most_missed(log: VoteLog, right: Floats) -> list[Row]:
    pair = log.response_pair
    answers, misses = np.bincount(pair, log.weight), np.bincount(pair, log.weight * (1 - right))
    # Two imagined right answers keep a pair that was missed once from heading the list.
    worst = np.argsort(-misses / (answers + 2), kind="stable")[: min(10, np.count_nonzero(misses))]
    return [
        Row(
            f"the pair in vote {log.numbering[row] + 1}",
            {
                "missed": Metric("Missed", "share", misses[code] / answers[code]),
                "votes": Metric("Answers", "count", answers[code]),
            },
        )
        for code, row in zip(worst, first_rows(pair)[worst], strict=True)
    ]


AUDIT = Audit(
    id="controls",
    title="Gold accuracy",
    threshold=0.8,
    needs=[_GOLD],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=[*SUBSETS, "judges", "groups", "weeks"],
    leeway=-0.1,
    headline=["accuracy"],
)
