"""Replies that outlast a run. The file holds the judges' words, and of each question only a hash."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Self

from prefaudit.errors import InputError, describe_os_error
from prefaudit.judges.calls import Call, Reply
from prefaudit.judges.endpoint import Endpoint

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"pfar")
_SECONDS_TO_WAIT = 60
"""For another run that is writing."""
_TABLE = """CREATE TABLE replies (
    key BLOB PRIMARY KEY, text TEXT NOT NULL, ending TEXT NOT NULL, prompt_tokens INTEGER, reply_tokens INTEGER
)"""
_ORIGINS = """CREATE TABLE IF NOT EXISTS origins (
    question BLOB NOT NULL, key BLOB NOT NULL, endpoint TEXT NOT NULL, PRIMARY KEY (question, key)
) WITHOUT ROWID"""
"""Where each reply came from. Earlier files lack this table, and earlier releases pass it over."""

# These two patterns are part of the format: a change to either loses saved replies.
_PLACEHOLDER = re.compile(
    r"(?:(?:default|local|my|the|any|auto|none|custom|current|loaded|served|model|llm|judge|tgi|vllm|llama|cpp)"
    r"|[\W_])*(?:gguf)?|.",
    re.IGNORECASE,
)
_CREDENTIAL = re.compile("key|token|secret|sig|code|pass|auth", re.IGNORECASE)


class ReplyStore:
    """Threads and processes may share one. The file is made by `create`, so looking leaves nothing behind."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self._connection: sqlite3.Connection | None = None
        self._has_table = self._has_origins = False
        self._lock = Lock()

    def __enter__(self) -> Self:
        with self._guarded():
            if self.path.exists():
                with self._connect() as connection:
                    connection.execute("BEGIN")
                    self._has_table = self._is_set_up(connection)
                    self._has_origins = bool(connection.execute("PRAGMA table_info(origins)").fetchall())
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._close()

    def create(self) -> None:
        """Call this before paying for a reply: it fails if none could be saved."""
        with self._guarded():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._connect() as connection:
                connection.execute("BEGIN IMMEDIATE")
                if not self._is_set_up(connection):
                    connection.execute(_TABLE)
                connection.execute(_ORIGINS)
                connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {VERSION}")
            self._has_table = self._has_origins = True
            # A log spares each reply a wait for the disk. This fails if another run is making the same change.
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")

    def saved(self, call: Call, endpoint: Endpoint) -> Reply | None:
        if not self._has_table:
            return None
        with self._guarded():
            return self._read(_key(call, endpoint))

    def saved_anywhere(self, call: Call, endpoint: Endpoint) -> dict[str, Reply]:
        """The replies to this call at these settings, by the endpoint that gave each, as reports show it."""
        if not self._has_origins:
            return {}
        query = (
            "SELECT endpoint, text, ending, prompt_tokens, reply_tokens FROM origins JOIN replies USING (key) "
            "WHERE question = ? ORDER BY replies.rowid"
        )
        with self._guarded():
            rows = self._connect().execute(query, [_hash(_question(call, endpoint))]).fetchall()
        return {url: Reply(*reply) for url, *reply in rows}

    def save(self, call: Call, endpoint: Endpoint, reply: Reply) -> Reply:
        """Returns the reply that stands, which is another run's if that came first."""
        key = _key(call, endpoint)
        with self._guarded(), self._connect() as connection:
            row = (key, reply.text, reply.ending, reply.prompt_tokens, reply.reply_tokens)
            connection.execute("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?)", row)
            origin = (_hash(_question(call, endpoint)), key, endpoint.shown)
            connection.execute("INSERT OR IGNORE INTO origins VALUES (?, ?, ?)", origin)
            return self._read(key) or reply

    def _read(self, key: bytes) -> Reply | None:
        query = "SELECT text, ending, prompt_tokens, reply_tokens FROM replies WHERE key = ?"
        rows = self._connect().execute(query, [key]).fetchall()
        return Reply(*rows[0]) if rows else None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT, check_same_thread=False)
        return self._connection

    def _close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _is_set_up(self, connection: sqlite3.Connection) -> bool:
        owner, version, tables = (
            connection.execute(query).fetchone()[0]
            for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
        )
        # SQLite takes a file of one byte for an empty database.
        if owner != _APPLICATION_ID and (tables or self.path.stat().st_size):
            raise sqlite3.DatabaseError("it is not a file of replies that prefaudit saved")
        if version > VERSION:
            raise sqlite3.DatabaseError(f"a later release of prefaudit wrote it, in version {version} of the format")
        return bool(tables)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                self._close()
                cause = describe_os_error(error) if isinstance(error, OSError) else f"{error}."
                raise InputError(
                    f"Replies cannot be kept in {self.path}: {cause} Move it, or choose another --out."
                ) from error


def _key(call: Call, endpoint: Endpoint) -> bytes:
    return _hash([_server(endpoint, call.model), *_question(call, endpoint)])


def _question(call: Call, endpoint: Endpoint) -> list[object]:
    temperature = None if endpoint.temperature is None else float(endpoint.temperature)
    return [call.model, call.messages, call.repeat, temperature, endpoint.max_tokens]


def _hash(parts: list[object]) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()


def _server(endpoint: Endpoint, model: str) -> list[object]:
    """A local server may come back on any port, so its port counts only if the model's name says nothing."""
    parts = endpoint.parts
    port = None if endpoint.is_local and not _PLACEHOLDER.fullmatch(model) else parts.port
    query = sorted(item for item in endpoint.query.items() if not _CREDENTIAL.search(item[0]))
    return ["localhost" if endpoint.is_local else parts.hostname, port, parts.path, query]
