"""Columns that hold gigabytes of text, changed and coded without a second copy.

Arrow copies a whole column to drop or alter one cell. Here the result is made of slices of the original instead. Such a
column is slow to take rows from, so a finished log is `compacted`.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prefaudit.votes.arrays import Ints, Mask
from prefaudit.votes.dtypes import TEXT

BULKY_BYTES, BULKY_CELL_BYTES = 1 << 23, 64
"""A column is bulky from this size, unless its cells are as short as ids."""
_BYTES_AT_ONCE = 1 << 23
_MOST_SPLICED = 0.1
"""With a larger share of the cells changed, the slices would cost more than a copy."""
Table = TypeVar("Table", pd.Series, pd.DataFrame)


def is_bulky(column: pd.Series | pd.Index) -> bool:
    return bool(column.dtype == TEXT and column.array.nbytes > max(BULKY_BYTES, BULKY_CELL_BYTES * len(column)))


def _chunked(column: pd.Series | pd.Index) -> pa.ChunkedArray:
    return column.array.__arrow_array__()


def as_column(chunks: list[pa.Array], index: pd.Index | None = None, name: object = None) -> pd.Series:
    return pd.Series(pa.chunked_array(chunks, pa.large_string()), index, TEXT, name)


def batches(sizes: Ints) -> list[slice]:
    """Runs of things with these sizes that take a few megabytes each."""
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // _BYTES_AT_ONCE, prepend=-1)).tolist()
    return list(map(slice, starts, [*starts[1:], len(sizes)]))


def _sizes(texts: pa.Array | pa.ChunkedArray) -> Ints:
    return pc.binary_length(texts).fill_null(0).to_numpy()


def _pieces(column: pd.Series) -> Iterator[tuple[slice, pa.ChunkedArray]]:
    texts = _chunked(column)
    return ((rows, texts[rows]) for rows in batches(_sizes(texts)))


def _spliced(texts: pa.ChunkedArray, gone: Mask, new: pa.ChunkedArray | None = None) -> list[pa.Array]:
    """Without the cells that are `gone`, or with those of `new` in their places."""
    if gone.mean() > _MOST_SPLICED:
        return (texts.filter(~gone) if new is None else new).chunks
    chunks, start = [], 0
    for row in np.flatnonzero(gone).tolist():
        # A slice of `new` would keep all of it alive.
        chunks += texts[start:row].chunks + ([] if new is None else [pa.concat_arrays(new[row : row + 1].chunks)])
        start = row + 1
    return chunks + texts[start:].chunks


def kept_rows(table: Table, rows: Mask) -> Table:
    """`table[rows]`."""
    if isinstance(table, pd.DataFrame):
        if not any(is_bulky(column) for _, column in table.items()):
            return table[rows]
        columns = {place: kept_rows(column, rows) for place, (_, column) in enumerate(table.items())}
        kept = pd.DataFrame(columns, copy=False).set_axis(table.columns, axis=1)
        kept.attrs = table.attrs
        return kept
    if not is_bulky(table):
        return table[rows]
    chunks = [chunk for part, texts in _pieces(table) for chunk in _spliced(texts, ~rows[part])]
    return as_column(chunks, table.index[rows], table.name)


def amended(column: pd.Series, amend: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`amend(column)`, for a function that treats each text by itself and changes few."""
    if not is_bulky(column):
        return amend(column)
    chunks = []
    for rows, texts in _pieces(column):
        new = _chunked(amend(as_column(texts.chunks, column.index[rows], column.name)))
        differs = pc.coalesce(pc.not_equal(texts, new), pc.xor(texts.is_null(), new.is_null()))
        chunks += _spliced(texts, differs.to_numpy(), new)
    return as_column(chunks, column.index, column.name)


def compacted(table: pd.DataFrame) -> pd.DataFrame:
    """In place and one column at a time, so that the slices of each are freed before the next is copied."""
    for name in table.columns[~table.columns.duplicated(keep=False)]:
        if table[name].dtype == TEXT and _chunked(table[name]).num_chunks > 1:
            table[name] = as_column([pa.concat_arrays(_chunked(table[name]).chunks)], table.index)
            pa.default_memory_pool().release_unused()
    return table


def taken(texts: pd.Index, rows: Ints) -> pd.Index:
    """`texts[rows]`, for which Arrow would first join all the chunks."""
    chunks = _chunked(texts).chunks
    starts = np.cumsum([0, *map(len, chunks)])
    chunk = np.searchsorted(starts, rows, side="right") - 1
    order = np.argsort(chunk, kind="stable")
    used, firsts = np.unique(chunk[order], return_index=True)
    own = zip(used, np.split(rows[order], firsts)[1:], strict=True)
    parts = pa.chunked_array([chunks[each].take(places - starts[each]) for each, places in own], pa.large_string())
    return pd.Index(as_column(parts.take(np.argsort(order)).chunks))


def sorted_codes(texts: pd.Index) -> Ints:
    """Codes from 0 in sorted order, and missing texts last. `pd.factorize` would copy each distinct text twice."""
    order = pc.sort_indices(_chunked(texts)).to_numpy().astype(np.int64)
    sizes = pc.binary_length(_chunked(texts)).fill_null(-1).to_numpy()[order]
    is_new = np.diff(sizes, prepend=-2) != 0
    doubtful = np.flatnonzero(~is_new & (sizes > 0))
    for part in batches(sizes[doubtful]):
        places = doubtful[part]
        is_new[places] = taken(texts, order[places]) != taken(texts, order[places - 1])
    codes = np.empty(len(texts), dtype=np.int64)
    codes[order] = np.cumsum(is_new) - 1
    return codes
