"""Pairs that are yet to be labelled, with their gold and twins."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from prefaudit.designs.key import Kind, StoredPair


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

    def of_kind(self, kind: Kind) -> list[int]:
        return [number for number, pair in enumerate(self.pairs) if pair.kind == kind]
