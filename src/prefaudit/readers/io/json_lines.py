"""JSON Lines, read a batch of lines at a time."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit import files
from prefaudit.errors import InputError
from prefaudit.readers import limits
from prefaudit.readers.io.json_records import from_records, values_in
from prefaudit.readers.source import Source
from prefaudit.readers.values.gathering import AnyColumn
from prefaudit.readers.values.nested import check_depth
from prefaudit.votes import long_texts

_CHARACTERS_AT_ONCE = 1 << 22


class NotLinesError(InputError):
    """The file is not one object on each of several lines, though it may be JSON of another shape or encoding."""


def read_json_lines(path: Path, encoding: str, size: int) -> Source:
    batches = _batches(path, encoding)
    if size > long_texts.BULKY_BYTES:
        source = _gathered(batches)
    else:
        records = {line: record for batch in batches for line, record in batch.items()}
        check_depth(records.values())
        source = from_records(list(records.values()), list(records), "line")
    if len(source.cells) < 2:
        raise NotLinesError("the file has no more than one line.")
    return source


def _gathered(batches: Iterator[dict[int, dict[str, Any]]]) -> Source:
    columns: dict[str, AnyColumn] = {}
    lines: list[int] = []
    for batch in batches:
        records = batch.values()
        check_depth(records)
        names = dict.fromkeys(name for record in records for name in record)
        limits.check_table(len(lines) + len(records), len(columns | names))
        columns |= {name: AnyColumn(len(lines)) for name in names if name not in columns}
        for name, column in columns.items():
            column.add([record.get(name) for record in records])
        lines += batch
    index = pd.Index(lines)
    return Source(pd.DataFrame({name: each.finish(index) for name, each in columns.items()}, index, copy=False), "line")


def _batches(path: Path, encoding: str) -> Iterator[dict[int, dict[str, Any]]]:
    """Records by the line that they are on."""
    batch, size, number = {}, 0, 0
    with files.opened(path) as stream:
        text = io.TextIOWrapper(stream, encoding, newline="\n")
        try:
            while line := text.readline(limits.MOST_LINE_CHARACTERS):
                number, size = number + 1, size + len(line)
                if (record := _record(line, number)) is not None:
                    batch[number] = record
                if size >= _CHARACTERS_AT_ONCE:
                    yield batch
                    batch, size = {}, 0
        except UnicodeError as error:
            raise NotLinesError(f"the text is not valid {encoding}, on line {number + 1} or soon after.") from error
    yield batch


def _record(line: str, number: int) -> dict[str, Any] | None:
    """None for a blank line."""
    if len(line) == limits.MOST_LINE_CHARACTERS:
        raise NotLinesError(f"line {number} has {len(line):,} characters or more.")
    if line.startswith("["):
        raise NotLinesError(f"line {number} is not one JSON object.")
    try:
        values = [value for _, value in values_in(line.removesuffix("\n"), number)]
    except InputError as error:
        raise NotLinesError(str(error)) from error
    if values[1:] or (values and not isinstance(values[0], dict)):
        raise NotLinesError(f"line {number} is not one JSON object.")
    return values[0] if values else None
