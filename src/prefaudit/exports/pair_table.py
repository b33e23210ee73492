"""The rows of an export. Their texts stay in the vote log, and are laid out a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from prefaudit.exports.layouts import have_messages, laid_out, laid_out_lists, text_names
from prefaudit.readers.values.packed import holds_objects
from prefaudit.readers.values.written import as_python
from prefaudit.votes.arrays import Ints, Mask
from prefaudit.votes.log import VoteLog

ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class PairTable:
    log: VoteLog
    layout: str
    sides: pd.DataFrame
    """The `row` of the log that has each pair's texts, in order, and whether `left_is_chosen`."""
    others: pd.DataFrame
    """Row for row with `sides`: the columns that follow the texts."""

    def __len__(self) -> int:
        return len(self.sides)

    @property
    def names(self) -> list[str]:
        return [*text_names(self.log), *self.others]

    def frame(self, rows: Mask) -> pd.DataFrame:
        own = [name for name, column in self.others.items() if not is_numeric_dtype(column)]
        others = self.others[rows].astype(dict.fromkeys(own, object))
        table = pd.concat([laid_out(self.sides[rows], self.log, self.layout), others], axis=1)
        return table.reset_index(drop=True)

    def batches(self, rows: Mask) -> Iterator[dict[str, list[Any]]]:
        """Each column's values, as Python's own."""
        for places in _in_batches(rows):
            texts = laid_out_lists(self.sides.iloc[places], self.log, self.layout)
            yield texts | {name: _values(column.iloc[places]) for name, column in self.others.items()}

    def varieties(self) -> Iterator[tuple[str, list[Any]]]:
        """Batches of one column's values, which between them have every shape of value that the column holds."""
        every = np.arange(len(self))
        for places in _in_batches((every == 0) | have_messages(self.log)[self.sides["row"]]):
            yield from laid_out_lists(self.sides.iloc[places], self.log, self.layout).items()
        for name, column in self.others.items():
            rows = holds_objects(column) | (every == column.notna().argmax())
            yield from ((name, _values(column.iloc[places])) for places in _in_batches(rows))


def _in_batches(rows: Mask) -> list[Ints]:
    places = np.flatnonzero(rows)
    return [places[start : start + ROWS_AT_ONCE] for start in range(0, len(places), ROWS_AT_ONCE)]


def _values(column: pd.Series) -> list[Any]:
    if holds_objects(column):
        return list(map(as_python, column.tolist()))
    return column.to_numpy(object, na_value=None).tolist()
