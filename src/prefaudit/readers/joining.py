"""Many small files read as one table, since each table costs about as much as a thousand rows.

Some things are settled for each file by itself, such as its decimal mark, its order of day and month, and what its
winners name. So files are joined only if none of their cells leaves such a doubt.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.formats import arena, datasets
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import PLACES_IN_A_FILE, Source
from prefaudit.readers.values.nested import each, word
from prefaudit.readers.values.winners import answer_meaning, label_key
from prefaudit.votes import schema
from prefaudit.votes.patterns import fullmatch
from prefaudit.votes.schema import Provenance

LEAST_FILES = 10
_MOST_ROWS_OF_A_FILE, _MOST_BYTES = 2_000, 1 << 26
_ROW_BY_ROW = (datasets.TRL.title, arena.BATTLES.title)
"""The titles of the formats that have no need to know where a file ends."""
_PLAIN_NUMBER = re.compile(r"(-?\d+(\.\d+)?([eE][+-]?\d+)?)?")
_WITH_POINT = re.compile(r"-?\d+\.0")
_PLAIN_SIZE = re.compile(r"\d+(\.0)?")
_PLAIN_TIME = re.compile(r"(\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?|1\d{9}(\d{3}|\.\d+)?)?")
Opened = tuple[Path, Source]


def runs_of_like_files(opened: Iterable[Opened], sizes: dict[Path, int]) -> Iterator[list[Opened]]:
    """Neighbours that are small, and have the same columns."""
    run: list[Opened] = []
    outline, size = None, 0
    try:
        for path, source in opened:
            own = _outline(path, source)
            if run and (own != outline or size > _MOST_BYTES):
                yield run
                run, size = [], 0
            if own is None:
                yield [(path, source)]
            else:
                run.append((path, source))
                outline, size = own, size + sizes[path]
            del source  # a large one must be freed before the next is opened
    except InputError:
        # A fault in an earlier file is the one to report.
        yield from filter(None, [run])
        raise
    yield from filter(None, [run])


def _outline(path: Path, source: Source) -> object:
    cells = source.cells
    if not 0 < len(cells) <= _MOST_ROWS_OF_A_FILE or cells.attrs or source.dropped or source.superseded:
        return None
    # In a file of lines all columns have one type.
    types = None if source.unit == "line" else cells.dtypes.tolist()
    return path.suffix, source.unit, cells.columns.tolist(), types, list(map(_is_list, cells.to_numpy(object)[0]))


def _is_list(cell: object) -> bool:
    return cell.lstrip().startswith("[{") if isinstance(cell, str) else isinstance(cell, list | np.ndarray)


def may_lead(table: pd.DataFrame, source: Source) -> bool:
    """Whether a file that has been read took each vote from one row."""
    from_a_key = "key" in source.read_as.values()
    is_plain = set(Provenance.of(table).formats) <= set(_ROW_BY_ROW)
    return is_plain and source.kept is not None and source.origins is None and not from_a_key


def joined(run: Sequence[Opened]) -> Source:
    sources = [source for _, source in run]
    places = np.concatenate([file * PLACES_IN_A_FILE + one.cells.index.to_numpy() for file, one in enumerate(sources)])
    cells = pd.concat([source.cells for source in sources], ignore_index=True).set_axis(places)
    skipped = sum((source.skipped for source in sources), Counter[str]())
    return Source(cells, sources[0].unit, skipped, files=[str(path) for path, _ in run])


def by_file(source: Source) -> list[Source]:
    """For counting the skips of a table that has been read: each file that has any."""
    if not source.files:
        return [source]
    passed: dict[int, list[Source]] = {}
    for part in source.passed:
        files = part.cells.index.to_numpy() // PLACES_IN_A_FILE
        for file in np.unique(files).tolist():
            passed.setdefault(file, []).append(own := replace(part))
            own.keep(files == file)
    return [replace(source, passed=passed[file]) for file in sorted(passed)]


def is_as_if_apart(table: pd.DataFrame, source: Source, options: ReadOptions) -> bool:
    """Whether the joined files, now read, gave the votes that each would have given by itself."""
    if not may_lead(table, source) or ("strength" in table and "strength" not in source.read_as):
        return False
    texts = {source.read_as.get(role) for role in ("left_text", "right_text")}
    names = {role: name for role, name in source.read_as.items() if _is_short(role) and name not in texts}
    cells = {role: each(source.roles.get(role, source.get(name)), word) for role, name in names.items()}
    items = {item.lower() for side in ("left", "right") if side in cells for item in cells[side]}
    if items and "left_text" in table and not _ids_mean_the_same(table, cells):
        return False
    if "prompt" in table and fullmatch(table["prompt"], _WITH_POINT.pattern).any():
        return False
    has_votes = len(np.unique(source.file_of_each_vote())) == len(source.files)
    return has_votes and all(_is_plain(role, set(column), items, options) for role, column in cells.items())


def _is_short(role: str) -> bool:
    return role not in schema.TEXT_COLUMNS and role not in ("prompt", "attachments")


def _is_plain(role: str, values: set[str], items: set[str], options: ReadOptions) -> bool:
    if role in ("winner", *schema.SIDE_COLUMNS):
        answers = {value for value in values - {""} if label_key(value) not in set(map(label_key, options.labels))}
        meanings = {value: answer_meaning(value) for value in answers}
        if {value.lower() for value in answers} & items:
            return all(not value[0].isdigit() and meanings[value] not in ("left", "right") for value in answers)
        return all(meanings.values()) and not any(re.search(r"\d", value) for value in answers)
    if role == "time":
        return all(map(_PLAIN_TIME.fullmatch, values))
    if role.endswith(("_length", *schema.STYLE_COUNTS)) or role == "count":
        return all(map(_PLAIN_SIZE.fullmatch, values))
    is_number = role in (*schema.NUMBER_COLUMNS, *options.feature_columns) or schema.is_score(role)
    return all(map(_PLAIN_NUMBER.fullmatch, values)) if is_number else not any(map(_WITH_POINT.fullmatch, values))


def _ids_mean_the_same(table: pd.DataFrame, cells: dict[str, pd.Series]) -> bool:
    """In a file with one policy on both sides, or whose texts move between two slots, the texts replace the ids."""
    if not cells.keys() >= {"left", "right"}:
        return False
    left, right = cells["left"], cells["right"]
    file = left.index // PLACES_IN_A_FILE
    if (left == right).all():
        return True
    has_slots = ((left.groupby(file).nunique() == 1) & (right.groupby(file).nunique() == 1)).any()
    may_move = has_slots and table["left_text"].isin(table["right_text"].dropna()).any()
    return not may_move and bool((left == right).groupby(file).mean().max() <= 0.5)
