"""A pair that shows a lean: it was seen both ways round, and the same side won."""

import numpy as np

from prefaudit.votes.arrays import Ints, Mask
from prefaudit.votes.examples import Example, example, typical_examples, typical_rows
from prefaudit.votes.log import VoteLog


def examples(log: VoteLog, side: str) -> dict[str, list[Example]]:
    """By one voter if possible, since two may simply disagree. A vote in one order alone shows nothing."""
    won = log.equals("winner", side)
    if log.identical.all():
        return {f"the {side} side winning against its own copy": typical_examples(log, won)}
    for same in (log.repeat_group, log.response_pair) if log.knows_responses else ():
        for row in typical_rows(log, _in_both_orders(log, won, same), most=1):
            both = (won & (same == same[row]) & (log.first_is_left == order) for order in (True, False))
            first, swapped = (typical_rows(log, rows)[0] for rows in both)
            shown = [
                example(log, first, note=f"The {side} side wins."),
                example(log, swapped, note=f"The same two responses, swapped: the {side} side wins again."),
            ]
            return {f"the {side} side winning in both orders": shown}
    return {}


def _in_both_orders(log: VoteLog, rows: Mask, same: Ints) -> Mask:
    one_way, swapped = (np.bincount(same, rows & (log.first_is_left == order)) > 0 for order in (True, False))
    return rows & (one_way & swapped)[same]
