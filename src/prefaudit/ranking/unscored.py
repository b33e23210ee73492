"""What a leaderboard says of items that have no score, and of sets of items that have no common scale."""

import numpy as np
import pandas as pd

from prefaudit.ranking import unbounded
from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.scales import Scale
from prefaudit.text import listed, short_name, short_names
from prefaudit.votes.arrays import Ints, Mask, distinct, first_rows
from prefaudit.votes.log import linked_groups

_STATUS_NOTES = {
    "unbounded_above": "Never lost, so the score is unbounded above and has at most a lower limit",
    "unbounded_below": "Never won, so the score is unbounded below and has at most an upper limit",
    "undetermined": "No chain of wins leads both to and from another item, so the score is undetermined",
}


def place_unscored(table: pd.DataFrame, votes: Comparisons, fit: Fit, group: Ints, scored: Mask) -> Ints:
    """Give each item a status and a component. One without a score joins the largest scored group that it met."""
    size = len(table)
    if scored.all() and not group.any():
        return group
    votes = votes.take(votes.left != votes.right)
    winner, loser, counts = unbounded.wins(votes)
    lead = unbounded.winners_leads(votes, fit.coefficients)
    won, lost = np.bincount(winner, minlength=size) > 0, np.bincount(loser, minlength=size) > 0
    table["status"] = np.select([scored, won & ~lost, lost & ~won], ["ok", *list(_STATUS_NOTES)[:2]], "undetermined")

    by_size = numbered_by_size(group)
    home = np.where(scored, by_size, size)
    for item, opponent in ((winner, loser), (loser, winner)):
        met = ~scored[item] & scored[opponent]
        np.minimum.at(home, item[met], by_size[opponent[met]])
    for column, sign, item, opponent in (("low", 1, winner, loser), ("high", -1, loser, winner)):
        met = ~scored[item] & scored[opponent] & (by_size[opponent] == home[item])
        limit = sign * unbounded.limits(item[met], sign * fit.scores[opponent[met]] - lead[met], counts[met], size)
        table.loc[~scored, column] = limit[~scored]

    linked = linked_groups(winner, loser, size)
    nearest_home = np.full(size, size)
    np.minimum.at(nearest_home, linked, home)
    home = np.where(home < size, home, nearest_home[linked])
    component = np.unique(np.where(home < size, home, size + linked), return_inverse=True)[1]
    table["component"] = component + 1
    return component


def one_sided_gaps(table: pd.DataFrame, pairings: Comparisons, group: Ints, scored: Mask, scale: Scale) -> list[str]:
    """Two items without scores still have a least gap. If they met nobody else, each has half of it as its limit."""
    winner, loser, gap = unbounded.least_gaps(pairings.take(~scored[pairings.left] & ~scored[pairings.right]))
    linked = linked_groups(pairings.left, pairings.right, len(group))
    alone = np.bincount(linked)[linked[winner]] == 2
    for column, item, sign in (("low", winner, 1), ("high", loser, -1)):
        table.iloc[item[alone], table.columns.get_loc(column)] = sign * gap[alone] / 2
    leads = [
        f"{short_name(table.index[winner[i]])} leads {short_name(table.index[loser[i]])} "
        f"by at least {scale.gap(gap[i])}"
        for i in np.argsort(-gap, kind="stable")[:5]
        if gap[i] > 0
    ]
    return [f"One side won every vote, which bounds the gap from below: {listed(leads)}."] if leads else []


def numbered_by_size(group: Ints) -> Ints:
    return np.argsort(np.lexsort((first_rows(group), -np.bincount(group))))[group]


def shape_notes(table: pd.DataFrame, pairings: Comparisons, component: Ints, scored: Mask) -> list[str]:
    notes = [] if scored.any() else ["No finite estimate exists: no item has both won and lost within a component."]
    if distinct(component) > 1:
        met = (component[pairings.left] != component[pairings.right]).any()
        reason = "were never compared, or where one won every vote between them" if met else "were never compared"
        notes.append(
            f"The items form {distinct(component):,} components that {reason}. "
            "Scores are per component, with no order across them."
        )
    for status, note in _STATUS_NOTES.items():
        names = table.index[table["status"] == status]
        if len(names):
            notes.append(f"{note}: {listed(short_names(names))}.")
    return notes
