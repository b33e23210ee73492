"""One vote log from one or several files, or from a DataFrame."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from prefaudit import files
from prefaudit.errors import InputError
from prefaudit.progress import Progress, silent
from prefaudit.readers import parquet
from prefaudit.readers.cells import unify_case
from prefaudit.readers.delimited import read_delimited
from prefaudit.readers.json_records import read_json
from prefaudit.readers.names import plain
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.standardise import standardise
from prefaudit.votes.schema import Provenance

MOST_BYTES = 2 << 30
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_TABLE_SUFFIXES = {".csv", ".tsv"}
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_files(paths: Sequence[Path], options: ReadOptions, progress: Progress = silent) -> pd.DataFrame:
    if not paths:
        raise InputError("No file was given.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("The same file is given twice, which would count its votes twice.")
    tables = []
    for path in paths:
        progress(f"Reading {path.name}")
        try:
            tables.append(standardise(_open(path, options), options))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return _unify_ids(_combine(tables, paths), options.id_case)


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Votes must be a pandas DataFrame, not {type(frame).__name__}. Read files with read_votes.")
    return standardise(parquet.from_frame(frame), options)


def _open(path: Path, options: ReadOptions) -> Source:
    content = files.read_bytes(path, MOST_BYTES)
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if content.startswith(parquet.MAGIC) or (content and path.suffix.lower() == ".parquet"):
        return parquet.read_parquet(content, MOST_BYTES)
    if content.startswith(_WORKBOOK_MAGIC):
        raise InputError("this is a workbook or a zip archive. Save the table as CSV.")
    text = files.decode(content)
    if not text or text.isspace():
        raise InputError("the file is empty.")
    is_json = suffixes & _JSON_SUFFIXES or (not suffixes & _TABLE_SUFFIXES and text[:1000].lstrip()[:1] in ("[", "{"))
    mapped_names = frozenset(plain(name) for name in options.columns.values() if name)
    return (read_json if is_json else read_delimited)(text, mapped_names)


def _combine(tables: list[pd.DataFrame], paths: Sequence[Path]) -> pd.DataFrame:
    parts = [Provenance.of(table) for table in tables]
    combined = pd.concat(tables, ignore_index=True)
    if "count" in combined:
        combined["count"] = combined["count"].fillna(1).astype("int64")
    return Provenance(
        simulated=any(part.simulated for part in parts),
        files=[str(path.absolute()) for path in paths],
        columns={role: name for part in reversed(parts) for role, name in part.columns.items()},
        skipped=dict(sum((Counter(part.skipped) for part in parts), Counter())),
    ).attach(combined)


def _unify_ids(table: pd.DataFrame, id_case: str | None) -> pd.DataFrame:
    items = unify_case(pd.concat([table["left"], table["right"]]), "item", id_case)
    table["left"], table["right"] = items.iloc[: len(table)], items.iloc[len(table) :]
    for role in ("annotator", "group", "subset", "guideline"):
        if role in table:
            table[role] = unify_case(table[role], role, id_case)
    return table
