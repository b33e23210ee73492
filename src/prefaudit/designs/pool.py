"""Pairs that are yet to be labelled, with their gold and twins."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from prefaudit.actions.review_key import ReviewKey, fingerprint
from prefaudit.designs.key import Kind, StoredPair


def fingerprint_of(pair: StoredPair) -> str:
    return fingerprint(pair.context.get("prompt"), (response.text for response in pair.responses))


@dataclass(frozen=True, eq=False)
class PairPool:
    pairs: list[StoredPair]
    places: pd.DataFrame
    """The file, unit and number of each pair's row. Twins that were made have none, and come last in `pairs`."""
    left_out: pd.DataFrame
    """The same for the other rows, with a reason."""
    unnumbered: Counter[str]
    """Blank rows and repeated headers."""
    notes: list[str]
    """How the files were decoded."""
    offers_twins: bool
    """Whether any row was meant as a twin, even if it cannot be used."""
    earlier: ReviewKey | None = None
    """Where the ordinary pairs are those of a review, its key. They are then in order, the most valuable first."""
    criteria: dict[int, set[str]] = field(default_factory=dict)
    """For each of a review's pairs, the criteria under which it is listed."""

    def of_kind(self, kind: Kind) -> list[int]:
        return [number for number, pair in enumerate(self.pairs) if pair.kind == kind]

    def without(self, reasons: Mapping[int, str]) -> "PairPool":
        """With these pairs among the rows left out. It is for a pool that has no made twins yet."""
        kept = [number for number in range(len(self.pairs)) if number not in reasons]
        gone = self.places.iloc[list(reasons)].assign(reason=list(reasons.values()))
        return replace(
            self,
            pairs=[self.pairs[number] for number in kept],
            places=self.places.iloc[kept].reset_index(drop=True),
            left_out=pd.concat([self.left_out, gone], ignore_index=True) if reasons else self.left_out,
            criteria={place: self.criteria[number] for place, number in enumerate(kept) if number in self.criteria},
        )
