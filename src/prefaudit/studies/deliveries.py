"""What changed from one delivery to another: its pairs, their labels, and the phrases that those reward."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from prefaudit.studies.matching import match
from prefaudit.studies.overlap import Overlap, overlap
from prefaudit.studies.phrase_moves import PhraseMove, describe_moves, phrase_moves
from prefaudit.votes.log import VoteLog


@dataclass(frozen=True)
class Deliveries:
    overlap: Overlap
    """From the first to the last."""
    steps: list[Overlap]
    """Of three or more, from each to the next."""
    phrases: list[PhraseMove] | None
    """From the first to the last. None where they could not be searched."""

    @classmethod
    def of(cls, logs: Mapping[str, VoteLog]) -> "Deliveries":
        first, *between, last = logs
        ends = logs[first], logs[last]
        matching = match(*ends)
        steps = [
            overlap((old, new), logs[old], logs[new], match(logs[old], logs[new]))
            for old, new in pairwise(logs if between else ())
        ]
        return cls(overlap((first, last), *ends, matching), steps, phrase_moves(*ends, matching))

    @property
    def differ(self) -> bool:
        has_moved = any(each.has_moved for each in self.phrases or ())
        return has_moved or not all(each.is_unchanged for each in (self.overlap, *self.steps))

    def explain(self) -> list[str]:
        """The sentences that follow the overlap's counts."""
        steps = [each.describe() for each in self.steps]
        return [*self.overlap.explain(), *filter(None, [describe_moves(self.phrases or [])]), *steps]

    def to_dict(self) -> dict[str, Any]:
        return {
            "overlap": self.overlap.to_dict() | {"steps": [each.to_dict() for each in self.steps]},
            "phrases": self.phrases and [each.to_dict() for each in self.phrases],
        }
