"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.delimited import MOST_COLUMNS
from prefaudit.readers.names import plain
from prefaudit.readers.source import Source

_SPACE = re.compile(r"[\s\ufeff]*")
_CUT_SHORT = re.compile(r"[\w\\.+-]{0,6}\s*")
_SHAPES = "Expected a list of objects, one object per line, or an object of equally long columns."


def read_json(text: str, header_names: frozenset[str]) -> Source:
    values = list(_values(text))
    lines = [line for line, _ in values]
    if len(set(lines)) > 1:
        return _from_records([value for _, value in values], lines, "line")
    records = _records(values[0][1], header_names) if len(values) == 1 else [v for _, v in values]
    return _from_records(records, list(range(1, len(records) + 1)), "record")


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line it starts on."""
    # Numbers stay as written, so that an id such as 1e3 keeps its spelling.
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=lambda number: number.removesuffix(".0"), parse_constant=lambda _: None, strict=False
    )
    start, end, line = 0, 0, 1
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cut_off = error.msg.startswith("Unterminated") or _CUT_SHORT.fullmatch(text, error.pos)
            problem = "the file looks truncated" if cut_off else f"column {error.colno}"
            raise InputError(f"line {error.lineno} is not valid JSON ({error.msg}); {problem}.") from error
        except RecursionError as error:
            raise InputError(f"line {line}: the JSON is nested too deeply.") from error
        yield line, value


def _records(document: Any, names: frozenset[str]) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"the JSON is a single value, not a table. {_SHAPES}")
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if sum(plain(key) in names for key in lists) > 1:
        if len({len(column) for column in lists.values()}) > 1:
            raise InputError(f"the JSON's columns differ in length. {_SHAPES}")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if document and all(isinstance(value, dict) and plain(key) for key, value in document.items()):
        rows = dict.fromkeys(row for column in document.values() for row in column)
        if any(plain(key) in names for key in document):  # as pandas writes by default: column, then row
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        return list(document.values())
    tables = [value for value in lists.values() if value and isinstance(value[0], dict)]
    return tables[0] if len(tables) == 1 else [document]


def _from_records(records: list[Any], places: list[int], unit: str) -> Source:
    for place, record in zip(places, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(f"{unit} {place} is not a JSON object. {_SHAPES}")
    if len({key for record in records for key in record}) > MOST_COLUMNS:
        raise InputError(f"the records have more than the limit of {MOST_COLUMNS:,} different keys.")
    return Source(pd.DataFrame(records, index=places, dtype=object), unit)
