"""The leaderboard's part of the page."""

import math
from collections.abc import Mapping

from markupsafe import Markup

from prefaudit.audits.core.finding import IntervalChart
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.ranking.settled import TOLERANCE, Settlement
from prefaudit.report.figures import Picture, draw
from prefaudit.report.templating import fill
from prefaudit.stats.metric import Metric

_MOST_SCORES_LISTED = 200
_MOST_SCORES_DRAWN = 25


def scores_section(leaderboards: Mapping[str, Leaderboard], settlements: Mapping[str, Settlement]) -> Markup:
    return Markup(
        fill(
            "scores.html",
            leaderboards=leaderboards,
            settlements=settlements,
            score=_score,
            tolerance=TOLERANCE,
            most_scores=_MOST_SCORES_LISTED,
            scores_picture=_scores_picture,
        )
    )


def _score(value: float) -> str:
    return f"{value:.2f}".replace("-0.00", "0.00") if math.isfinite(value) else ""


def _scores_picture(leaderboard: Leaderboard) -> Picture | None:
    first = leaderboard.table[(leaderboard.table["component"] == 1) & (leaderboard.table["status"] == "ok")]
    top = first.head(_MOST_SCORES_DRAWN)
    rows = [(row.Index, Metric("Score", "log_odds", row.score, row.low, row.high)) for row in top.itertuples()]
    title = "Scores" if len(top) == len(first) else f"The top {len(top)} scores"
    title += " of the largest component" if leaderboard.table["component"].max() > 1 else ""
    return draw(IntervalChart(title, "Score, log-odds", rows, 0.0)) if rows else None
