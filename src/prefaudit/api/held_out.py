"""Reading the test sets that `leakage` looks for: vote logs, pairs without labels, or prompts alone."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit.api.arguments import as_paths
from prefaudit.api.errors import reading_errors
from prefaudit.designs.returns import SheetReader
from prefaudit.errors import InputError
from prefaudit.matching.rows import HeldOut
from prefaudit.progress import Progress
from prefaudit.readers.columns.names import PROMPT_PART_SPELLINGS, SHAPE_ROLES, SPELLINGS
from prefaudit.readers.columns.references import add_references
from prefaudit.readers.columns.roles import shape_roles
from prefaudit.readers.load import read_files, read_log
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.standardise import standardise
from prefaudit.readers.table_reader import TableReader
from prefaudit.text import counted, tallied
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import pseudonymised_files

_TEXTS = ("left_text", "right_text", "chosen", "rejected")
_OF_THE_PROMPT = ("prompt", "prompt_messages", "prompt_text", "attachments")
_CARRIED_OVER = (*_TEXTS, *_OF_THE_PROMPT, *PROMPT_PART_SPELLINGS, *SHAPE_ROLES, "left", "right", "winner", "loser")
_IN_UTF_8 = re.compile(r"\.(nd)?jsonl?(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class TestFile:
    path: Path
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The arguments of `read_votes` that the training data were read with."""


def read_held_out(
    given: Any, training: VoteLog, key: dict[str, str], real_names: bool, progress: Progress
) -> tuple[list[HeldOut], dict[str, str]]:
    """With `key`, and any pseudonyms that the files' names add to it."""
    sets = [] if given is None else as_paths(given) or (given if isinstance(given, list | tuple) else [given])
    sets = [TestFile(Path(each)) if isinstance(each, str | PathLike) else each for each in sets]
    paths = [each.path for each in sets if isinstance(each, TestFile)]
    names = [path.name if [other.name for other in paths].count(path.name) == 1 else str(path) for path in paths]
    if len(set(names)) < len(names):
        raise InputError("The same test file is given twice.")
    shown, key = ({}, key) if real_names or not names else pseudonymised_files(names, training.table, key)
    found, titles = [], (shown.get(name, name) for name in names)
    for number, each in enumerate(sets, 1):
        name = next(titles) if isinstance(each, TestFile) else f"test set {number}" if sets[1:] else "the test set"
        progress(f"Reading {name}")
        with reading_errors(real_names):
            test = _read(each, name)
        if set(test.log.provenance.files) & set(training.provenance.files):
            test = replace(test, note=f"{test.note} This file was also read as training data.".lstrip())
        found.append(replace(test, path=each.path) if isinstance(each, TestFile) else test)
    return found, key


def _read(given: Any, name: str) -> HeldOut:
    reading = given.reading if isinstance(given, TestFile) else {}
    options = ReadOptions(
        columns={role: column for role, column in reading.get("columns", {}).items() if role in _CARRIED_OVER},
        labels=reading.get("labels", {}),
        encoding=reading.get("encoding") if reading and not _IN_UTF_8.search(given.path.name) else None,
        id_case="keep",
        strict_times=False,
        require_ids=False,
    )

    def read_with(reader: TableReader) -> VoteLog:
        if isinstance(given, TestFile):
            return VoteLog(read_files([given.path], options, reader))
        return read_log(given, options, reader)

    if options.columns:
        with suppress(InputError):  # the file has other columns than the training data
            return _described(name, read_with(SheetReader()))
    try:
        return _described(name, read_with(_Votes()))
    except InputError as error:
        try:
            return _described(name, read_with(_Unlabelled()), has_labels=False)
        except InputError:
            advice = "A test file may also hold prompts alone, in a column named prompt."
            raise InputError(f"In --test: {error} {advice}") from error


def _described(name: str, log: VoteLog, *, has_labels: bool = True) -> HeldOut:
    read = log.provenance
    notes = [] if has_labels else ["No labels were read." if log.has("left_text") else "Only prompts were read."]
    if read.skipped:
        notes.append(f"Skipped {counted(sum(read.skipped.values()), 'row')}: {tallied(read.skipped)}.")
    return HeldOut(name, log, " ".join(notes))


def _where_it_fits(source: Source, options: ReadOptions) -> ReadOptions:
    """Without the part of the mapping that names columns which this table lacks."""

    def fits(name: str) -> bool:
        parts = [part.strip() for part in re.split("[+,]", name)]
        return not name or source.find(name) is not None or all(source.find(part) is not None for part in parts)

    return replace(options, columns={role: name for role, name in options.columns.items() if fits(name)})


class _Votes(SheetReader):
    def read(self, source: Source, options: ReadOptions, path: Path | None = None) -> pd.DataFrame:
        return super().read(source, _where_it_fits(source, options), path)


class _Unlabelled(TableReader):
    """Reads each row as a tie, between its two texts if it has any."""

    def read(self, source: Source, options: ReadOptions, path: Path | None = None) -> pd.DataFrame:
        options = _where_it_fits(source, options)
        add_references(source, options)
        texts = shape_roles(source, options, {role: SPELLINGS[role] for role in _TEXTS})
        sides = next(([texts[role] for role in two] for two in (_TEXTS[:2], _TEXTS[2:]) if texts.keys() >= {*two}), [])
        # Stand-ins for missing texts let the readers put together a prompt that has several parts.
        left, right = sides or (source.series("left"), source.series("right"))
        source.fill(left_text=left, right_text=right, winner=source.series("tie"))
        ignored = {role: "" for role in SPELLINGS if role not in (*_OF_THE_PROMPT, *source.roles)}
        table = standardise(source, replace(options, format="votes", labels={}, columns={**options.columns, **ignored}))
        if not sides and "prompt" not in table:
            raise InputError("the table has no prompts.")
        return table if sides else table.drop(columns=["left_text", "right_text"])
