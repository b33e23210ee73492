"""Votes that go against other votes on the same pair, as examples for a reader."""

from dataclasses import dataclass

import numpy as np

from prefaudit.stats.agreement import answers, from_others
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog


@dataclass(frozen=True)
class Dissent:
    """For each vote, how many of the votes that it is set against picked its side, and how many the other."""

    log: VoteLog
    alike: Floats
    against: Floats

    @classmethod
    def of(cls, log: VoteLog, rest: Mask) -> "Dissent":
        """Nobody is set against their own votes, even if those are among the `rest`."""
        first, second = from_others(log, answers(log)[:, :2] * rest[:, None]).T * (
            log.decisive & ~log.twin & ~log.identical
        )
        for_first = log.first_credit == 1
        return cls(log, np.where(for_first, first, second), np.where(for_first, second, first))

    @property
    def is_outvoted(self) -> Mask:
        return self.against > self.alike

    def tally(self, row: int, whose: str = "Other annotators") -> str:
        side, against = "right" if self.log.left_credit[row] else "left", self.against[row]
        votes = against + self.alike[row]
        return f"{whose} picked {side} in {against:,.0f} of {votes:,.0f} {'vote' if votes == 1 else 'votes'}."

    def examples(self, rows: Mask, whose: str = "Other annotators") -> list[Example]:
        """Of those `rows` that are outvoted."""
        return typical_examples(self.log, rows & self.is_outvoted, note=lambda row: self.tally(row, whose))


def gold_says(log: VoteLog, row: int) -> str:
    return f"Gold says {str(log.column('gold').iloc[row]).replace('_', ' ')}."


def filled(examples: dict[str, list[Example]]) -> dict[str, list[Example]]:
    """Without the subjects that no pair of this log shows."""
    return {subject: votes for subject, votes in examples.items() if votes}
