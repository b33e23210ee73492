"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers import limits
from prefaudit.readers.columns.names import KNOWN_NAMES, plain
from prefaudit.readers.source import Source
from prefaudit.readers.values.nested import DECODER, TOO_DEEP, check_depth
from prefaudit.readers.values.packed import objects

_SPACE = re.compile(r"[\s\ufeff]*")
_CUT_SHORT = re.compile(r"[\w\\.+-]{0,6}\s*")
_SHAPES = "Expected a list of objects, one object per line, or an object of equally long columns."


def read_json(text: str, header_names: frozenset[str], *, by_line: bool) -> Source:
    values = list(values_in(text))
    check_depth(value for _, value in values)
    if not values:
        raise InputError("the file is empty.")
    lines = [line for line, _ in values]
    if len(set(lines)) == len(lines) and (len(lines) > 1 or (by_line and _is_record(values[0][1], header_names))):
        return from_records([value for _, value in values], lines, "line")
    records = _records(values[0][1], header_names) if len(values) == 1 else [v for _, v in values]
    return from_records(records, list(range(1, len(records) + 1)), "record")


def _is_record(value: Any, names: frozenset[str]) -> bool:
    """The only line of a JSON Lines file may be one record, or a whole table."""
    return isinstance(value, dict) and any(
        plain(key) in names and not isinstance(member, list | dict) for key, member in value.items()
    )


def values_in(text: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line it starts on."""
    start, end, line = 0, 0, first_line
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            value, end = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cut_off = error.msg.startswith("Unterminated") or _CUT_SHORT.fullmatch(text, error.pos)
            problem = "the file looks truncated" if cut_off else f"column {error.colno}"
            where = first_line + error.lineno - 1
            raise InputError(f"line {where} is not valid JSON ({error.msg}); {problem}.") from error
        except RecursionError as error:
            raise InputError(f"line {line}: {TOO_DEEP}") from error
        yield line, value


def _records(document: Any, names: frozenset[str]) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"the JSON is a single value, not a table. {_SHAPES}")
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    # One record may hold lists too, of messages or options. A column holds no objects.
    columns = [
        key for key, value in lists.items() if plain(key) in names and not (value and isinstance(value[0], dict))
    ]
    is_one_chat = any(value and isinstance(value[0], dict) and "role" in value[0] for value in lists.values())
    if len(columns) > 1 and not is_one_chat:
        if len({len(column) for column in lists.values()}) > 1:
            raise InputError(f"the JSON's columns differ in length. {_SHAPES}")
        notes = {key: value for key, value in document.items() if key not in lists and plain(key) not in KNOWN_NAMES}
        limits.check_table(len(lists[columns[0]]), len(document))
        return [dict(zip(lists, row, strict=True)) | notes for row in zip(*lists.values(), strict=True)]
    if document and all(isinstance(value, dict) and plain(key) for key, value in document.items()):
        rows = dict.fromkeys(row for column in document.values() for row in column)
        if any(plain(key) in names for key in document):  # as pandas writes by default: column, then row
            limits.check_table(len(rows), len(document))
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        return list(document.values())
    tables = [value for value in lists.values() if value and isinstance(value[0], dict)]
    if len(tables) != 1:
        return [document]
    inner, outer = (sum(plain(key) in names for key in record) for record in (tables[0][0], document))
    return tables[0] if outer < 2 or inner >= min(outer, 3) else [document]


def from_records(records: list[Any], places: list[int], unit: str) -> Source:
    for place, record in zip(places, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(f"{unit} {place} is not a JSON object. {_SHAPES}")
    names = list(dict.fromkeys(key for record in records for key in record))
    limits.check_table(len(records), len(names))
    cells = objects(record.get(name, np.nan) for record in records for name in names).reshape(len(records), len(names))
    return Source(pd.DataFrame(cells, np.array(places, np.int64), names, object, copy=False), unit)
