"""A change in words and figures."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from prefaudit.audits.annotators.changes.search import Change, Changes, votes_in
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Row
from prefaudit.audits.core.remedies import if_collecting
from prefaudit.stats.gold import gold_results
from prefaudit.stats.metric import Metric
from prefaudit.stats.records import Records
from prefaudit.text import listed, short_name

METHOD = (
    " Each person's stretches of days are also set against their own usual work, allowing for good and bad days. A "
    "change must last two days, and must not show in other people's votes on the same pairs."
)
_CHANGED = (
    "Leave out the votes of those who changed on the days given, and keep their other work.",
    "ask them what happened, and relabel those pairs",
)
_IN_DOUBT = (
    "Read the votes of those in doubt on the days given.",
    "give them gold, and pairs that two other people also see, and audit again in a day or two",
)
_IMPROVED = ("Leave out the votes that these annotators cast before they improved.", "relabel those pairs")
"""What to do with the votes at hand, and what to do with more."""
_FALLS = {
    "chance": "near chance",
    "left": "mostly left",
    "right": "mostly right",
    "ties": "mostly ties",
    "partial": "less careful",
    "gold": "worse on gold",
    "ordinary": "out of step with the rest",
}
_MOST_NAMED = 5


def with_changes(finding: Finding, changes: Changes, found: list[Change], rule: DecisionRule) -> Finding:
    """Adds them to the finding of `annotators`."""

    def advised(now: str, with_more: str) -> str:
        return now + if_collecting(rule, f"{with_more}.")

    changed, others = ([each for each in found if (each.status == "changed") == is_so] for is_so in (True, False))
    flagged, log = rows(changes, changed), changes.days.log
    summary, advice = finding.summary, finding.advice
    if changed:
        summary += f" Changed: {told(changes, changed)}."
        has_careless = finding.tables["careless"] or finding.tables["uninformative"]
        advice = f"{advice} {_CHANGED[0]}" if has_careless else advised(*_CHANGED)
    if others:
        summary += f" Not accused, but not cleared for those days: {told(changes, others)}."
    if finding.verdict == "inconclusive" and others and not changed:
        advice = advised(*(_IN_DOUBT if any(each.status == "in doubt" for each in others) else _IMPROVED))
    watched = [row for code, row in rows(changes, others).items() if code not in flagged]
    return replace(
        finding,
        summary=summary,
        advice=advice,
        method=finding.method + METHOD,
        metrics=finding.metrics | {"changed": Metric("Annotators who changed", "count", len(flagged))},
        tables=finding.tables | {"changed": list(flagged.values()), "may_have_changed": watched},
        votes=finding.votes | {"before an annotator improved": log.numbering[votes_in(log, found, "improved")]},
    )


def note(changes: Changes, change: Change) -> str:
    """Such as "near chance from 2025-01-17"."""
    time = changes.days.time[change.stretch.rows]
    first, last = (date(1970, 1, 1) + timedelta(int(np.floor(day))) for day in (time.min(), time.max()))
    when = f"from {first}" if change.stretch.is_ongoing else f"from {first} to {last}"
    since = "" if change.stretch.is_ongoing else ", then better"
    return f"{'perhaps ' if change.status == 'in doubt' else ''}{_FALLS[change.stretch.fall]} {when}{since}"


def told(changes: Changes, found: list[Change]) -> str:
    """Names with their notes, for a summary."""
    names = changes.days.log.annotator_names(np.array([each.stretch.annotator for each in found]))
    each = [f"{short_name(name)} ({note(changes, change)})" for name, change in zip(names, found, strict=True)]
    return listed(each, most=_MOST_NAMED)


def _by_annotator(found: list[Change]) -> dict[int, list[Change]]:
    each: dict[int, list[Change]] = {}
    for change in found:
        each.setdefault(change.stretch.annotator, []).append(change)
    return {code: sorted(own, key=lambda change: change.stretch.start) for code, own in each.items()}


def rows(changes: Changes, found: list[Change]) -> dict[int, Row]:
    """By annotator code: their usual work beside their work in these stretches."""
    if not found:
        return {}
    log, margin, people = changes.days.log, changes.forecasts.margin, _by_annotator(found)
    right, answered = gold_results(log)
    measures = {
        "gold_accuracy": ("Gold accuracy", right, answered),
        "agreement": ("Goes with the rest", (margin > 0).astype(float), (margin != 0) & ~log.gold),
        "left_share": ("Picks left", log.left_credit, log.decisive & log.shown),
    }
    periods = {
        ("before", "usually"): np.isin(np.arange(len(log)), np.concatenate([each.usual for each in found])),
        ("after", "then"): np.isin(np.arange(len(log)), np.concatenate([each.stretch.rows for each in found])),
    }
    records = {
        f"{key}_{period}": (f"{label}, {word}", Records.of(log, values, counts & within))
        for key, (label, values, counts) in measures.items()
        for (period, word), within in periods.items()
    }
    votes = np.bincount(log.annotator, log.weight * periods["after", "then"])
    return {
        code: Row(
            name,
            {"votes_after": Metric("Votes concerned", "count", votes[code])}
            | {key: each.metric(code, label) for key, (label, each) in records.items() if each.tries[code]},
            "flag" if own[0].status == "changed" else "inconclusive",
            "; ".join(note(changes, change) for change in own),
        )
        for (code, own), name in zip(people.items(), log.annotator_names(np.array(list(people))), strict=True)
    }
