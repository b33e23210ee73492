"""Which reader a file needs."""

import codecs
from pathlib import Path

from prefaudit import files
from prefaudit.errors import InputError
from prefaudit.readers import limits
from prefaudit.readers.io import arrow, parquet, workbook
from prefaudit.readers.io.delimited import read_delimited, read_headerless
from prefaudit.readers.io.json_lines import NotLinesError, read_json_lines
from prefaudit.readers.io.json_records import read_json
from prefaudit.readers.source import Source

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_TABLE_SUFFIXES = {".csv", ".tsv"}
_MOVIELENS = {
    "u.data": ("\t", ["user", "item", "rating", "timestamp"]),
    "u.user": ("|", ["user", "age", "gender", "occupation", "zip"]),
    "u.item": ("|", ["item", "title", "released", "video_released", "url", *(f"genre_{n}" for n in range(19))]),
}
"""MovieLens 100K's files have no header."""


def measure(path: Path) -> int:
    """The bytes that the file unpacks to, within the limits. A pipe counts as empty, since it can be read only once."""
    if not path.is_file():
        return 0
    size = files.unpacked_size(path, limits.MOST_LOG_BYTES if _may_be_streamed(path) else limits.MOST_BYTES)
    return parquet.checked_size(path) if _is_parquet(path) else size


def open_table(
    path: Path, header_names: frozenset[str], encoding: str | None, size: int | None = None
) -> tuple[Source, str | None]:
    """The table, and its encoding if that is not UTF-8.

    `header_names`, in plain spelling, help to tell the header from a title above it. `size` is what `measure` gave.
    """
    size = measure(path) if size is None else size
    if _is_parquet(path):
        source, other_encoding = parquet.read_parquet(path), None
    elif lines := _lines(path, encoding, size):
        source, other_encoding = lines, None if _is_utf_8(encoding or "utf-8") else encoding
    else:
        source, other_encoding = _read_whole(path, header_names, encoding)
    if source.cells.columns.empty:
        raise InputError("the table is empty.")
    return source, other_encoding


def _is_parquet(path: Path) -> bool:
    """One that Arrow can read from the disk as it is."""
    if files.is_gzip(path) or path.suffix.lower() in _JSON_SUFFIXES or not path.is_file():
        return False
    with files.opened(path) as stream:
        start = stream.read(len(parquet.MAGIC))
    return start == parquet.MAGIC or (bool(start) and path.suffix.lower() == ".parquet")


def _suffixes(path: Path) -> set[str]:
    return {suffix.lower() for suffix in path.suffixes[-2:]}


def _may_be_streamed(path: Path) -> bool:
    return bool(_suffixes(path) & _JSON_SUFFIXES) or _is_parquet(path)


def _lines(path: Path, encoding: str | None, size: int) -> Source | None:
    """None for a file that has to be read whole."""
    if not (size and _suffixes(path) & _JSON_SUFFIXES):
        return None
    # A file in a named encoding may still be plain ASCII, which is seen only when it is read whole.
    if size <= limits.MOST_BYTES and not _is_utf_8(encoding or "utf-8"):
        return None
    try:
        return read_json_lines(path, encoding or "utf-8", size)
    except NotLinesError as error:
        if size <= limits.MOST_BYTES:
            return None
        raise InputError(
            f"{error} Past the limit of {limits.MOST_BYTES >> 20:,} MiB, JSON must have one object on each line, and "
            "be in UTF-8 or the encoding that --encoding names."
        ) from error


def _read_whole(path: Path, header_names: frozenset[str], encoding: str | None) -> tuple[Source, str | None]:
    content = files.read_bytes(path, limits.MOST_BYTES)
    if content.startswith(parquet.MAGIC) or (content and path.suffix.lower() == ".parquet"):
        parquet.checked_size(content)
        return parquet.read_parquet(content), None
    if content.startswith(workbook.MAGIC):
        return workbook.read_workbook(content, header_names), None
    if content.startswith(arrow.MAGIC) or (content and path.suffix.lower() == ".arrow"):
        return arrow.read_arrow(content), None
    text, other_encoding = _text(content, encoding)
    return _from_text(text, path, header_names), other_encoding


def _is_utf_8(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-8")


def _text(content: bytes, encoding: str | None) -> tuple[str, str | None]:
    try:
        text, name = files.decode_as(content, encoding)
    except InputError as error:
        raise InputError(f"{error} Or name its encoding, as in --encoding utf-8 or --encoding cp1252.") from error
    # Plain ASCII is UTF-8, whichever of its supersets it was read as.
    is_ascii = text.isascii() and len(text) == len(content)
    return text, None if is_ascii or _is_utf_8(name) else name


def _from_text(text: str, path: Path, header_names: frozenset[str]) -> Source:
    if not text or text.isspace():
        raise InputError("the file is empty.")
    if path.name.lower() in _MOVIELENS and text[0].isdigit():
        source = read_headerless(text, *_MOVIELENS[path.name.lower()])
        if "released" in source.cells:
            source.cells["year"] = source.cells["released"].str[-4:]
        return source
    suffixes = _suffixes(path)
    is_json = suffixes & _JSON_SUFFIXES or (not suffixes & _TABLE_SUFFIXES and text[:1000].lstrip()[:1] in ("[", "{"))
    if is_json:
        return read_json(text, header_names, by_line=bool(suffixes & _JSON_SUFFIXES - {".json"}))
    return read_delimited(text, header_names)
