"""The chance that one item beats another, as the scores predict it."""

import numpy as np
import pandas as pd
from scipy.special import expit

from prefaudit.ranking.gaps import MOST_PLACES
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.stats.estimate import margin_of_error

WIDEST = 0.6
"""A chance whose 95% interval is wider than this, as from 20% to 80%, says next to nothing."""


def win_chances(board: Leaderboard) -> pd.DataFrame:
    """That the row wins a decisive vote against the column, for the first places of the largest component.

    Provisional items are left out. It is NaN on the diagonal, and where the votes leave it too vague.
    """
    if (gaps := board.gaps) is None:
        return pd.DataFrame()
    table = board.by_score
    table = table[(table["component"] == 1) & (table["status"] == "ok")].head(MOST_PLACES)
    scores, firm = table["score"], ~table["provisional"].to_numpy()
    chances = expit(np.subtract.outer(scores.to_numpy(), scores.to_numpy()))
    among = gaps.lower < len(scores)
    size, margin = gaps.size[among], margin_of_error(gaps.se[among], gaps.df[among], 0)
    vague = expit(size + margin) - expit(size - margin) > WIDEST
    upper, lower = gaps.upper[among][vague], gaps.lower[among][vague]
    chances[upper, lower] = chances[lower, upper] = np.nan
    np.fill_diagonal(chances, np.nan)
    return pd.DataFrame(chances, scores.index, scores.index).loc[firm, firm]
