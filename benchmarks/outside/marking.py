"""Audit one log, and mark the report against its case's right answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import prefaudit
from outside.case import ACCUSING, GUILTS, RING, Case

HONEST, UNKNOWN = "honest", "unknown"
_ACCUSATIONS = {"annotators": ("careless", "uninformative", "changed"), "collusion": ("accounts",)}


@dataclass
class Marks:
    wrong: list[str] = field(default_factory=list)
    """Why the verdict is wrong, if it is."""
    false_flags: dict[str, str] = field(default_factory=dict)
    """The summary of each, by audit."""
    at_risk: list[str] = field(default_factory=list)
    """The audits that ran with no fault to find."""
    named: dict[str, dict[str, bool]] = field(default_factory=dict)
    """Whether each voter was named, by what they really are."""
    ring_caught: bool | None = None
    covered: dict[str, bool] = field(default_factory=dict)
    refused: bool = False


def _rows(finding: Any, table: str) -> list[Any]:
    parts = [finding, *getattr(finding, "criteria", {}).values()] if finding else []
    return [row for part in parts for row in part.tables.get(table, [])]


def _accused(findings: Mapping[str, Any], audits: tuple[str, ...] = ACCUSING) -> set[str]:
    return {row.name for audit in audits for table in _ACCUSATIONS[audit] for row in _rows(findings.get(audit), table)}


def already_named(case: Case) -> set[str]:
    if case.unplanted is None:
        return set()
    try:
        return _accused(prefaudit.audit(case.unplanted, **case.options).findings)
    except prefaudit.InputError:
        return set()  # Every planted log is then refused too, and marked wrong.


def _mistakes(case: Case, findings: Mapping[str, Any], marks: Marks) -> Iterator[str]:
    for audit in case.must:
        if (finding := findings.get(audit)) is None:
            yield f"{audit} did not run"
        elif finding.verdict != "flag":
            yield f"{audit} is {finding.verdict}: {finding.summary}"
    yield from (f"{audit} was fooled" for audit in case.must_not if audit in marks.false_flags)
    if set(case.must_not) & set(ACCUSING) and any(marks.named.get(HONEST, {}).values()):
        yield "someone honest was named"
    for guilt in GUILTS:
        if (named := marks.named.get(guilt)) and 2 * sum(named.values()) <= len(named):
            yield f"{guilt}: {sum(named.values())} of {len(named)} named"
    for table, expected in case.leaning.items():
        flagged = {row.name for row in _rows(findings.get("position"), table) if row.verdict == "flag"}
        if flagged != expected:
            yield f"position flags the {table} {sorted(flagged)}, not {sorted(expected)}"
    if case.criteria and set(getattr(findings["agreement"], "criteria", ())) != set(case.criteria):
        yield "agreement has no finding for each criterion"
    if case.must_cover and not marks.covered[case.must_cover]:
        yield f"{case.must_cover}'s interval misses its true score"


def mark(case: Case, seed: int, unknown: set[str]) -> Marks:
    votes = case.make(np.random.default_rng(seed)).drop(columns="since", errors="ignore")
    guilt = votes.pop("guilt") if "guilt" in votes else pd.Series(None, votes.index, object)
    try:
        findings = prefaudit.audit(votes, **case.options).findings
    except prefaudit.InputError as error:
        return Marks([f"refused: {error}"], refused=True)

    marks = Marks(at_risk=[audit for audit in findings if audit not in case.must + case.may])
    marks.false_flags = {audit: findings[audit].summary for audit in marks.at_risk if findings[audit].verdict == "flag"}
    # Where no audit could name anyone, counting the voters would flatter the share accused.
    if findings.keys() & ACCUSING:
        accused = _accused(findings)
        for name, kind in guilt.groupby(votes.annotator).first().items():
            kind = kind if pd.notna(kind) else UNKNOWN if name in unknown else HONEST
            marks.named.setdefault(kind, {})[name] = name in accused
    if ring := set(votes.annotator[guilt == RING]):
        flagged = "collusion" in findings and findings["collusion"].verdict == "flag"
        marks.ring_caught = flagged and 2 * len(ring & _accused(findings, ("collusion",))) > len(ring)
    if case.scores is not None:
        ranking = prefaudit.rank(votes).loc[case.scores.index]
        marks.covered = case.scores.between(ranking["low"], ranking["high"]).to_dict()
    marks.wrong = list(_mistakes(case, findings, marks))
    return marks
