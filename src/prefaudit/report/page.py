"""The report as one self-contained HTML page."""

from typing import Any

from prefaudit.audits.core.budget import FALSE_ALARM_RATE
from prefaudit.audits.core.finding import Finding
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.report.figures import pictures
from prefaudit.report.scores_section import scores_section
from prefaudit.report.templating import fill


def render(report: Any) -> str:
    return fill(
        "report.html",
        report=report,
        pictures=pictures,
        has_evidence=_has_evidence,
        leaderboards=scores_section(report.leaderboards, report.settlements),
        truth_pictures=pictures([report.truth.chart]),
        nothing_to_change=NOTHING_TO_CHANGE,
        false_alarm_rate=FALSE_ALARM_RATE,
    )


def _has_evidence(finding: Finding) -> bool:
    """Whether it gets a part of its own on the page. A flag always does, so that its threshold is stated."""
    shown = (finding.method, finding.metrics, finding.charts, *finding.tables.values(), *finding.votes.values())
    return finding.verdict == "flag" or any(map(len, shown)) or any(map(_has_evidence, finding.criteria.values()))
