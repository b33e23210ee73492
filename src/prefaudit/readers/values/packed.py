"""A large column of lists or objects, with each cell held as bytes until it is looked at.

As Python's lists, dictionaries and strings, chats take about three times their size on disk. The bytes are pickles that
this process has made from parsed cells; none is ever read from a file.
"""

import pickle
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray, ExtensionDtype
from pandas.api.indexers import check_array_indexer
from pandas.api.types import is_integer, is_list_like, is_scalar

from prefaudit.votes.arrays import Ints, Mask


class PackedDtype(ExtensionDtype):  # type: ignore[misc]
    name, type, na_value = "packed", object, np.nan

    @classmethod
    def construct_array_type(cls) -> Any:
        return Packed


def holds_objects(column: pd.Series) -> bool:
    """Whether the cells may be of any type."""
    return bool(column.dtype == object or isinstance(column.dtype, PackedDtype))


def held_like(column: pd.Series, cells: Iterable[Any]) -> pd.Series:
    """Other cells for the same rows, packed if the column's are."""
    if isinstance(column.dtype, PackedDtype):
        return pd.Series(Packed._from_sequence(cells), column.index, name=column.name)
    return pd.Series(objects(cells), column.index, object, column.name)


def pack(cells: Iterable[Any], buffer: bytearray) -> Ints:
    """Add them to the buffer, and return their spans."""
    spans = array("q")
    for cell in cells:
        if type(cell) is not list and is_scalar(cell) and pd.isna(cell):
            spans.extend((0, 0))
        else:
            spans.append(len(buffer))
            buffer += pickle.dumps(cell)
            spans.append(len(buffer))
    return np.array(spans, np.int64).reshape(-1, 2)


def objects(cells: Iterable[Any]) -> NDArray[Any]:
    """`np.array` would take lists of equal length for rows."""
    return np.fromiter(cells, object)


class Packed(ExtensionArray):  # type: ignore[misc]
    """What pandas asks of a column type.

    Selections share one buffer, which is only ever added to. Unlike millions of small ones, it goes back to the system
    when it is freed. `spans` has a row with each cell's start and end, which are 0 for a missing one.
    """

    dtype = PackedDtype()

    def __init__(self, buffer: bytearray, spans: Ints) -> None:
        self._buffer, self._spans = buffer, spans

    @classmethod
    def _from_sequence(cls, scalars: Iterable[Any], *, dtype: Any = None, copy: bool = False) -> "Packed":
        return cls(buffer := bytearray(), pack(scalars, buffer))

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence["Packed"]) -> "Packed":
        buffer, starts = bytearray(), {}
        for key, own in {id(each._buffer): each._buffer for each in to_concat}.items():
            starts[key] = len(buffer)
            buffer += own
        spans = [(each._spans + starts[id(each._buffer)]) * ~each.isna()[:, None] for each in to_concat]
        return cls(buffer, np.concatenate(spans))

    def __len__(self) -> int:
        return len(self._spans)

    def _cell(self, start: int, end: int) -> Any:
        return pickle.loads(self._buffer[start:end]) if end else None

    def __iter__(self) -> Iterator[Any]:
        return map(self._cell, self._spans[:, 0], self._spans[:, 1])

    def __getitem__(self, rows: Any) -> Any:
        if is_integer(rows):
            return self._cell(*self._spans[rows])
        return Packed(self._buffer, self._spans[check_array_indexer(self, rows)])

    def __setitem__(self, rows: Any, cells: Any) -> None:
        are_several = is_list_like(cells) and not is_integer(rows)
        self._spans[check_array_indexer(self, rows)] = pack(cells if are_several else [cells], self._buffer).squeeze()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return objects(self).astype(dtype or object, copy=False)

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == other

    @property
    def nbytes(self) -> int:
        return int(np.diff(self._spans).sum())

    def isna(self) -> Mask:
        return self._spans[:, 1] == 0

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> "Packed":
        # With `allow_fill`, -1 asks for the value that is put last here.
        spans = np.concatenate([self._spans, pack([fill_value], self._buffer)]) if allow_fill else self._spans
        return Packed(self._buffer, spans.take(np.asarray(indices, np.int64), axis=0))

    def copy(self) -> "Packed":
        return Packed(self._buffer, self._spans.copy())
