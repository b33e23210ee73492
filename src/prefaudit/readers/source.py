"""A table on its way from a file to the vote log, which remembers the row that each entry came from."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prefaudit.errors import InputError
from prefaudit.readers import limits
from prefaudit.readers.columns.names import plain
from prefaudit.readers.values.nested import dig, each
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Ints
from prefaudit.votes.long_texts import kept_rows

Roles = dict[str, pd.Series]

PLACES_IN_A_FILE = 1 << 40
_CHOSEN_SKIPS = ("labelled skip", "cancelled", "discarded", "task rejected or ignored")
"""The reasons which mean that an annotator saw a pair and passed it over."""
_ORDINARY_REPEATS = 5
"""A table that is large to begin with may pass the usual limit on its text, if it grows no more than this."""


@dataclass
class Source:
    cells: pd.DataFrame
    """Indexed by where each row stands, in `unit`s from 1, until rows are split."""
    unit: str = "row"
    skipped: Counter[str] = field(default_factory=Counter)
    """Rows that never reached `cells`."""
    roles: dict[str, pd.Series] = field(default_factory=dict)
    """What a format or a shape has worked out, indexed as `cells`."""
    reserved: set[str] = field(default_factory=set)
    """Columns whose names would mislead, so that only --map gives them a role."""
    origins: pd.Series | None = None
    """Once rows are split, where each entry's row stands."""
    dropped: list[tuple[str, pd.Index]] = field(default_factory=list)
    """Reasons, each with the rows of the entries left out for it."""
    spans: dict[int, int] = field(default_factory=dict)
    """For a row that others were merged into, how many rows it stands for."""
    kept: pd.Index | None = None
    """Once read, the entries that became votes."""
    read_as: dict[str, str] = field(default_factory=dict)
    """Once read, the column behind each role."""
    superseded: set[Hashable] = field(default_factory=set)
    """The answers of which another file holds a later version."""
    passed: list["Source"] = field(default_factory=list)
    """The entries that annotators chose to skip, as they stood when they were left out."""
    files: list[str] = field(default_factory=list)
    """If it joins several. A row's place is then its file's number times `PLACES_IN_A_FILE`, plus its place there."""

    def file_of_each_vote(self) -> Ints:
        """Once read: which of `files`, from 0."""
        return (
            np.zeros(0, dtype=np.int64) if self.kept is None else self.places(self.kept).to_numpy() // PLACES_IN_A_FILE
        )

    @property
    def names(self) -> list[str]:
        return [str(label).strip() for label in self.cells]

    def places(self, entries: pd.Index) -> pd.Index:
        return entries if self.origins is None else pd.Index(self.origins[entries])

    def refuse(self, values: pd.Series, wrong: pd.Series, problem: str) -> None:
        """Raise for the first of `values` that is `wrong`. The series is named after its source column."""
        if wrong.any():
            first = values[wrong].head(1)
            where = f"{self.unit} {self.places(first.index)[0]}, column '{excerpt(values.name)}'"
            raise InputError(f"{where}: '{excerpt(first.iloc[0])}' {problem}")

    def column(self, name: str) -> pd.Series | None:
        """The column of this name, however it is spelt."""
        every = self.cells.columns.tolist()
        labels = [label for label in every if str(label).strip() == name]
        labels = labels or [label for label in every if plain(label) == plain(name) != ""]
        if len(labels) > len(set(labels)):
            raise InputError(f"two columns are named '{excerpt(labels[0])}'. Rename one.")
        return self.cells[labels[0]].rename(str(labels[0]).strip()) if labels else None

    def find(self, *paths: str) -> pd.Series | None:
        """A column, or a member inside one, as in `summaries.0.text`. Later paths fill the gaps in earlier ones."""
        found = None
        for path in paths:
            values = self._follow(path.split("."))
            if values is not None:
                found = values if found is None else found.astype(object).where(found.notna(), values)
        return found

    def _follow(self, steps: list[str]) -> pd.Series | None:
        for cut in range(len(steps), 0, -1):
            column, rest = self.column(".".join(steps[:cut])), steps[cut:]
            if column is not None and not rest:
                return column
            if column is not None:
                members = pd.Series([dig(cell, *rest) for cell in column], column.index, object, ".".join(steps))
                return members if members.notna().any() else None
        return None

    def get(self, *paths: str) -> pd.Series:
        """As `find`, with an empty column where there is none."""
        found = self.find(*paths)
        return self.series(None, paths[0]) if found is None else found

    def series(self, values: Any, name: object = None) -> pd.Series:
        """One value for all entries, or a list with one for each."""
        return pd.Series(values, self.cells.index, object, name)

    def fill(self, **roles: pd.Series | None) -> None:
        self.roles |= {role: values for role, values in roles.items() if values is not None and values.notna().any()}

    def add_columns(self, records: Sequence[Mapping[str, Any]]) -> list[str]:
        """One record for each entry. Its keys replace any columns of those names, and are returned."""
        names = list(dict.fromkeys(key for record in records for key in record))
        limits.check_table(len(records), len(names) + self.cells.shape[1])
        self.remove_columns(names)
        added = pd.DataFrame(list(records), self.cells.index, names, dtype=object)
        self.cells = pd.concat([self.cells, added], axis=1)
        return names

    def remove_columns(self, names: Collection[object]) -> None:
        gone = {str(name) for name in names}
        self.cells = self.cells.loc[:, [name not in gone for name in self.names]]

    def keep_columns(self, *names: str) -> None:
        self.cells = self.cells.loc[:, [plain(label) in names for label in self.cells]]

    def note_skipped(self, entries: pd.Series, reason: str) -> None:
        if entries.any():
            self.dropped.append((reason, self.places(entries.index[entries.to_numpy(bool)])))
        if reason in _CHOSEN_SKIPS:
            self.note_passed(entries)

    def note_passed(self, entries: pd.Series) -> None:
        if len(rows := entries.index[entries.to_numpy(bool)]):
            roles = {role: values.reindex(rows) for role, values in self.roles.items()}
            self.passed.append(Source(self.cells.loc[rows], roles=roles, reserved=self.reserved, origins=self.origins))

    def skip(self, entries: pd.Series, reason: str) -> None:
        self.note_skipped(entries, reason)
        self.keep(~entries.to_numpy(bool))

    def keep(self, entries: ArrayLike) -> None:
        rows = np.asarray(entries, dtype=bool)
        self.cells = kept_rows(self.cells, rows)
        self.roles = {role: kept_rows(values, rows) for role, values in self.roles.items()}

    def split(self, parts: pd.Series, reason: str) -> pd.Series:
        """Repeat each entry for every member of its list, and return the members. An empty list is skipped."""
        members = [member for listing in parts for member in listing]
        self.repeat(each(parts, len), reason)
        return self.series(members, parts.name)

    def repeat(self, times: pd.Series, reason: str) -> None:
        counts = times.to_numpy(np.int64)
        limits.check_count(int(counts.sum()), max(limits.MOST_VOTES, len(counts)), "votes")
        columns = [*(column for _, column in self.cells.items()), *self.roles.values()]
        limits.check_table(int(counts.sum()), len(columns))
        sizes = sum(map(_text_sizes, columns), np.zeros(len(counts), dtype=np.int64))
        limits.check_unpacked(int(counts @ sizes), _ORDINARY_REPEATS * int(sizes.sum()))
        self.note_skipped(times == 0, reason)
        rows, index = np.repeat(np.arange(len(counts)), counts), pd.RangeIndex(int(counts.sum()))
        self.origins = pd.Series(self.places(self.cells.index)[rows], index)
        self.cells = self.cells.iloc[rows].set_axis(index)
        self.roles = {role: values.iloc[rows].set_axis(index) for role, values in self.roles.items()}


def _text_sizes(column: pd.Series) -> Ints:
    if isinstance(column.dtype, pd.StringDtype):
        return column.str.len().fillna(0).to_numpy(np.int64)
    return np.array([len(cell) if isinstance(cell, str) else 0 for cell in column], np.int64)
