"""A table's columns as arrays. Each is read once, however many selections of the rows ask for it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes
from prefaudit.votes.long_texts import amended, is_bulky, sorted_codes
from prefaudit.votes.texts import Texts


@dataclass(frozen=True, eq=False)
class Columns:
    _source: pd.DataFrame
    _rows: Ints | None = None
    """Places in the source; None for all of it."""
    _memory: dict[Hashable, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._source if self._rows is None else self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self._source

    def take(self, rows: Ints) -> "Columns":
        return Columns(self._source, rows if self._rows is None else self._rows[rows], self._memory)

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._source if self._rows is None else self._source.iloc[self._rows]

    @property
    def source(self) -> pd.DataFrame:
        return self._source

    def series(self, name: str) -> pd.Series:
        if self._rows is not None and len(self._rows) == 1:
            # To take even one row, Arrow would copy the whole column.
            return self._source[name].iloc[self._rows[0] : self._rows[0] + 1]
        return self._source[name] if self._rows is None else self._source[name].iloc[self._rows]

    def once(self, key: Hashable, read: Callable[["Columns"], Any]) -> Any:
        """What `read` makes of all the rows."""
        if key not in self._memory:
            self._memory[key] = read(Columns(self._source, None, self._memory))
        return self._memory[key]

    def _own(self, values: NDArray[Any]) -> NDArray[Any]:
        if self._rows is not None:
            return values.take(self._rows, axis=-1)
        shared = values.view()
        shared.flags.writeable = False
        return shared

    def array(self, key: Hashable, read: Callable[["Columns"], NDArray[Any]]) -> NDArray[Any]:
        """These rows' part of an array whose last axis runs over all the rows."""
        return self._own(self.once(key, read))

    def renumbered(self, key: Hashable, read: Callable[["Columns"], Ints]) -> Ints:
        """The same for codes, which stay in order and without gaps."""
        codes = self.array(key, read)
        return codes if self._rows is None else joint_codes(codes.ravel()).reshape(codes.shape)

    def numbering(self) -> Ints:
        return self._own(self._source.index.to_numpy())

    def filled(self, name: str) -> Mask:
        if name not in self:
            return np.zeros(len(self), dtype=bool)
        return self.array(("filled", name), lambda every: every.series(name).notna().to_numpy())

    def equals(self, name: str, value: str) -> Mask:
        if name not in self:
            return np.zeros(len(self), dtype=bool)
        return self.array(("equals", name, value), lambda every: (every.series(name) == value).to_numpy(dtype=bool))

    def numbers(self, name: str) -> Floats:
        return self._own(self._source[name].to_numpy(dtype=float))

    def codes(self, name: str) -> Ints:
        """In sorted order. Rows without a value share the last code, as do all rows when the column is absent."""
        if name not in self:
            return np.zeros(len(self), dtype=np.int64)
        return self.renumbered(("codes", name), lambda every: _codes(every.series(name)))

    def side_codes(self, suffix: str) -> tuple[Ints, pd.Index]:
        """Codes for `left<suffix>` and `right<suffix>` as two rows, into the sorted values of the whole source."""
        codes, values = self.once(
            ("sides", suffix), lambda every: _coded_together(*map(every.series, (f"left{suffix}", f"right{suffix}")))
        )
        return self._own(codes), values

    def text_codes(self) -> tuple[Ints, Texts]:
        """The same for the responses' texts."""
        codes, texts = self.once("texts", lambda every: _texts(*map(every.series, ("left_text", "right_text"))))
        return self._own(codes), texts


def _codes(column: pd.Series) -> Ints:
    return sorted_codes(pd.Index(column, copy=False)) if is_bulky(column) else joint_codes(column)


def _texts(left: pd.Series, right: pd.Series) -> tuple[Ints, Texts]:
    if not (left.dtype == right.dtype and (is_bulky(left) or is_bulky(right))):
        codes, values = _coded_together(left, right)
        return codes, Texts(values)
    sides = [amended(side, lambda texts: texts.fillna("")) if side.hasnans else side for side in (left, right)]
    cells = pd.Index(pd.concat(sides, ignore_index=True), copy=False)
    codes = sorted_codes(cells)
    return codes.reshape(2, -1), Texts(cells, first_rows(codes))


def _coded_together(left: pd.Series, right: pd.Series) -> tuple[Ints, pd.Index]:
    if not all(isinstance(side.dtype, pd.CategoricalDtype) and not side.hasnans for side in (left, right)):
        sides = pd.concat([left, right], ignore_index=True)
        codes, values = pd.factorize(sides.fillna("") if sides.hasnans else sides, sort=True)
        return codes.reshape(2, -1), values
    places, values = pd.factorize(left.cat.categories.append(right.cat.categories), sort=True)
    codes = np.empty((2, len(left)), dtype=np.int64)
    for row, side, own in zip(codes, (left, right), np.split(places, [len(left.cat.categories)]), strict=True):
        own.take(side.array.codes, out=row, mode="clip")
    return codes, values
