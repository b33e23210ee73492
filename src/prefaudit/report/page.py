"""The report as one self-contained HTML page."""

import math

from prefaudit.audits.core.budget import FALSE_ALARM_RATE
from prefaudit.audits.core.finding import Chart, Finding, IntervalChart
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.ranking.settled import TOLERANCE
from prefaudit.report.figures import Picture, draw, pictures
from prefaudit.report.saving import Document
from prefaudit.report.templating import fill
from prefaudit.stats.metric import Metric

_MOST_SCORES_LISTED = 200
_MOST_SCORES_DRAWN = 25


def render(report: Document, truth_chart: Chart) -> str:
    """`report` is an audit's. Only the template reads its fields, so this module need not know its class."""
    return fill(
        "report.html",
        report=report,
        pictures=pictures,
        score=_score,
        has_evidence=_has_evidence,
        tolerance=TOLERANCE,
        most_scores=_MOST_SCORES_LISTED,
        scores_picture=_scores_picture,
        truth_pictures=pictures([truth_chart]),
        nothing_to_change=NOTHING_TO_CHANGE,
        false_alarm_rate=FALSE_ALARM_RATE,
    )


def _has_evidence(finding: Finding) -> bool:
    """Whether it gets a part of its own on the page. A flag always does, so that its threshold is stated."""
    shown = (finding.method, finding.metrics, finding.charts, *finding.tables.values(), *finding.votes.values())
    return finding.verdict == "flag" or any(map(len, shown)) or any(map(_has_evidence, finding.criteria.values()))


def _score(value: float) -> str:
    return f"{value:.2f}".replace("-0.00", "0.00") if math.isfinite(value) else ""


def _scores_picture(leaderboard: Leaderboard) -> Picture | None:
    first = leaderboard.table[(leaderboard.table["component"] == 1) & (leaderboard.table["status"] == "ok")]
    top = first.head(_MOST_SCORES_DRAWN)
    rows = [(row.Index, Metric("Score", "log_odds", row.score, row.low, row.high)) for row in top.itertuples()]
    title = "Scores" if len(top) == len(first) else f"The top {len(top)} scores"
    title += " of the largest component" if leaderboard.table["component"].max() > 1 else ""
    return draw(IntervalChart(title, "Score, log-odds", rows, 0.0)) if rows else None
