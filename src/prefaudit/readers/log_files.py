"""Opening the files of one log: its votes, and its side tables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.progress import Progress
from prefaudit.readers import formats, limits
from prefaudit.readers.columns import names
from prefaudit.readers.columns.references import add_file_names
from prefaudit.readers.io.opening import measure, open_table
from prefaudit.readers.notes import match_notes
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.rows.edits import Edits
from prefaudit.readers.rows.side_tables import join_annotators, join_items
from prefaudit.readers.source import Source
from prefaudit.votes.pseudonyms import hide_addresses

Encodings = dict[Path, str | None]
"""What each file was decoded as. It is filled in as they are opened."""


def open_in_order(
    sizes: Mapping[Path, int], options: ReadOptions, encodings: Encodings, progress: Progress
) -> Iterator[tuple[Path, Source]]:
    """One at a time. From the first file whose answers may have been edited, the rest wait until all are open."""
    if options.format == "ratings":
        header_names = _header_names(names.RATING_SPELLINGS, options)
    else:
        header_names = _header_names(names.SPELLINGS, options) | formats.MARKS | names.SHAPE_NAMES
    waiting: list[tuple[Path, Source]] = []
    edits = Edits(options)
    for number, path in enumerate(sizes, 1):
        progress(f"Reading {path.name if hide_addresses(path.name) == path.name else f'file {number}'}")
        with naming_file(path):
            source, encodings[path] = open_table(path, header_names, options.encoding, sizes[path])
            add_file_names(source, path, options)
            is_dated = len(sizes) > 1 and options.format != "ratings" and edits.note(path, source)
        if is_dated or waiting:
            waiting.append((path, source))
        else:
            yield path, source
        del source
    edits.settle()
    while waiting:
        yield waiting.pop(0)


def checked_sizes(paths: Sequence[Path]) -> dict[Path, int]:
    """Before any file is read, so that too large a log is refused at once. Sizes on disk are the quickest to add up."""
    sizes: dict[Path, int] = {}
    for size_of in (lambda path: path.stat().st_size if path.is_file() else 0, measure):
        total = 0
        for path in paths:
            with naming_file(path):
                sizes[path] = size_of(path)
                limits.check_log(total := total + sizes[path])
    return sizes


def join_side_tables(votes: pd.DataFrame, options: ReadOptions, encodings: Encodings) -> tuple[pd.DataFrame, list[str]]:
    """With notes on the ids that found no match."""
    unmatched: list[str] = []
    for path, join, spellings in (
        (options.annotators, join_annotators, names.ANNOTATOR_TABLE_SPELLINGS),
        (options.items, join_items, names.ITEM_TABLE_SPELLINGS),
    ):
        if path:
            with naming_file(path):
                source, encodings[path] = open_table(path, _header_names(spellings, options), options.encoding)
                votes, match = join(votes, source, options)
            unmatched += match_notes(path, match)
    return votes, unmatched


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Put the path before any error about the file."""
    try:
        yield
    except InputError as error:
        hint = " If this is a guideline in prose, test it with prefaudit trial." * (path.suffix.lower() == ".md")
        raise InputError(f"{path}: {error}{hint}") from error


def _header_names(spellings: Mapping[str, list[str]], options: ReadOptions) -> frozenset[str]:
    mapped = [part for name in options.columns.values() for part in (name, *re.split("[+,]", name))]
    given = [names.plain(name) for name in (*mapped, *options.features) if name]
    return frozenset([*given, *(spelling for role in spellings.values() for spelling in role)])
