"""Short hashes of a few votes, by which a later log shows that it still holds them. They say nothing of who voted."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b

import numpy as np
import pandas as pd

from prefaudit.votes.log import VoteLog

_COLUMNS = ("left", "right", "winner", "prompt", "time")
_SAMPLE, _ROWS_AT_ONCE = 200, 100_000


def sample_fingerprints(log: VoteLog) -> tuple[list[str], list[str]]:
    """The columns that were hashed, and the hashes of rows spread evenly through the log."""
    columns = [name for name in _COLUMNS if log.has(name)]
    rows = np.linspace(0, len(log) - 1, min(_SAMPLE, len(log))).round().astype(np.int64)
    return columns, sorted(_fingerprints(log.table.iloc[rows], columns))


def share_held(log: VoteLog, columns: Sequence[str], fingerprints: Sequence[str]) -> float:
    missing = set(fingerprints)
    for start in range(0, len(log), _ROWS_AT_ONCE):
        missing.difference_update(_fingerprints(log.table.iloc[start : start + _ROWS_AT_ONCE], columns))
    return sum(each not in missing for each in fingerprints) / len(fingerprints)


def _fingerprints(table: pd.DataFrame, columns: Sequence[str]) -> Iterator[str]:
    """They are stored, so they rest on nothing that a library may change. Letter case is settled anew for each log."""
    for cells in zip(*(_spelt(column) for _, column in table.reindex(columns=columns).items()), strict=True):
        yield blake2b("\0".join(cells).casefold().encode(errors="replace"), digest_size=6).hexdigest()


def _spelt(column: pd.Series) -> list[str]:
    if pd.api.types.is_datetime64_any_dtype(column):
        return np.datetime_as_string(column.to_numpy("datetime64[us]"), unit="s").tolist()
    return column.astype(object).where(column.notna(), "").astype(str).tolist()
