"""A large column of lists or objects, with each cell held as bytes until it is looked at.

As Python's lists, dictionaries and strings, chats take about three times their size on disk. The bytes are pickles that
this process has made from parsed cells; none is ever read from a file.
"""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray, ExtensionDtype, take
from pandas.api.indexers import check_array_indexer
from pandas.api.types import is_integer, is_list_like, is_scalar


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


def pack(cell: Any) -> bytes | None:
    return None if type(cell) is not list and is_scalar(cell) and pd.isna(cell) else pickle.dumps(cell)


def _unpack(held: bytes | None) -> Any:
    return None if held is None else pickle.loads(held)


def objects(cells: Iterable[Any]) -> NDArray[Any]:
    """`np.array` would take lists of equal length for rows."""
    return np.fromiter(cells, object)


class Packed(ExtensionArray):  # type: ignore[misc]
    """What pandas asks of a column type. Selections share the bytes."""

    dtype = PackedDtype()

    def __init__(self, held: NDArray[Any]) -> None:
        self._held = held

    @classmethod
    def _from_sequence(cls, scalars: Iterable[Any], *, dtype: Any = None, copy: bool = False) -> "Packed":
        return cls(objects(map(pack, scalars)))

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence["Packed"]) -> "Packed":
        return cls(np.concatenate([each._held for each in to_concat]))

    def __len__(self) -> int:
        return len(self._held)

    def __iter__(self) -> Iterator[Any]:
        return map(_unpack, self._held)

    def __getitem__(self, rows: Any) -> Any:
        return _unpack(self._held[rows]) if is_integer(rows) else Packed(self._held[check_array_indexer(self, rows)])

    def __setitem__(self, rows: Any, cells: Any) -> None:
        are_several = is_list_like(cells) and not is_integer(rows)
        self._held[check_array_indexer(self, rows)] = objects(map(pack, cells)) if are_several else pack(cells)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return objects(self).astype(dtype or object, copy=False)

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == other

    @property
    def nbytes(self) -> int:
        return sum(map(len, filter(None, self._held)))

    def isna(self) -> NDArray[np.bool_]:
        return ~self._held.astype(bool)

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> "Packed":
        held = take(self._held, indices, allow_fill=allow_fill)
        if allow_fill:
            held[np.asarray(indices) < 0] = pack(fill_value)
        return Packed(held)

    def copy(self) -> "Packed":
        return Packed(self._held.copy())
