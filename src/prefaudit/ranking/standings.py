"""The scores that a log publishes: the people's, without copied rows, and with each judge's beside them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.ranking.leaderboard import Leaderboard, leaderboard
from prefaudit.ranking.scales import LOG_ODDS, Scale
from prefaudit.text import counted, listed, short_names
from prefaudit.votes import parts
from prefaudit.votes.copies import without_copies
from prefaudit.votes.log import VoteLog


def standings(
    log: VoteLog,
    ties: str = "davidson",
    *,
    intervals: bool = True,
    features: Sequence[str] = (),
    grades: bool = True,
    scale: Scale = LOG_ODDS,
) -> Leaderboard:
    """The notes are on the `scale` already. `on_scale` brings the scores to it."""
    parts.require_one_criterion(log)
    everyone = without_copies(log)
    main = leaderboard(everyone.people, ties, intervals=intervals, features=features, grades=grades, scale=scale)
    return with_judges(main, log, everyone, ties, features, grades=grades)


def on_scale(board: Leaderboard, scale: Scale) -> Leaderboard:
    """For showing only: everything that reasons about a leaderboard takes log-odds."""
    if scale == LOG_ODDS:
        return board
    table = board.table.copy()
    table[["score", "se", "low", "high"]] *= scale.per_log_odds
    table[["score", "low", "high"]] += scale.mean
    note = f"Scores are Elo ratings with a mean of {scale.mean}. A lead of 400 points is odds of ten to one."
    if board.nu:
        note += " Chatbot Arena counts a tie as half a win, which gives smaller gaps; so does the tie rule half."
    judges = board.judges * scale.per_log_odds + scale.mean
    return replace(board, table=table, judges=judges, notes=[note, *board.notes], gaps=None, fitted=None)


def with_judges(
    main: Leaderboard,
    recorded: VoteLog,
    everyone: VoteLog,
    ties: str = "davidson",
    features: Sequence[str] = (),
    *,
    grades: bool = True,
) -> Leaderboard:
    """`main` is from the people among `everyone`, which is the `recorded` log without its copies."""
    notes, scores, graded = [], {}, []
    if copies := recorded.votes - everyone.votes:
        notes.append(f"Left out of the scores as copies or repeated clicks: {counted(copies, 'vote')}.")
    judges = parts.judges(everyone) if everyone.panel_size > 1 else {}
    for name, rows in judges.items():
        with suppress(InputError):  # too few votes to score
            own = leaderboard(everyone.apart(rows), ties, intervals=False, features=features, grades=grades)
            scores[name] = _aligned(own.table, main.table)
            graded += [] if own.from_grades is None else [name]
    if judges:
        whose = "pool the judges' votes" if everyone.people is everyone else "are from people's votes alone"
        notes.append(f"The scores {whose}. Beside them are those of {listed(short_names(judges))}.")
    if graded:
        notes.append(f"Grades help on held-out votes, and are used, in the scores of {listed(short_names(graded))}.")
    return replace(main, notes=main.notes + notes, judges=pd.DataFrame(scores, main.table.index))


def _aligned(own: pd.DataFrame, main: pd.DataFrame) -> pd.Series:
    """A judge may have seen only some of the items, so its zero is moved to match theirs."""
    scores = own["score"].reindex(main.index)
    return scores + (main["score"] - scores).groupby(own["component"].reindex(main.index)).transform("mean").fillna(0)
