"""The leaderboard's part of the page."""

import math
from typing import Any

from markupsafe import Markup

from prefaudit.audits.core.finding import Finding, IntervalChart
from prefaudit.numerals import fixed
from prefaudit.ranking.chances import WIDEST, win_chances
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.ranking.settled import TOLERANCE, beside_ranks
from prefaudit.report.figures import Picture, draw
from prefaudit.report.heat_map import MOST_NAMED, heat_map
from prefaudit.report.scores import rank_range, rigged, who_leads, who_leads_if_rigged
from prefaudit.report.templating import fill
from prefaudit.stats.metric import Metric

_MOST_SCORES_LISTED = 200


def scores_section(report: Any) -> Markup:
    """`report` is an audit's."""
    return Markup(
        fill(
            "scores.html",
            report=report,
            rigged=rigged(report.findings),
            scores_without=_scores_without,
            score=_score,
            rank_range=rank_range,
            who_leads=who_leads,
            who_leads_if_rigged=who_leads_if_rigged,
            beside_ranks=beside_ranks,
            widest=WIDEST,
            tolerance=TOLERANCE,
            most_scores=_MOST_SCORES_LISTED,
            scores_picture=_scores_picture,
            heat_maps=_heat_maps,
        )
    )


def _scores_without(collusion: Finding) -> dict[str, float]:
    return {row.name: row.metrics["score"].value for row in collusion.tables.get("scores_without_them", ())}


def _score(value: float) -> str:
    return fixed(value, 2) if math.isfinite(value) else ""


def _which(leaderboard: Leaderboard, shown: int) -> str:
    parts = [f"top {shown} of {len(leaderboard.ranked):,}"] if shown < len(leaderboard.ranked) else []
    parts += ["largest component"] if leaderboard.table["component"].max() > 1 else []
    return f" ({', '.join(parts)})" if parts else ""


def _scores_picture(leaderboard: Leaderboard) -> Picture | None:
    top = leaderboard.ranked.head(MOST_NAMED)
    rows = [(row.Index, Metric("Score", "log_odds", row.score, row.low, row.high)) for row in top.itertuples()]
    title = f"Scores with 95% intervals{_which(leaderboard, len(top))}"
    return draw(IntervalChart(title, "Score, log-odds", rows, 0.0)) if rows else None


def _heat_maps(leaderboard: Leaderboard) -> list[Picture | None]:
    """Of the first places by name, and of many more by place if there are more."""
    chances = win_chances(leaderboard)
    vote = (
        "a vote, with a tie as half" if leaderboard.fitted and leaderboard.fitted.ties == "half" else "a decisive vote"
    )

    def of_first(size: int) -> Picture | None:
        title = f"% chance that the row beats the column in {vote}{_which(leaderboard, size)}"
        return heat_map(title, chances.iloc[:size, :size])

    return [of_first(min(len(chances), MOST_NAMED)), of_first(len(chances)) if len(chances) > MOST_NAMED else None]
