"""Training pairs as JSON Lines or Parquet, in a form that Hugging Face's `datasets` loads unchanged."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import compress
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from prefaudit.errors import InputError
from prefaudit.readers.values.written import as_python
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Mask

_PICTURE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_IMAGE = {"_type": "Image"}
_IMAGE_COLUMNS = {"image": (_PICTURE, _IMAGE), "images": (pa.list_(_PICTURE), {"_type": "List", "feature": _IMAGE})}
"""The type of each, and the note that tells `datasets` to decode it."""


def as_json_lines(pairs: pd.DataFrame, parts: Sequence[Mask]) -> list[bytes]:
    """A file for each part of the rows."""
    advice = "JSON cannot hold. Write a .parquet file"
    keys = [json.dumps(name) for name in pairs]
    columns = [_as_json(name, _values(column), advice) for name, column in pairs.items()]

    def lines(part: Mask) -> Iterator[str]:
        for row in compress(zip(*columns, strict=True), part):
            yield "{" + ", ".join(map("{}: {}".format, keys, row)) + "}\n"

    return ["".join(lines(part)).encode() for part in parts]


def as_parquet(pairs: pd.DataFrame, parts: Sequence[Mask]) -> list[bytes]:
    """A file for each part of the rows. All have the same types, as the splits of one dataset must."""
    columns, features = {name: _as_arrow(name, _values(column)) for name, column in pairs.items()}, {}
    for name, (kind, feature) in _IMAGE_COLUMNS.items():
        if name in columns and _holds_pictures(columns[name].type, kind):
            columns[name], features[name] = pa.array(_values(pairs[name]), kind), feature
    table = pa.table(
        columns, metadata={"huggingface": json.dumps({"info": {"features": features}})} if features else None
    )
    files = [io.BytesIO() for _ in parts]
    for part, file in zip(parts, files, strict=True):
        parquet.write_table(table if part.all() else table.filter(part), file)
    return [file.getvalue() for file in files]


def _values(column: pd.Series) -> list[Any]:
    return [as_python(value) for value in column.tolist()]


def _as_arrow(name: str, values: list[Any]) -> pa.Array:
    """Arrow gives every object the members of all the others, and every number one type. JSON keeps each as it is."""
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        array = pa.array(values)
        read = array.to_pylist()
        if "struct<>" not in str(array.type) and read == values and _integers(read) == _integers(values):
            return array
    if not hasattr(pa, "json_"):
        raise InputError(
            f"The column '{excerpt(name)}' holds values of several shapes, which Parquet keeps only with pyarrow 19 or "
            "later. Upgrade pyarrow, or write a .jsonl file."
        )
    advice = "cannot be kept among values of several shapes. Give them one shape, or drop the column"
    if all(isinstance(value, list) for value in values):
        members = pa.array(_as_json(name, [member for value in values for member in value], advice), pa.json_())
        return pa.ListArray.from_arrays(pd.Series([0, *map(len, values)]).cumsum().to_numpy("int32"), members)
    written = _as_json(name, values, advice)
    return pa.array([None if value is None else text for value, text in zip(values, written, strict=True)], pa.json_())


def _integers(value: Any) -> int:
    """How many whole numbers it holds, since 3 equals 3.0."""
    if isinstance(value, list | dict):
        return sum(map(_integers, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int)


def _holds_pictures(found: pa.DataType, kind: pa.DataType) -> bool:
    if pa.types.is_list(kind):
        return pa.types.is_list(found) and _holds_pictures(found.value_type, _PICTURE)
    return pa.types.is_struct(found) and {(field.name, str(field.type)) for field in found} in (
        {("bytes", "binary"), ("path", "string")},
        {("bytes", "binary"), ("path", "null")},
        {("bytes", "null"), ("path", "string")},
    )


def _as_json(name: str, values: list[Any], advice: str) -> list[str]:
    def spelt_out(value: Any) -> str:
        if isinstance(value, bytes):
            raise InputError(f"The column '{excerpt(name)}' holds binary data, such as images, which {advice}.")
        return value.isoformat() if isinstance(value, date) else str(value)

    encode = json.JSONEncoder(default=spelt_out, allow_nan=False).encode
    try:
        return list(map(encode, values))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The column '{excerpt(name)}' holds an infinite number, which {advice}.") from error
