"""Rushing, fatigue, drift over the campaign, and empty or pasted rationales."""

import math
from dataclasses import dataclass, replace

from prefaudit.audits.annotators.timing.check import Check, Remarks
from prefaudit.audits.annotators.timing.drift import Drift
from prefaudit.audits.annotators.timing.fatigue import Fatigue
from prefaudit.audits.annotators.timing.rationales import Rationales
from prefaudit.audits.annotators.timing.rushing import Rushing
from prefaudit.audits.annotators.timing.untested import Lack, lack_of
from prefaudit.audits.core.audit import SUBSETS, Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Chart, Finding, Gauge, IntervalChart, Row, Verdict, worst
from prefaudit.audits.core.remedies import if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.errors import NotMeasurable
from prefaudit.numerals import duration
from prefaudit.stats.metric import Metric
from prefaudit.text import listed
from prefaudit.votes.log import VoteLog

_TIMES = Need(
    ["seconds", "time", "rationale"],
    "The log has no durations, times or rationales.",
    "Add a column named seconds, with how long each vote took, and one named time, with when it was cast.",
)
_METHOD = (
    "A vote is rushed if it took under a third of the usual time; that is a fault only if such votes also go with "
    "the other annotators and the reward model less often. Fatigue compares the two halves of each sitting, and drift "
    "the two halves of the campaign or of each guideline's part of it, both within annotators. "
    "Votes are compared on pairs that the reward model finds equally hard, "
    "and a change must also show on the same pairs, prompts or gold. A rationale is pasted if one "
    "annotator gave it for three or more pairs; weak rationales are flagged from twice the threshold. "
    "No one is accused on time alone."
)


@dataclass(frozen=True)
class _Timing:
    log: VoteLog
    checks: dict[str, Check | None]
    """None for one that the log does not allow."""
    lacks: dict[str, Lack]
    """Why not."""
    tests: int
    sampling_note: str


@dataclass(frozen=True)
class _Decision:
    by_check: dict[str, Verdict]

    @property
    def verdict(self) -> Verdict:
        return worst(self.by_check.values())


def measure(context: Context) -> _Timing:
    log = context.log
    checks: dict[str, Check | None] = {
        "rushing": Rushing.of(context) if log.has("seconds") else None,
        "fatigue": Fatigue.of(context) if log.has("time") and log.has("annotator") else None,
        "drift": Drift.of(context) if log.has("time") else None,
    }
    note = context.sampling_note if any(checks.values()) else ""
    # A judge that words its reasons alike is not saving effort.
    if log.has("rationale") and not log.by_judge.all():
        checks["weak rationales"] = Rationales.of(log)
    elif not (log.has("seconds") or log.has("time")):
        raise NotMeasurable(
            "The log has no durations or times, and an LLM judge's reasons show no effort.", _TIMES.advice
        )
    lacks = {name: lack_of(name, context) for name, check in checks.items() if check is None}
    # Times allow one test of fatigue and four of drift.
    return _Timing(log, checks, lacks, log.has("seconds") + 5 * log.has("time"), note)


def decide(timing: _Timing, rule: DecisionRule) -> _Decision:
    rule = rule.shared_by(timing.tests)
    return _Decision({name: check.decide(rule) if check else "inconclusive" for name, check in timing.checks.items()})


def describe(timing: _Timing, decided: _Decision, rule: DecisionRule) -> Finding:
    remarks = {name: check.describe(rule.shared_by(timing.tests)) for name, check in timing.checks.items() if check}
    metrics = {key: metric for each in remarks.values() for key, metric in each.metrics.items()}
    faults = [remarks[name] for name, verdict in decided.by_check.items() if verdict == "flag"]
    summary = " ".join(each.fault for each in faults) or _without_a_fault(timing, decided, remarks)
    if "median_seconds" in metrics:
        summary += f" The median vote takes {duration(metrics['median_seconds'].value)}."
    changes = [(metric.label, metric) for metric in metrics.values() if metric.unit == "points"]
    charts: list[Chart] = [IntervalChart("Changes in how votes are cast", "Difference", changes, 0.0, rule.threshold)]
    if decided.by_check.get("weak rationales") == "flag":
        drawn = [(metric.label, metric) for metric in remarks["weak rationales"].metrics.values()]
        charts.insert(len(faults) > 1, IntervalChart("Weak rationales", "Share of votes", drawn))
    return Finding(
        decided.verdict,
        summary,
        _advice(timing, decided, remarks, rule),
        _METHOD + timing.sampling_note,
        metrics,
        {"fastest_annotators": _fastest(timing.log)},
        charts,
        {reason: rows for each in remarks.values() for reason, rows in each.votes.items()},
        examples={subject: votes for each in faults for subject, votes in each.examples().items()},
        gauge=_gauge(timing, decided, remarks),
    )


