"""Parquet."""

import io

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from prefaudit.errors import InputError
from prefaudit.readers.source import Source

MAGIC = b"PAR1"
MOST_ROWS = 50_000_000


def read_parquet(content: bytes, limit: int) -> Source:
    try:
        metadata = parquet.read_metadata(io.BytesIO(content))
        size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        if size > limit or metadata.num_rows > MOST_ROWS:
            raise InputError(f"the table is past the limit of {limit >> 20:,} MiB or {MOST_ROWS:,} rows.")
        return from_frame(pd.read_parquet(io.BytesIO(content)))
    except (pa.ArrowException, OSError) as error:
        raise InputError("the Parquet file is truncated or damaged.") from error


def from_frame(frame: pd.DataFrame) -> Source:
    named_index = any(name is not None and name not in frame.columns for name in frame.index.names)
    cells = frame.reset_index() if named_index else frame
    return Source(cells.set_axis(pd.RangeIndex(1, len(frame) + 1)))
