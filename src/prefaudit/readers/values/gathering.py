"""Columns that are built a batch of cells at a time, so that only one batch is ever held as Python's objects."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from prefaudit.readers.values.packed import Packed, objects, pack
from prefaudit.votes import long_texts
from prefaudit.votes.arrays import Ints, Mask

HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
ROWS_AT_ONCE = 2_000


class TextColumn:
    """Grows one buffer in place, where joining Arrow's chunks would take twice the memory."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._ends: list[Ints] = [np.zeros(1, dtype=np.int64)]
        self._filled: list[Mask] = [np.zeros(0, dtype=bool)]

    def add(self, texts: pa.Array) -> None:
        if len(texts):
            _, offsets, data = texts.cast(pa.large_string()).buffers()
            ends = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1]
            self._ends.append(ends[1:] - ends[0] + len(self._data))
            self._filled.append(texts.is_valid().to_numpy(zero_copy_only=False))
            self._data += memoryview(data or b"")[ends[0] : ends[-1]]

    def finish(self) -> pa.Array:
        ends, filled = np.concatenate(self._ends), np.concatenate(self._filled)
        validity = None if filled.all() else pa.py_buffer(np.packbits(filled, bitorder="little"))
        return pa.LargeStringArray.from_buffers(len(filled), pa.py_buffer(ends), pa.py_buffer(self._data), validity)


def _as_arrow(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeError:
        # JSON writers that cut a text short can leave half an emoji.
        return _as_arrow([text and HALF_A_CHARACTER.sub("\ufffd", text) for text in texts])


def text_columns(rows: Iterable[Sequence[str | None]], names: Sequence[str], index: pd.Index) -> dict[str, pd.Series]:
    columns, rows = [TextColumn() for _ in names], iter(rows)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        for column, texts in zip(columns, zip(*batch, strict=True), strict=True):
            column.add(_as_arrow(texts))
    return {name: long_texts.as_column([each.finish()], index) for name, each in zip(names, columns, strict=True)}


class AnyColumn:
    """Holds short cells as they are. From the first batch of long ones, it holds texts in Arrow and packs the rest."""

    def __init__(self, missing: int = 0) -> None:
        self._cells: list[Any] = [None] * missing
        self._texts: TextColumn | None = None
        self._buffer = bytearray()
        self._spans: list[Ints] = []

    def add(self, cells: list[Any]) -> None:
        if self._texts is None and not self._spans:
            if not _are_long(cells):
                self._cells += cells
                return
            cells, self._cells, self._texts = self._cells + cells, [], TextColumn()
        if self._texts is not None:
            if (texts := _only_texts(cells)) is not None:
                self._texts.add(texts)
                return
            self._spans.append(pack((text.as_py() for text in self._texts.finish()), self._buffer))
            self._texts = None
        self._spans.append(pack(cells, self._buffer))

    def finish(self, index: pd.Index) -> pd.Series:
        if self._texts is not None:
            return long_texts.as_column([self._texts.finish()], index)
        if self._spans:
            return pd.Series(Packed(self._buffer, np.concatenate(self._spans)), index)
        return pd.Series(objects(self._cells), index, object)


def _are_long(cells: list[Any]) -> bool:
    some = cells[:: len(cells) // 50 + 1]
    return sum(len(str(cell)) for cell in some) > long_texts.BULKY_CELL_BYTES * len(some)


def _only_texts(cells: list[Any]) -> pa.Array | None:
    """A JSON number is a subclass of `str`, and must stay one."""
    return _as_arrow(cells) if set(map(type, cells)) <= {str, type(None)} else None
