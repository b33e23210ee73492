"""The report as one self-contained HTML page."""

import math
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from prefaudit.audits.battery import FALSE_ALARM_RATE
from prefaudit.audits.finding import Chart, IntervalChart, Metric, Row
from prefaudit.models.leaderboard import Leaderboard
from prefaudit.report.figures import Picture, draw
from prefaudit.report.wording import VERDICT_WORDS
from prefaudit.text import excerpt, printable

if TYPE_CHECKING:
    from prefaudit.report.document import Report

_MOST_SCORES_LISTED = 200
_MOST_SCORES_DRAWN = 25


def render(report: "Report") -> str:
    environment = Environment(
        loader=PackageLoader("prefaudit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    environment.filters |= {"excerpt": excerpt, "score": _score, "labels": _labels}
    board = report.leaderboard
    return environment.get_template("report.html").render(
        report=report,
        log=report.overview,
        verdict_words=VERDICT_WORDS,
        pictures={name: _pictures(finding.charts) for name, finding in report.findings.items()},
        scores=board.table.head(_MOST_SCORES_LISTED).reset_index().to_dict("records") if board else [],
        scores_picture=_scores_picture(board) if board else None,
        truth_pictures=_pictures([report.truth.chart]),
        false_alarm_rate=FALSE_ALARM_RATE,
        version=version("prefaudit"),
    )


def _pictures(charts: list[Chart]) -> list[Picture]:
    return [draw(chart) for chart in charts if (chart.rows if isinstance(chart, IntervalChart) else chart.curves)]


def _printable(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _score(value: float) -> str:
    return f"{value:.2f}".replace("-0.00", "0.00") if math.isfinite(value) else ""


def _labels(rows: list[Row]) -> dict[str, str]:
    return {name: metric.label for row in rows for name, metric in row.metrics.items()}


def _scores_picture(board: Leaderboard) -> Picture | None:
    first = board.table[(board.table["component"] == 1) & (board.table["status"] == "ok")]
    top = first.head(_MOST_SCORES_DRAWN)
    rows = [(row.Index, Metric("Score", "log_odds", row.score, row.low, row.high)) for row in top.itertuples()]
    title = "Scores" if len(top) == len(board.table) else f"The top {len(top)} scores of the largest component"
    return draw(IntervalChart(title, "Score, log-odds", rows, 0.0)) if rows else None
