"""Verdicts on a campaign that has been audited before.

Each look is another chance of a false verdict, so a new flag or clear takes more evidence than in a single audit.
A verdict that was already given is no new claim, and stands for as long as a single audit would give it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from prefaudit.audits.core.finding import Finding, Verdict
from prefaudit.text import listed, short_names

Named = frozenset[tuple[str, str]]
"""The rows that a finding flags, each as its table and its name."""

_RECUT = "weeks"
"""The periods are cut afresh as the log grows, so their names cannot be matched."""


def flagged_rows(rows: Iterable[tuple[str, str, Verdict | None]]) -> Named:
    return frozenset((table, name) for table, name, verdict in rows if verdict == "flag" and table != _RECUT)


@dataclass(frozen=True)
class Standing:
    """What one look concluded in one audit."""

    verdict: Verdict = "not_measurable"
    named: Named = frozenset()

    @classmethod
    def of(cls, finding: Finding) -> "Standing":
        rows = ((table, row.name, row.verdict) for table, rows in finding.tables.items() for row in rows)
        return cls(finding.verdict, flagged_rows(rows))


@dataclass(frozen=True)
class LaterLook:
    growth: float
    """The votes seen so far, as a multiple of those at the first look."""
    earlier: Mapping[tuple[str, str], Standing] = field(default_factory=dict)
    """By audit and criterion: the last look's conclusions, where the threshold was the same."""


def at_later_look(single: Finding, examine_strictly: Callable[[], Finding], earlier: Standing) -> Finding:
    """`single` is what an audit made only once would find."""
    verdict, named = single.verdict, Standing.of(single).named
    if verdict == "not_measurable" or (verdict == earlier.verdict != "inconclusive" and named <= earlier.named):
        return single
    strict = examine_strictly()
    if strict.verdict == verdict:
        return single if verdict == "flag" and named <= earlier.named | Standing.of(strict).named else strict
    if verdict == "inconclusive" or (verdict == earlier.verdict and (named & earlier.named or not earlier.named)):
        return single
    # Where a flag is all that stands in the way of a clear, a stricter test would clear what a single one flags.
    held = strict if strict.verdict == "inconclusive" else _without_accusations(single)
    whom = listed(short_names(sorted({name for _, name in named}))) or "this"
    reason = f"A single audit would {verdict} {whom}, but after repeated looks that takes more evidence."
    gauge = held.gauge and replace(
        held.gauge, note=f"a single audit would {verdict} this, but repeated ones take more evidence"
    )
    return replace(held, summary=f"{held.summary} {reason}", awaiting=verdict, gauge=gauge)


def _without_accusations(finding: Finding) -> Finding:
    tables = {
        name: [replace(row, verdict="inconclusive") if row.verdict == "flag" else row for row in rows]
        for name, rows in finding.tables.items()
    }
    advice = "Audit again when more votes are in."
    return replace(finding, verdict="inconclusive", advice=advice, tables=tables, votes={}, examples={}, remedy=None)
