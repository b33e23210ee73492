"""Whether a leaderboard's order would survive more votes, and how many it would take.

Two items of equal quality can never be ordered, so a place is settled when no item below it can be better by enough to
matter. This is the indifference zone of Bechhofer (1954). The chances of all such pairs are added up, and each is
also held to a Bonferroni share.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import stdtr

from prefaudit.ranking.gaps import Gaps
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.text import listed, short_names
from prefaudit.votes.arrays import Floats

TOLERANCE = 0.2
"""In log-odds. An item this far ahead wins 55% of decisive votes."""
_MOST_GROWTH = 1000
_CLUSTERED = 1.5


@dataclass(frozen=True)
class Settlement:
    items: int
    places: int
    """How many were judged, from the top."""
    settled_places: int
    """How many from the top are settled."""
    more_for_first: int | None = None
    more_for_all: int | None = None
    """The further votes that it would take, if the scores stay as they are. None where that cannot be told."""
    needs_new_sources: bool = False
    """Whether the doubt comes mostly from which annotators and prompts were drawn."""
    obstacle: str = ""
    """Why no number of votes is given."""

    @property
    def is_settled(self) -> bool:
        return self.settled_places == self.places

    def to_dict(self) -> dict[str, Any]:
        return {
            "settled": self.is_settled,
            "places": self.places,
            "settled_places": self.settled_places,
            "more_votes_for_first": self.more_for_first,
            "more_votes_for_all": self.more_for_all,
            "summary": self.summary,
        }

    @property
    def summary(self) -> str:
        whole = "every place" if self.places == self.items else f"the first {self.places} places"
        if self.is_settled:
            return f"The leaderboard is settled in {whole}."
        if self.obstacle:
            return f"The leaderboard is not settled: {self.obstacle}"
        top = "the first place is" if self.settled_places == 1 else f"the first {self.settled_places} places are"
        needs = f"{_more(self.more_for_all)} would settle {whole}"
        if not self.settled_places and self.more_for_first != self.more_for_all:
            needs = f"{_more(self.more_for_first)} would settle the first place, and {needs}"
        source = " They must bring new annotators and prompts, as the votes so far did." * self.needs_new_sources
        but = f", but {top}" if self.settled_places else ""
        return f"The leaderboard is not settled{but}. {needs.capitalize()}.{source}"


def _more(votes: int | None) -> str:
    return "only far more votes" if votes is None else f"about {votes:,} more votes"


def settlement(board: Leaderboard, alpha: float) -> Settlement:
    """`alpha` is the chance of calling places settled when an item below one of them is better by `TOLERANCE`."""
    table, gaps = board.table, board.gaps
    if obstacle := _obstacle(table, gaps):
        return Settlement(len(table), len(table), 0, obstacle=obstacle)
    assert gaps is not None
    judged, neighbours = int(gaps.upper.max()) + 1, int((table["status"] == "ok").sum()) - 1
    by_place = np.argsort(gaps.upper, kind="stable")
    starts = np.searchsorted(gaps.upper[by_place], np.arange(judged))

    def doubt(growth: float) -> Floats:
        """That the places down to each are wrong."""
        chances = stdtr(gaps.df * growth, -(gaps.size + TOLERANCE) * math.sqrt(growth) / gaps.se)
        largest = np.maximum.reduceat(chances[by_place], starts)
        # Any of the neighbours might have been the pair that luck turned round, so each gets only its share.
        return np.maximum(np.bincount(gaps.upper, chances).cumsum(), neighbours * np.maximum.accumulate(largest))

    def more_votes(place: int) -> int | None:
        if doubt(1)[place] <= alpha:
            return 0
        if doubt(_MOST_GROWTH)[place] > alpha:
            return None
        growth = brentq(lambda growth: doubt(growth)[place] - alpha, 1, _MOST_GROWTH, rtol=1e-3)
        more = max(1.0, (growth - 1) * table["votes"].sum() / 2)
        return int(float(f"{more:.2g}"))

    # The last place follows from those above it, and an item without a score is past the others' reach.
    places = len(table) if judged == neighbours else judged
    settled = int((doubt(1) <= alpha).sum())
    settled = places if settled == judged else settled
    return Settlement(len(table), places, settled, more_votes(0), more_votes(-1), gaps.design_effect > _CLUSTERED)


def beside_ranks(found: Settlement, board: Leaderboard) -> str:
    """Why the ranges of ranks may seem to say otherwise. Empty where they do not."""
    table = board.by_score
    is_sure = (table["best_rank"] == table["worst_rank"]).fillna(False).to_numpy(bool)
    if not is_sure[: found.settled_places].all():
        return "Some ranks in settled places are still ranges, since items may be too close for their order to matter."
    if not found.is_settled and not found.obstacle and is_sure[found.settled_places]:
        return "Settling a place takes more proof than one item's rank, since it holds for all items and looks at once."
    return ""


def _obstacle(table: pd.DataFrame, gaps: Gaps | None) -> str:
    if table["component"].max() > 1:
        return "its components have no order between them. Compare items across them."
    unscored = table[table["status"] != "ok"]
    # One item that has lost every time, and often, is last.
    is_last = len(unscored) == 1 and unscored["high"].iloc[0] < table["score"].min() + TOLERANCE
    if len(unscored) and not is_last:
        return f"it has no score yet for {listed(short_names(unscored.index))}. An item needs a win and a loss."
    if gaps is None or not np.isfinite(gaps.se).all():
        return "the votes are too few to give the scores intervals."
    return ""
