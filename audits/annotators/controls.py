"""Do annotators get the known answers right?"""

from dataclasses import replace
from functools import partial

import numpy as np

from prefaudit.audits.annotators.changes import wording
from prefaudit.audits.annotators.changes.search import votes_in
from prefaudit.audits.annotators.dissent import filled, gold_says
from prefaudit.audits.annotators.gold_standard import Decision, Gold, decide, measure
from prefaudit.audits.annotators.lacks import ADD_GOLD
from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import SUBSETS, Audit, Need
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Gauge, IntervalChart, Row
from prefaudit.audits.core.remedies import if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, more_data_about_level
from prefaudit.numerals import percent
from prefaudit.stats.metric import Metric
from prefaudit.stats.records import Records
from prefaudit.text import counted, listed, short_name
from prefaudit.votes.arrays import Floats, Ints, first_rows
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.examples import typical_examples
from prefaudit.votes.log import VoteLog

_HARDER = "had harder gold than the rest"
_METHOD = (
    "A tie on gold that names a side counts as no answer. Each annotator with five or more gold answers gets an exact "
    "test against the threshold, lowered by as much as other people find their gold harder, with false discoveries "
    "controlled. Gold on which tastes differ fails honest people."
)


def describe(gold: Gold, decided: Decision, rule: DecisionRule) -> Finding:
    log, answered = gold.log, gold.answered
    metrics = {
        "accuracy": Metric.of("Gold answered correctly", "share", gold.accuracy),
        "votes": Metric("Gold answers", "count", log.count(answered)),
        "abstentions": Metric("Ties on gold, not counted", "count", log.count(log.gold & ~answered)),
    }
    rows = _rows(gold, gold.records.own, decided) if gold.records else []
    standard = f"the standard of {percent(rule.threshold, 0)}"
    summary = f"{metrics['accuracy']} of answers on gold pairs are right, against {standard}."
    fell, may_have_fallen = decided.falls(proven=True), decided.falls(proven=False)
    changed = [change.stretch.annotator for change in fell]
    failing = [each.code for each in decided.annotators if each.verdict == "flag" and each.code not in changed]
    missed = []
    if failing and log.panel_size > 1:
        who = f"{counted(len(failing), 'annotator')}: {_names(log, np.array(failing))}"
        missed.append(f"Accuracy on gold pairs is below {standard} for {who}.")
    if gold.changes and fell:
        missed.append(f"Accuracy on gold pairs fell below {standard} for {wording.told(gold.changes, fell)}.")
    if missed:
        overall = f"Overall, {metrics['accuracy']} of answers on gold pairs are right."
        summary = " ".join([summary, *missed] if decided.overall == "flag" else [*missed, overall])
    if gold.changes and may_have_fallen:
        summary += (
            f" The standard is not shown to be met on every day by {wording.told(gold.changes, may_have_fallen)}."
        )
    if decided.unproven:
        summary += f" The standard is not shown to be met by {_names(log, np.array(decided.unproven))}."
    if len(gold.abstainers):
        summary += f" Most gold was answered with a tie by {_names(log, gold.abstainers)}, whose accuracy is not known."
    elif metrics["abstentions"].value:
        summary += f" Ties on gold are not counted: {metrics['abstentions'].shown}."
    after = votes_in(log, fell, "changed")
    usual_work = np.isin(log.annotator, changed) & ~after
    wrong, examples = answered & (gold.right == 0), {}
    if decided.verdict == "flag":
        theirs = wrong if decided.overall == "flag" else wrong & (np.isin(log.annotator, failing) | after)
        examples["wrong answers on gold"] = typical_examples(log, theirs, note=partial(gold_says, log))
    drawn = [("everyone", metrics["accuracy"]), *((row.name, row.metrics["accuracy"]) for row in rows[:15])]
    return Finding(
        decided.verdict,
        summary,
        _advice(gold, decided, rule),
        f"{_METHOD}{wording.METHOD if gold.changes else ''} {by_annotator_and_content(log).describe()}",
        metrics,
        {"annotators": rows, "gold_most_often_missed": _most_missed(log.select(answered), gold.right[answered])},
        [IntervalChart("Gold accuracy, lowest first", "Right answers", drawn, rule.threshold)],
        {"wrong on gold": log.numbering[wrong & ~usual_work], "after a change": log.numbering[after]},
        examples=filled(examples),
        gauge=_gauge(gold, decided, rows, rule),
    )


def _gauge(gold: Gold, decided: Decision, rows: list[Row], rule: DecisionRule) -> Gauge:
    metric = Metric.of("Right answers on gold", "share", gold.accuracy)
    if decided.verdict == "flag" and decided.overall != "flag":
        # Someone who changed is flagged for those days, whatever their record as a whole.
        records = (
            row.metrics.get("gold_accuracy_after", row.metrics["accuracy"]) for row in rows if row.verdict == "flag"
        )
        metric = min(records, key=lambda each: each.value).labelled("Right on gold, weakest annotator")
    doubts = {
        "fine overall, but not yet shown for each annotator": decided.unproven,
        "fine overall, but someone may have slipped on some days": decided.changes,
        "someone answers most gold with a tie, so is untested": len(gold.abstainers),
    }
    return gauges.at_least(metric, decided.verdict, rule, next((doubt for doubt, holds in doubts.items() if holds), ""))


def _advice(gold: Gold, decided: Decision, rule: DecisionRule) -> str:
    if decided.verdict == "clear":
        return NOTHING_TO_CHANGE
    if decided.verdict == "flag":
        only_then = " For someone who changed, that is only their work on the days given." if decided.changes else ""
        more = if_collecting(rule, "retrain or replace them, and relabel their pairs.")
        return (
            "Read the gold pairs that are most often missed, since a disputable answer fails honest annotators. "
            f"If the answers hold, set aside the work of those who fail.{only_then} "
            f"An export does so only for those whom the audit of careless annotators names.{more}"
        )
    if decided.overall == "inconclusive":
        return more_data_about_level(gold.accuracy, rule)
    if decided.unproven or decided.changes:
        more = if_collecting(rule, "give them more gold pairs.")
        return f"Read the wrong answers on gold of those in doubt.{more}"
    return "Check that the gold pairs have an obvious answer, then ask why they were answered with a tie."


def _names(log: VoteLog, codes: Ints) -> str:
    return listed([short_name(name) for name in log.annotator_names(codes)])


def _rows(gold: Gold, records: Records, decided: Decision) -> list[Row]:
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
    needs=[Need(["gold"], "The log has no gold.", ADD_GOLD, takes_labelling=True)],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=[*SUBSETS, "judges", "groups", "weeks"],
    leeway=-0.1,
    headline=["accuracy"],
)