def _gauge(timing: _Timing, decided: _Decision, remarks: dict[str, Remarks]) -> Gauge | None:
    """Of the flag that the summary tells first, or else of the check that is nearest to one."""
    deciding = [each.gauge for name, each in remarks.items() if decided.by_check[name] == decided.verdict]
    if decided.verdict == "flag":
        return deciding[0]
    nearest = max(deciding or [each.gauge for each in remarks.values()], key=_reach, default=None)
    if nearest and not deciding:
        return replace(nearest, note=f"this is fine, but {listed(list(timing.lacks))} could not be tested")
    return nearest


def _reach(gauge: Gauge) -> float:
    """How far the figure has gone from 0 to a limit, at which this is 1."""
    return max((gauge.metric.value / limit for limit in (gauge.least, gauge.most) if limit), default=-math.inf)


def _without_a_fault(timing: _Timing, decided: _Decision, remarks: dict[str, Remarks]) -> str:
    openings = {"clear": "Ruled out:", "inconclusive": "Neither shown nor ruled out:"}
    doubts = [each.doubt for each in remarks.values() if each.doubt]
    told = [f"The cause may be harder pairs rather than less care, but {listed(doubts)}."] if doubts else []
    told += [
        f"{opening} {listed(names)}."
        for verdict, opening in openings.items()
        if (names := [name for name in remarks if decided.by_check[name] == verdict])
    ]
    for lack in dict.fromkeys(timing.lacks.values()):
        names = [name for name, own in timing.lacks.items() if own == lack]
        told.append(f"Not tested: {listed(names)}, since {lack.reason}.")
    return " ".join(told)


def _advice(timing: _Timing, decided: _Decision, remarks: dict[str, Remarks], rule: DecisionRule) -> str:
    """On the checks that the verdict is owed to: the flagged ones, or else all that are open."""
    if decided.verdict == "clear":
        return NOTHING_TO_CHANGE
    deciding = [each for name, each in remarks.items() if decided.by_check[name] == decided.verdict]
    if decided.verdict == "flag":
        advice = [each.advice for each in deciding]
    else:
        advice = [each.advice for each in sorted(deciding, key=lambda each: not each.doubt)]
        advice += [lack.advice for lack in timing.lacks.values()]
    now = " ".join(dict.fromkeys(each.now for each in advice if each.now)) or "Keep the votes, since no lapse is shown."
    with_more = "; ".join(dict.fromkeys(each.with_more_votes for each in advice if each.with_more_votes))
    return now + (if_collecting(rule, f"{with_more}.") if with_more else "")


def _fastest(log: VoteLog) -> list[Row]:
    if not (log.has("seconds") and log.has("annotator")):
        return []
    times = (
        log.column("seconds").groupby(log.annotator).agg(["median", "count"]).query("count >= 5").nsmallest(5, "median")
    )
    return [
        Row(
            name,
            {
                "median_seconds": Metric("Median time", "number", median, quantity="second"),
                "votes": Metric("Votes", "count", count),
            },
        )
        for name, (median, count) in zip(log.annotator_names(times.index.to_numpy()), times.to_numpy(), strict=True)
    ]


AUDIT = Audit(
    id="timing",
    title="Effort over time",
    threshold=0.05,
    needs=[_TIMES],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    leeway=0.05,
    headline=["median_seconds", "rushed_share"],
    makes_a_test=lambda context: context.log.has("seconds") or context.log.has("time"),
)
