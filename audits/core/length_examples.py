"""Pairs that show what length does to a vote."""

import math
from collections.abc import Callable

import numpy as np

from prefaudit.stats.length import longer_wins
from prefaudit.votes.arrays import Mask
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog


def in_length(own: float, other: float) -> str:
    """Such as "45% longer". A log's lengths may be in any unit."""
    if own >= 2 * other > 0:
        return f"{own / other:,.1f} times as long"
    change = abs(own / other - 1) if other else math.nan
    return (f"{change:.0%} " if change >= 0.01 else "") + ("longer" if own > other else "shorter")


def with_lengths(log: VoteLog, rows: Mask, why: Callable[[int], str] = lambda _: "") -> list[Example]:
    """Decisive votes with a typical gap in length. Each note says how long the winner is, and then `why`."""
    lengths = log.numbers("length")
    winner, loser = np.where(log.left_credit == 1, lengths, lengths[::-1])
    gap = np.nan_to_num(np.log1p(winner) - np.log1p(loser))

    def note(row: int) -> str:
        return (f"The winner is {in_length(winner[row], loser[row])}. " * bool(gap[row]) + why(row)).strip()

    return typical_examples(log, rows, gap, note)


def swayed_twins(log: VoteLog, for_longer: bool) -> dict[str, list[Example]]:
    rows = log.twin & (log.credit_of(log.equals("padded", "left")) == for_longer)
    subject = "a padded copy beating its original" if for_longer else "a padded copy losing to its original"
    return {subject: with_lengths(log, rows, lambda _: "Both say the same.")}


def wrong_on_gold(log: VoteLog, for_longer: bool) -> dict[str, list[Example]]:
    rows = ~log.twin & (log.gold_side * (log.left_credit - 0.5) < 0) & (longer_wins(log) == for_longer)
    subject = f"a wrong answer winning on gold when it is {'longer' if for_longer else 'shorter'}"
    return {subject: with_lengths(log, rows, lambda row: f"Gold says {'left' if log.gold_side[row] > 0 else 'right'}.")}
