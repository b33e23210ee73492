"""Rows read are rows used plus rows skipped, also where one row holds several answers."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import pandas as pd

from prefaudit.readers.source import Source
from prefaudit.votes.schema import Provenance


@dataclass(frozen=True)
class RowCounts:
    rows_used: int
    skipped: Counter[str]
    """Rows that gave no vote, each under the first reason met in it."""
    skipped_answers: Counter[str]
    """Answers left out of rows that did give a vote."""

    @classmethod
    def of(cls, source: Source, votes: pd.Index) -> "RowCounts":
        def rows(places: pd.Index) -> int:
            return sum(source.spans.get(place, 1) for place in places) if source.spans else len(places)

        used = counted = source.places(votes).unique()
        skipped, answers = Counter(source.skipped), Counter[str]()
        for reason, places in source.dropped:
            answers[reason] += int(places.isin(used).sum())
            lost = places[~places.isin(counted)].unique()
            skipped[reason] += rows(lost)
            counted = counted.append(lost)
        return cls(rows(used), +skipped, +answers)


def without_votes(source: Source) -> pd.DataFrame:
    """For a file whose rows were all skipped."""
    return Provenance(skipped=dict(RowCounts.of(source, source.cells.index[:0]).skipped)).attach(pd.DataFrame())


def updated_provenance(earlier: Provenance, source: Source, table: pd.DataFrame, origins: dict[str, str]) -> Provenance:
    """With the rows and columns that `table` used. `origins` has the source column behind each role."""
    counts = RowCounts.of(source, table.index)
    used = {part.strip() for name in origins.values() for part in (name, *re.split("[.+]", name))}
    unused = [name for name in source.names if name and name not in used]
    return replace(
        earlier,
        columns=earlier.columns or origins,
        unused=earlier.unused if earlier.columns else unused,
        skipped=dict(counts.skipped + Counter(earlier.skipped)),
        skipped_answers=dict(counts.skipped_answers + Counter(earlier.skipped_answers)),
        rows_used=earlier.rows_used if counts.rows_used == len(table) else counts.rows_used,
    )
