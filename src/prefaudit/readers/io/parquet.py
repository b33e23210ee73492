"""Parquet."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from prefaudit.errors import InputError
from prefaudit.files import MOST_EXPANSION
from prefaudit.readers import limits
from prefaudit.readers.io.frames import EXACT_INTEGERS, from_frame
from prefaudit.readers.source import Source
from prefaudit.readers.values.gathering import ROWS_AT_ONCE, AnyColumn, TextColumn
from prefaudit.votes import long_texts

MAGIC = b"PAR1"
_ROWS_AT_ONCE = 1 << 16
_DELTA_ROWS_AT_ONCE = 64
_BUFFER_BYTES = 1 << 20
_TEXTS = (pa.string(), pa.large_string())


def read_parquet(file: Path | bytes) -> Source:
    """Call `checked_size` first."""
    with _opened(file) as stream:
        return from_frame(_as_frame(parquet.ParquetFile(stream, pre_buffer=False, buffer_size=_BUFFER_BYTES)))


def checked_size(file: Path | bytes) -> int:
    """The bytes that it unpacks to, if it is within the limits."""
    with _opened(file) as stream:
        return _checked_size(stream)


@contextmanager
def _opened(file: Path | bytes) -> Iterator[pa.NativeFile]:
    try:
        # Python opens it, since Arrow cannot open a name that is not UTF-8.
        with file.open("rb") if isinstance(file, Path) else io.BytesIO(file) as stream:
            yield pa.PythonFile(stream, "r")
    except (pa.ArrowException, OSError) as error:
        raise InputError("the Parquet file is truncated or damaged.") from error


def _as_frame(file: parquet.ParquetFile) -> pd.DataFrame:
    """As `pd.read_parquet` would give it, but with exact integers, which pandas 2 has no way to ask for."""
    schema, bulky = file.schema_arrow, _bulky_columns(file)
    table = file.read([name for name in schema.names if name not in bulky] if bulky else None, use_threads=False)
    frame = table.to_pandas(**EXACT_INTEGERS)
    if bulky:
        frame = frame if len(frame) else pd.DataFrame(index=pd.RangeIndex(file.metadata.num_rows))
        order = [name for name in schema.names if name in bulky or name in frame]
        for name in bulky:
            frame.insert(order.index(name), name, _gathered(file, name).array)
    if attrs := (schema.metadata or {}).get(b"PANDAS_ATTRS"):
        frame.attrs = json.loads(attrs)
    return frame


def _bulky_columns(file: parquet.ParquetFile) -> list[str]:
    """Those with much text, by itself or inside lists and objects. An index, or a name that is unclear, is not one."""
    schema, sizes = file.schema_arrow, Counter[str]()
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.physical_type == "BYTE_ARRAY":
                sizes[chunk.path_in_schema.partition(".")[0]] += chunk.total_uncompressed_size
    least = max(long_texts.BULKY_BYTES, long_texts.BULKY_CELL_BYTES * file.metadata.num_rows)
    if len(set(schema.names)) < len(schema) or any("." in name for name in schema.names):
        return []
    return [
        field.name
        for field in schema
        if sizes[field.name] > least
        and (field.type in _TEXTS or pa.types.is_nested(field.type))
        and field.name not in (schema.pandas_metadata or {}).get("index_columns", ())
    ]


def _gathered(file: parquet.ParquetFile, name: str) -> pd.Series:
    batches = (batch.column(0) for batch in file.iter_batches(ROWS_AT_ONCE, columns=[name], use_threads=False))
    if file.schema_arrow.field(name).type in _TEXTS:
        texts = TextColumn()
        for batch in batches:
            texts.add(batch)
        return long_texts.as_column([texts.finish()])
    cells = AnyColumn()
    for batch in batches:
        # Lists are packed several times as fast as arrays.
        cells.add([list(cell) if isinstance(cell, np.ndarray) else cell for cell in batch.to_pandas(**EXACT_INTEGERS)])
    return cells.finish(pd.RangeIndex(file.metadata.num_rows))


def _checked_size(stream: pa.NativeFile) -> int:
    metadata, most = parquet.read_metadata(stream), MOST_EXPANSION * stream.size()
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    leaves = [metadata.schema.column(index) for index in range(metadata.num_columns)]
    limits.check_table(metadata.num_rows, len(leaves))
    # A list takes up to two of Parquet's levels.
    deepest = max((leaf.max_definition_level for leaf in leaves), default=0)
    limits.check_count(deepest, 2 * limits.MOST_LEVELS, "Parquet levels of nesting")
    limits.check_unpacked(stored := sum(group.total_byte_size for group in groups), most)
    chunks = [(leaf, group.column(index)) for group in groups for index, leaf in enumerate(leaves)]
    limits.check_count(sum(chunk.num_values for _, chunk in chunks), limits.MOST_CELLS, "cells")

    # The sizes above count a repeated text once. Left as dictionaries, texts can be measured without being repeated.
    size = sum(chunk.num_values * max(0, leaf.length) for leaf, chunk in chunks)
    limits.check_unpacked(size, most)
    delta = {leaf.path for leaf, chunk in chunks if any("BYTE_ARRAY" in name for name in chunk.encodings)}
    coded = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY" and leaf.path not in delta]
    file = parquet.ParquetFile(stream, read_dictionary=coded, pre_buffer=False, buffer_size=_BUFFER_BYTES)
    for paths, rows in ((coded, _ROWS_AT_ONCE), (sorted(delta), _DELTA_ROWS_AT_ONCE)):
        for group in range(len(groups) if paths else 0):
            for batch in file.iter_batches(rows, [group], paths, use_threads=False):
                size += sum(map(_text_bytes, batch.columns))
                limits.check_unpacked(size, most)
    return max(size, stored)


def _text_bytes(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else array.nbytes
