"""Which of a trial's tables each `--map` is meant for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from prefaudit.api.arguments import as_paths
from prefaudit.designs.pair_reading import ABOUT_A_VOTE
from prefaudit.errors import InputError
from prefaudit.readers.columns.names import KNOWN_NAMES, plain
from prefaudit.readers.io.folders import list_files
from prefaudit.readers.io.frames import from_frame
from prefaudit.readers.io.opening import open_table
from prefaudit.readers.source import Source


def split_columns(
    columns: Mapping[str, str], pairs: Sequence[Any], votes: Any, encoding: str | None
) -> tuple[dict[str, str], dict[str, str]]:
    """For the tables of pairs, and for the votes: each gets the columns that it has.

    A column that neither has goes where its role is needed, to be refused there in the usual words.
    """
    if votes is None or not columns:
        return dict(columns), {}
    wanted = set(columns.values())
    in_pairs, in_votes = (_found(wanted, tables, encoding) for tables in (pairs, [votes]))
    for_pairs, for_votes = {}, {}
    for role, name in columns.items():
        is_of_votes = role == "winner" or role in ABOUT_A_VOTE
        is_nowhere = name not in in_pairs | in_votes
        if name in in_pairs or (is_nowhere and not is_of_votes):
            for_pairs[role] = name
        if name in in_votes or (is_nowhere and is_of_votes):
            for_votes[role] = name
    return for_pairs, for_votes


def _found(names: set[str], tables: Sequence[Any], encoding: str | None) -> set[str]:
    found: set[str] = set()
    for table in tables:
        with suppress(InputError):  # It is reported, with the file's name, when the table is read.
            for source in _sources(table, KNOWN_NAMES | set(map(plain, names)), encoding):
                found |= {name for name in names if source.column(name) is not None}
    return found


def _sources(table: Any, header_names: frozenset[str], encoding: str | None) -> Iterator[Source]:
    if paths := as_paths(table):
        yield from (open_table(path, header_names, encoding)[0] for path in list_files(paths, ())[0])
    elif table is not None:
        yield from_frame(table)
