"""Training pairs as JSON Lines or Parquet, in a form that Hugging Face's `datasets` loads unchanged."""

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from itertools import chain
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from prefaudit.errors import InputError
from prefaudit.exports.pair_table import PairTable
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Mask

_PICTURE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_IMAGE = {"_type": "Image"}
_IMAGE_COLUMNS = {"image": (_PICTURE, _IMAGE), "images": (pa.list_(_PICTURE), {"_type": "List", "feature": _IMAGE})}
"""The type of each, and the note that tells `datasets` to decode it."""
_NOT_IN_JSON = "JSON cannot hold. Write a .parquet file"
_NOT_IN_PARQUET = "cannot be kept among values of several shapes. Give them one shape, or drop the column"


def write_json_lines(pairs: PairTable, rows: Mask, file: BinaryIO) -> None:
    for batch in pairs.batches(rows):
        records = (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))
        try:
            lines = [*map(_JSON.encode, records), ""]
        except (_BinaryError, ValueError):
            for name, values in batch.items():  # to name the column
                _as_json(name, values, _NOT_IN_JSON)
            raise
        file.write("\n".join(lines).encode())


def parquet_schema(pairs: PairTable) -> pa.Schema:
    """Of all the rows, since the splits of one dataset must have the same types."""
    examples: dict[str, dict[tuple[pa.DataType, bool], list[Any]]] = {name: {} for name in pairs.names}
    for name, values in pairs.varieties():
        examples[name].setdefault((_type_of(name, values), None in values), values)
    types = {name: _type_of(name, list(chain(*found.values()))) for name, found in examples.items()}
    features = {}
    for name, (kind, feature) in _IMAGE_COLUMNS.items():
        if name in types and _holds_pictures(types[name], kind):
            types[name], features[name] = kind, feature
    return pa.schema(types, {"huggingface": json.dumps({"info": {"features": features}})} if features else None)


def write_parquet(pairs: PairTable, schema: pa.Schema, rows: Mask, file: BinaryIO) -> None:
    with parquet.ParquetWriter(file, schema) as writer:
        for batch in pairs.batches(rows):
            writer.write_table(pa.table([_as_arrow(field, batch[field.name]) for field in schema], schema=schema))


def _type_of(name: str, values: list[Any]) -> pa.DataType:
    """Arrow gives every object the members of all the others, and every number one type. JSON keeps each as it is."""
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        array = pa.array(values)
        read = array.to_pylist()
        if "struct<>" not in str(array.type) and read == values and _integers(read) == _integers(values):
            return array.type
    if not hasattr(pa, "json_"):
        raise InputError(
            f"The column '{excerpt(name)}' holds values of several shapes, which Parquet keeps only with pyarrow 19 or "
            "later. Upgrade pyarrow, or write a .jsonl file."
        )
    return pa.list_(pa.json_()) if all(isinstance(value, list) for value in values) else pa.json_()


def _as_arrow(field: pa.Field, values: list[Any]) -> pa.Array:
    if _is_json(field.type):
        written = _as_json(field.name, values, _NOT_IN_PARQUET)
        return pa.array(
            [None if each is None else text for each, text in zip(values, written, strict=True)], field.type
        )
    if pa.types.is_list(field.type) and _is_json(field.type.value_type):
        members = pa.array(_as_json(field.name, chain(*values), _NOT_IN_PARQUET), pa.json_())
        return pa.ListArray.from_arrays(pd.Series([0, *map(len, values)]).cumsum().to_numpy("int32"), members)
    return pa.array(values, field.type)


def _is_json(kind: pa.DataType) -> bool:
    return getattr(kind, "extension_name", "") == "arrow.json"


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


class _BinaryError(Exception):
    pass


def _spelt_out(value: Any) -> str:
    if isinstance(value, bytes):
        raise _BinaryError
    return value.isoformat() if isinstance(value, date) else str(value)


_JSON = json.JSONEncoder(default=_spelt_out, allow_nan=False, check_circular=False)


def _as_json(name: str, values: Iterable[Any], advice: str) -> list[str]:
    try:
        return list(map(_JSON.encode, values))
    except (_BinaryError, ValueError) as error:
        held = "binary data, such as images" if isinstance(error, _BinaryError) else "an infinite number"
        raise InputError(f"The column '{excerpt(name)}' holds {held}, which {advice}.") from error
