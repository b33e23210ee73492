"""How few votes the first place rests on. The count is an upper bound: a set that was found, and shown to work."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.dropping import LEVEL, Contest, contests
from prefaudit.text import short_names
from prefaudit.votes.arrays import Floats, joint_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.strength import strength_of

_MOST_REFITS = 4


@dataclass(frozen=True)
class Unseating:
    leader: str
    successor: str | None
    """None where the leader is left without a win."""
    votes: int
    of_votes: int
    rows: dict[int, int] = field(repr=False)
    """The votes to drop from each row, by its place among the log's ordinary rows."""

    @property
    def summary(self) -> str:
        leader, successor = short_names([self.leader, self.successor or ""])
        outcome = f"put {successor} first in place of {leader}" if self.successor else f"leave {leader} with no win"
        if self.votes == 1:
            return f"Dropping one chosen vote of the {self.of_votes:,} would {outcome}."
        return f"Dropping {self.votes:,} chosen votes of the {self.of_votes:,} would {outcome}. Fewer might do."

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("leader", "successor", "votes", "of_votes", "summary")}


@dataclass(frozen=True, eq=False)
class Fitted:
    """What a leaderboard's scores came from."""

    log: VoteLog
    votes: Comparisons
    """A row for each of the log's, with its ties still apart."""
    fit: Fit
    ties: str
    refit: Callable[[Floats], pd.DataFrame]
    """Makes the whole table again, without so many votes of each row."""


def unseating(fitted: Fitted, ranked: pd.DataFrame) -> Unseating | None:
    """`ranked` has the items that contend for first place, best first. None if no set of votes is found."""
    names, group = fitted.log.item_names, fitted.fit.component
    order, scores = names.get_indexer(ranked.index), fitted.fit.scores.copy()
    scores[order] = ranked["score"]
    cells = fitted.votes.aggregated()
    total = int(cells.totals[cells.left != cells.right].sum())
    cells = cells.take((cells.left != cells.right) & (group[cells.left] == group[cells.right]))
    leader, record = ranked.index[0], ranked.iloc[0]
    all_it_has = record["wins"] + record["ties"] * (fitted.ties != "drop")

    best, most = None, all_it_has
    for each in contests(fitted.fit, cells, fitted.ties, scores, order):
        if (dropped := each.votes_to_drop(most)) is not None:
            best, most = (each, dropped), dropped.sum() - 1
    found: tuple[str | None, Floats] | None = None
    with suppress(InputError):  # what is left has no finite fit
        found = _confirmed(fitted, ranked.index, *best, all_it_has) if best else None
    with suppress(InputError):
        found = found or _without_a_win(fitted, order[0])
    if found is None:
        return None
    successor, rows = found
    return Unseating(leader, successor, int(rows.sum()), total, {int(row): int(rows[row]) for row in rows.nonzero()[0]})


def _confirmed(
    fitted: Fitted, items: pd.Index, contest: Contest, dropped: Floats | None, most: float
) -> tuple[str, Floats] | None:
    """Grades and a lean to one side are weighed anew in a refit, so the search may have to go further."""
    leader, rival = fitted.log.item_names[contest.pair]
    for _ in range(_MOST_REFITS):
        if dropped is None:
            break
        rows = _by_row(fitted, contest.votes, dropped)
        table = fitted.refit(rows).loc[items]
        scores = table["score"][table["component"] == table.loc[leader, "component"]].dropna()
        if leader not in scores or rival not in scores:
            break
        if scores.max() > scores[leader] + LEVEL:
            return scores.idxmax(), rows
        contest = replace(contest, handicap=contest.handicap + scores[leader] - scores[rival] + LEVEL)
        dropped = contest.votes_to_drop(most)
    return None


def _by_row(fitted: Fitted, cells: Comparisons, dropped: Floats) -> Floats:
    """Share out each cell's dropped votes among its rows, those with the strongest grades first."""
    votes, (cell, outcome) = fitted.votes, dropped.nonzero()
    on_left, on_right = (np.bincount(side[cell], minlength=votes.items) > 0 for side in (cells.left, cells.right))
    rows = np.flatnonzero(on_left[votes.left] & on_right[votes.right])
    if fitted.log.has("strength"):
        rows = rows[np.argsort(-np.nan_to_num(strength_of(fitted.log)[rows]), kind="stable")]
    near, wanted = votes.take(rows), cells.take(cell)
    keys = [(near.left, wanted.left), (near.right, wanted.right), (near.counts.argmax(axis=1), outcome)]
    keys += zip(near.covariates.T, wanted.covariates.T, strict=True)
    kind, wanted_kind = np.split(joint_codes(*map(np.concatenate, keys)), [len(rows)])
    quota = np.bincount(wanted_kind, dropped[cell, outcome], kind.max() + 1)[kind]
    earlier = pd.Series(near.totals).groupby(kind).cumsum().to_numpy() - near.totals
    return np.bincount(rows, np.clip(quota - earlier, 0, near.totals), len(votes.left)).astype(float)


def _without_a_win(fitted: Fitted, item: int) -> tuple[None, Floats] | None:
    """The last resort is to leave the leader nothing but its losses."""
    votes = fitted.votes
    on_left, on_right = votes.left == item, votes.right == item
    ties = votes.counts[:, 2] * (fitted.ties != "drop")
    rows = (np.where(on_left, votes.counts[:, 0], votes.counts[:, 1]) + ties) * (on_left != on_right)
    return (None, rows) if fitted.refit(rows).loc[fitted.log.item_names[item], "status"] == "unbounded_below" else None
