"""Pairs on which a group and the rest picked opposite sides."""

import numpy as np

from prefaudit.audits.bias.groups.comparison import Decision
from prefaudit.text import short_name
from prefaudit.votes.arrays import Floats, Mask, pair_codes
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog


def opposite_picks(decided: Decision) -> dict[str, list[Example]]:
    """Votes of the group's. Where items are shown to change places, the tallies are of all votes on those two items."""
    log, group = decided.comparison.tastes.log, decided.deciding.group
    inside, on_reversals = decided.comparison.groups[group][log.annotator], _on_reversed_items(log, decided)
    if on_reversals.any():
        pair, first_wins, among = pair_codes(*log.items), log.credit_of(log.items[0] < log.items[1]), on_reversals
    else:
        pair, first_wins, among = log.response_pair, log.first_credit, np.ones(len(log), dtype=bool)

    def tally(rows: Mask) -> Floats:
        """For each vote: those of `rows` for its winner, and all of them."""
        for_first, votes = (np.bincount(pair, log.weight * rows * each)[pair] for each in (first_wins, 1))
        return np.array([np.where(first_wins == 1, for_first, votes - for_first), votes])

    own, rest = tally(inside), tally(~inside)
    opposed = among & inside & (2 * own[0] > own[1]) & (2 * rest[0] < rest[1])
    if not opposed.any():
        return {}
    if not on_reversals.any():
        # One vote on each side is often opposed by chance, so the better attested half is drawn from.
        attested = np.minimum(own[1], rest[1])
        opposed &= attested >= np.median(attested[opposed])

    gap = own[0] / np.maximum(own[1], 1) - rest[0] / np.maximum(rest[1], 1)

    def note(row: int) -> str:
        mine, theirs = (f"{side[0, row]:,.0f} of {side[1, row]:,.0f}" for side in (own, rest))
        scope = "Between these two items" if on_reversals.any() else "On this pair"
        return f"{scope}, the winner has {mine} votes from {short_name(group)} and {theirs} from the rest."

    return {"pairs on which tastes differ": typical_examples(log, opposed, gap, note)}


def _on_reversed_items(log: VoteLog, decided: Decision) -> Mask:
    found, rows = decided.in_weights, np.zeros(len(log), dtype=bool)
    for reversal in found.clearest if found is decided.deciding else []:
        if len(reversal.subjects) == 2:
            rows |= np.isin(log.items, log.item_names.get_indexer(reversal.subjects)).all(axis=0)
    return rows
