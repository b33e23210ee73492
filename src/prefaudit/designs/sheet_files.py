"""The tasks as annotators see them: a table, CSV to fill in, and Label Studio's import files."""

import codecs
import csv
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from types import SimpleNamespace
from typing import BinaryIO, TypeVar

import pandas as pd

from prefaudit.designs.key import SHOWN_AS, Key
from prefaudit.text import spreadsheet_cell

Cell = TypeVar("Cell")

_JSON = json.JSONEncoder()
_CSV = csv.writer(SimpleNamespace(write=str.encode), lineterminator="\n")
"""Its `writerow` returns the line."""


class ShownTasks:
    """A pair is in several tasks, and a task in several files, so each text is made ready for a format only once."""

    def __init__(self, key: Key) -> None:
        self._key = key
        prompts = [pair.context.get("prompt_text", pair.context.get("prompt")) for pair in key.pairs]
        self.has_prompt = any(prompt is not None for prompt in prompts)
        self._columns = ["task_id", "seat", *list(SHOWN_AS.values())[not self.has_prompt :]]
        self._texts = [[prompt or "" for prompt in prompts]] if self.has_prompt else []
        self._texts += [[pair.responses[side].text for pair in key.pairs] for side in (0, 1)]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(chain(*self._rows(str, str).values()), columns=self._columns)

    def write_csv(self, seats: Iterable[str], blanks: Sequence[str], version: int, file: BinaryIO) -> None:
        """With an empty column for each of `blanks`."""
        # Without the mark, Excel does not take the file for UTF-8.
        file.write(codecs.BOM_UTF8 + _CSV.writerow([*self._columns, *blanks, "schema_version"]))
        line = _CSV.writerow([*["%s"] * len(self._columns), *[""] * len(blanks), version])
        for seat in seats:
            file.write(b"".join(map(line.__mod__, self._csv_rows[seat])))

    def write_json(self, seats: Iterable[str], file: BinaryIO) -> None:
        task = _JSON.encode({"data": dict.fromkeys(self._columns, "%s")}).replace('"%s"', "%s").encode()
        for place, seat in enumerate(seats):
            file.write(b",\n" if place else b"[\n")
            file.write(b",\n".join(map(task.__mod__, self._json_rows[seat])))
        file.write(b"\n]\n")

    @cached_property
    def _csv_rows(self) -> dict[str, list[tuple[bytes, ...]]]:
        return self._rows(_csv_cell, str.encode)

    @cached_property
    def _json_rows(self) -> dict[str, list[tuple[bytes, ...]]]:
        return self._rows(_json_cell, _json_cell)

    def _rows(self, as_text: Callable[[str], Cell], as_id: Callable[[str], Cell]) -> dict[str, list[tuple[Cell, ...]]]:
        """By seat."""
        *prompts, first, second = (list(map(as_text, texts)) for texts in self._texts)
        ways = [list(zip(*prompts, *sides, strict=True)) for sides in ((first, second), (second, first))]
        rows = {}
        for seat in self._key.seats:
            name, tasks = as_id(seat.name), zip(map(as_id, self._key.task_ids(seat)), seat.tasks, strict=True)
            rows[seat.name] = [(task_id, name, *ways[swapped][number]) for task_id, (number, swapped) in tasks]
        return rows


def _json_cell(text: str) -> bytes:
    return _JSON.encode(text).encode()


def _csv_cell(text: str) -> bytes:
    # Tabs would be spelt out as control codes, and alone on its line an empty cell would be quoted.
    safe = spreadsheet_cell(text.expandtabs(4) if "\t" in text else text)
    return _CSV.writerow([safe])[:-1] if safe else b""
