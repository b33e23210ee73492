"""Scores that outlast a run. The file holds hashes and numbers, and no text."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from prefaudit.errors import InputError

_SECONDS_TO_WAIT = 60
"""For another run that is writing."""


class ScoreCache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def read(self, keys: Iterable[bytes]) -> dict[bytes, float]:
        query = "SELECT key, score FROM scores WHERE key = ?"
        return dict(row for key in keys for row in self._connection.execute(query, [key]))

    def write(self, scores: Mapping[bytes, float]) -> None:
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", scores.items())


@contextmanager
def open_cache(path: Path) -> Iterator[ScoreCache]:
    try:
        with closing(sqlite3.connect(path, timeout=_SECONDS_TO_WAIT)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, score REAL) WITHOUT ROWID")
            yield ScoreCache(connection)
    except sqlite3.Error as error:
        raise InputError(
            f"The cache of scores, {path}, cannot be used: {error}. Delete it, or move it with HF_ASSETS_CACHE."
        ) from error
