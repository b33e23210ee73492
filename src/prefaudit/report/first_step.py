"""What to do first, for a reader who reads nothing else."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from prefaudit.audits.core.finding import Finding, Remedy
from prefaudit.report.commands import combined

_OF_THE_MODEL = ("reward_model", "calibration", "goodhart")


@dataclass(frozen=True)
class Addition:
    """One thing to add to the log, and the audits that lack it."""

    advice: str
    takes_labelling: bool
    lacks: dict[str, str]
    """By audit id."""


def additions(findings: Mapping[str, Finding]) -> list[Addition]:
    """The easy ones first, and among those the ones that the most audits wait for."""
    found: dict[tuple[str, bool], dict[str, str]] = {}
    for name, finding in findings.items():
        if finding.verdict == "not_measurable":
            found.setdefault((finding.advice, finding.takes_labelling), {})[name] = finding.summary
    each = [Addition(*what, lacks) for what, lacks in found.items()]
    return sorted(each, key=lambda addition: (addition.takes_labelling, -len(addition.lacks)))


@dataclass(frozen=True)
class FirstStep:
    audit: str
    found: str
    advice: str
    remedy: Remedy | None = None
    mends: list[str] = field(default_factory=list)
    """The audits whose flags the remedy answers."""


def for_a_model(findings: Mapping[str, Finding], *, is_held_out: bool) -> dict[str, Finding]:
    """Where the user brought a model: its audits come first, and held-out pairs are not made into training pairs."""

    def fitted(finding: Finding) -> Finding:
        if not (is_held_out and finding.remedy and finding.remedy.command == "export"):
            return finding
        return replace(finding, remedy=replace(finding.remedy, is_for_training_file=True))

    return {name: fitted(findings[name]) for name in sorted(findings, key=lambda name: name not in _OF_THE_MODEL)}


def first_step(findings: Mapping[str, Finding], urgent: Sequence[str]) -> FirstStep | None:
    """A flag, the `urgent` ones first. Otherwise an effect that is past its threshold, but not proven.

    The catalogue puts faults of the data before those that they could cause, so its order decides among flags.
    """
    flags = [name for name in (*urgent, *findings) if findings[name].verdict == "flag"]
    suspected = [name for name, each in findings.items() if each.verdict == "inconclusive" and _is_past(each)]
    name = next((name for name in (*flags, *suspected) if findings[name].advice), None)
    if name is None:
        return None
    finding = findings[name]
    found, advice = _opening(finding.summary), _opening(finding.advice)
    if name not in flags or not finding.remedy:
        return FirstStep(name, found, advice)
    alike = {each: remedy for each in flags if (remedy := findings[each].remedy) and _joins(remedy, finding.remedy)}
    alike = {name: finding.remedy} | alike
    return FirstStep(name, found, advice, combined(alike.values()), list(alike))


def _is_past(finding: Finding) -> bool:
    return bool(finding.gauge and finding.gauge.excess >= 0)


def _joins(remedy: Remedy, first: Remedy) -> bool:
    """An export takes any number of things to balance, but one criterion."""

    def criterion(of: Remedy) -> tuple[object, ...]:
        return of.options[of.options.index("--criterion") :][:2] if "--criterion" in of.options else ()

    return remedy.command == first.command == "export" and criterion(remedy) == criterion(first)


def _opening(text: str) -> str:
    """The first sentence. A full stop within quotes or before a small letter ends none."""
    return re.split(r'(?<=[.?!])\s+(?=[A-Z])(?=(?:[^"]*"[^"]*")*[^"]*$)', text, maxsplit=1)[0]
