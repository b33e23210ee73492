"""Two deliveries, pair by pair: which pairs they share, and which of those changed their label."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prefaudit.numerals import percent
from prefaudit.stats.metric import Metric
from prefaudit.studies.matching import Keys, Matching
from prefaudit.studies.relabelling import answer, expected_flips, majority, repeated_votes, tallies
from prefaudit.text import counted
from prefaudit.votes.arrays import Floats, Ints
from prefaudit.votes.examples import Example, example
from prefaudit.votes.log import VoteLog

_EXAMPLES = 3
_NEARLY_ALL = 0.9
_ANOTHER_PANEL = 1.5
"""Two honest teams differ in their tastes, which the range for one team's fresh votes leaves out."""
COUNTS = {
    "pairs": "Shared",
    "added": "Added",
    "removed": "Removed",
    "flipped": "Flipped",
    "to_tie": "Became a tie",
    "from_tie": "No longer a tie",
}


@dataclass(frozen=True)
class Flip:
    old_vote: int
    """From 1."""
    new: Example

    @property
    def preferred(self) -> list[str]:
        """The response that had the majority, and the one that has it now."""
        sides = ("right", "left") if self.new["winner"] == "left" else ("left", "right")
        return [str(self.new.get(f"{side}_text", self.new[side])) for side in sides]


@dataclass(frozen=True)
class Overlap:
    old: str
    new: str
    matched_by: str
    pairs: int
    """In both logs."""
    added: int
    removed: int
    flipped: int
    """One response had the majority, and now the other has."""
    to_tie: int
    from_tie: int
    expected_flips: Metric | None
    """Had the shared pairs been voted on afresh. None without repeated votes to show how annotators disagree."""
    flipped_votes: Ints
    """For each flipped pair, a vote of the old majority and one of the new, numbered from 1."""
    examples: list[Flip]

    @property
    def is_unchanged(self) -> bool:
        return not any(getattr(self, name) for name in COUNTS if name != "pairs")

    def describe(self) -> str:
        flipped = f"{self.flipped:,} flipped" + (f" ({percent(self.flipped / self.pairs)})" if self.flipped else "")
        return (
            f"From {self.old} to {self.new}: {counted(self.pairs, 'pair')} shared, "
            f"{f'{flipped}, ' if self.pairs else ''}{self.added:,} added and {self.removed:,} removed."
        )

    def explain(self) -> list[str]:
        """What a reader needs beside the counts."""
        told = []
        if self.flipped and (expected := self.expected_flips):
            told.append(f"With fresh votes, the annotators' own disagreement would flip about {expected.shown}.")
            if self.flipped > max(expected.high or 0, _ANOTHER_PANEL * expected.value):
                told.append("That does not account for so many: look for a change of panel, guideline or processing.")
        elif self.flipped:
            told.append("Too few pairs have repeated votes to say how many flips honest relabelling would give.")
        if self.flipped > _NEARLY_ALL * self.pairs:
            told.append("Nearly every label is reversed: check whether two columns were swapped.")
        if self.to_tie or self.from_tie:
            told.append(f"Apart from flips, {self.to_tie:,} became a tie and {self.from_tie:,} ceased to be one.")
        if not self.pairs or self.matched_by.endswith("alone"):
            told.append(f"Pairs were matched by {self.matched_by}.")
        return told

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("old", "new", *COUNTS, "matched_by")} | {
            "expected_flips": self.expected_flips and self.expected_flips.to_dict(),
            "flipped_votes": self.flipped_votes.tolist(),
        }


def overlap(names: tuple[str, str], old: VoteLog, new: VoteLog, matching: Matching) -> Overlap:
    logs, size = ((old, matching.old), (new, matching.new)), matching.size
    counts = [tallies(log, keys, size) for log, keys in logs]
    (in_old, in_new), (was, now) = (each.any(axis=1) for each in counts), map(majority, counts)
    shared, flipped = in_old & in_new, was * now < 0

    expected = None
    # The old log comes first, or damage to the new one would pass for disagreement and excuse itself.
    for (log, keys), own, other in zip(logs, counts, counts[::-1], strict=True):
        if expected is None and shared.any() and (repeated := repeated_votes(log, keys, size)) is not None:
            expected = expected_flips(repeated, own[shared], other[shared].sum(axis=1))

    rows = np.column_stack(
        [_for_the_label(*each, label * flipped) for each, label in zip(logs, (was, now), strict=True)]
    )
    rows = rows[np.argsort(rows[:, 1])]
    votes = np.column_stack([old.numbering[rows[:, 0]], new.numbering[rows[:, 1]]]) + 1
    shown = np.linspace(0, len(rows), min(_EXAMPLES, len(rows)), endpoint=False).astype(int)
    kinds = (
        shared,
        in_new & ~in_old,
        in_old & ~in_new,
        flipped,
        shared & (was != 0) & (now == 0),
        shared & (was == 0) & (now != 0),
    )
    return Overlap(
        old=names[0],
        new=names[1],
        matched_by=matching.by,
        **{name: int(pairs.sum()) for name, pairs in zip(COUNTS, kinds, strict=True)},
        expected_flips=expected,
        flipped_votes=votes,
        examples=[Flip(int(votes[place, 0]), example(new, rows[place, 1])) for place in shown],
    )


def _for_the_label(log: VoteLog, keys: Keys, label: Floats) -> Ints:
    """For each pair whose label is not 0, in the order of their codes, the first row that votes that way."""
    rows = np.flatnonzero(answer(log, keys) * label[keys.pair] > 0)
    return rows[np.unique(keys.pair[rows], return_index=True)[1]]
