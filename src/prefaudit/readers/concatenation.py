"""The votes of several files as one table."""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prefaudit.readers.columns.spare_columns import in_every_file
from prefaudit.readers.values.ids import unify_numbers_between
from prefaudit.votes.arrays import Ints, Mask
from prefaudit.votes.copies import LEAST_ROWS_OF_A_COPY
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.long_texts import is_bulky
from prefaudit.votes.schema import COLUMNS, Provenance

_ROWS_AT_ONCE = 10_000


def concatenate(tables: list[pd.DataFrame], files: Ints) -> pd.DataFrame:
    """With one record of how they were all read. `files` has the number of each vote's file, from 1."""
    parts = [Provenance.of(table) for table in tables]
    rows_used = sum(part.rows_used or len(table) for part, table in zip(parts, tables, strict=True))
    if len(tables) > 1:
        unify_numbers_between(tables)
    combined = pd.concat(tables, ignore_index=True)
    if len(tables) > 1:
        if copies := _copies(combined, files):
            marks = pd.Series(files).map({file: f"file {first}" for file, first in copies.items()}).astype(TEXT)
            combined["copy_of"] = marks.fillna(combined["copy_of"]) if "copy_of" in combined else marks
        if "ballot" in combined:
            # Ballots are often numbered by row, and so would clash between files.
            combined["ballot"] = pd.Series(files).astype(TEXT) + "/" + combined["ballot"].astype(TEXT)
    if "count" in combined:
        combined["count"] = combined["count"].fillna(1).astype("int64")
    return Provenance(
        simulated=any(part.simulated for part in parts),
        columns={role: name for part in reversed(parts) for role, name in part.columns.items()},
        unused=list(dict.fromkeys(name for part in parts for name in part.unused)),
        skipped=dict(sum((Counter(part.skipped) for part in parts), Counter())),
        skipped_answers=dict(sum((Counter(part.skipped_answers) for part in parts), Counter())),
        skips=dict(sum((Counter(part.skips) for part in parts), Counter())),
        formats=list(dict.fromkeys(title for part in parts for title in part.formats)),
        rows_used=None if rows_used == len(combined) else rows_used,
        case_kept=len(parts) == 1 and parts[0].case_kept,
        finished=all(part.finished for part, table in zip(parts, tables, strict=True) if len(table)),
        order_given=all(part.order_given for part in parts),
        possible_scores=next((part.possible_scores for part in parts if part.possible_scores), []),
        could_fill=in_every_file([part.could_fill for part in parts]),
    ).attach(combined)


def _copies(table: pd.DataFrame, files: Ints) -> dict[int, int]:
    """A file with the same votes as an earlier one, in any order, is that file under another name."""
    sizes = np.bincount(files)
    keys = {file: int(size) for file, size in enumerate(sizes) if size >= LEAST_ROWS_OF_A_COPY}
    names = [name for name in COLUMNS if name in table]
    # The short columns tell most files apart, and then their texts need not be hashed.
    for columns in ([name for name in names if not is_bulky(table[name])], names):
        times = Counter(keys.values())
        suspects = [file for file, key in keys.items() if times[key] > 1]
        hashes = _row_hashes(table[columns], np.isin(files, suspects))
        rows = {file: hashes[slice(*np.searchsorted(files, [file, file + 1]))] for file in suspects}
        keys = {file: int(own.sum()) for file, own in rows.items()}
    firsts: dict[int, int] = {}
    # Only a file whose rows vary can be known by them.
    found = {file: firsts.setdefault(key, file) for file, key in keys.items() if len(np.unique(rows[file])) > 3}
    return {file: first for file, first in found.items() if first != file}


def _row_hashes(table: pd.DataFrame, wanted: Mask) -> NDArray[np.uint64]:
    hashes = np.zeros(len(table), dtype=np.uint64)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        if wanted[rows := slice(start, start + _ROWS_AT_ONCE)].any():
            hashes[rows] = pd.util.hash_pandas_object(table.iloc[rows], index=False)
    return hashes
