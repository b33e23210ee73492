"""The units in which a leaderboard is shown."""

import math
from dataclasses import replace

from prefaudit.ranking.leaderboard import Leaderboard

SCALES = ("log-odds", "elo")
_ELO_POINTS = 400 / math.log(10)
"""In one log-odds, so that 400 points are odds of ten to one. This and the mean are Chatbot Arena's."""
_ELO_MEAN = 1000


def on_scale(board: Leaderboard, scale: str) -> Leaderboard:
    """For showing only: everything that reasons about a leaderboard takes log-odds."""
    if scale == "log-odds":
        return board
    table = board.table.copy()
    table[["score", "se", "low", "high"]] *= _ELO_POINTS
    table[["score", "low", "high"]] += _ELO_MEAN
    note = (
        f"Scores are Elo ratings with a mean of {_ELO_MEAN}, on which 400 points are odds of ten to one. "
        f"Margins, gaps and effects in other notes are in log-odds, of {_ELO_POINTS:.0f} points each."
    )
    if board.nu:
        note += " Chatbot Arena counts a tie as half a win, which gives smaller gaps; so does the tie rule half."
    judges = board.judges * _ELO_POINTS + _ELO_MEAN
    return replace(board, table=table, judges=judges, notes=[note, *board.notes], gaps=None, fitted=None)
