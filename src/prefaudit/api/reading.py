"""How the functions read the votes that they are given."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit.api.arguments import Paths, as_names, as_paths
from prefaudit.api.errors import reading_errors
from prefaudit.designs.key import Kind
from prefaudit.designs.pair_reading import read_pairs
from prefaudit.designs.pool import PairPool
from prefaudit.designs.returns import SheetReader
from prefaudit.errors import InputError
from prefaudit.progress import Progress, silent
from prefaudit.readers.load import read_files, read_frame, read_log
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.trace import Trace
from prefaudit.votes.log import VoteLog
from prefaudit.votes.personal_ids import naming_nobody
from prefaudit.votes.pseudonyms import pseudonymised


def read_options(
    *,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    features: Sequence[str] = (),
    items: str | PathLike[str] | None = None,
    annotators: str | PathLike[str] | None = None,
    judges: Collection[str] = (),
    people: Collection[str] = (),
    **others: Any,
) -> ReadOptions:
    """From the arguments of `read_votes`. Those not named here are taken as they are."""
    return ReadOptions(
        columns=columns or {},
        labels=labels or {},
        features=as_names(features),
        items=Path(items) if items else None,
        annotators=Path(annotators) if annotators else None,
        judges=as_names(judges),
        people=as_names(people),
        **others,
    )


def load_table(
    votes: Paths | Any, options: ReadOptions, real_names: bool, progress: Progress = silent, trace: Trace | None = None
) -> pd.DataFrame:
    """From paths or a table, with the ids as written."""
    paths = as_paths(votes)
    if paths is None and (options.items or options.annotators or options.top or options.format == "ratings"):
        raise InputError("Side tables and ratings are for files. Save the table, or join it yourself.")
    with reading_errors(real_names):
        if paths is None:
            return read_frame(votes, options, SheetReader(), trace)
        shown: Progress = progress if real_names else lambda step: progress(naming_nobody(step))
        return read_files(paths, options, SheetReader(), shown, trace)


def load_log(
    votes: Paths | Any,
    options: ReadOptions,
    real_names: bool,
    progress: Progress = silent,
    earlier_key: Mapping[str, str] | None = None,
) -> tuple[VoteLog, dict[str, str]]:
    """A log for models and audits, and the key to its pseudonyms, which extends the earlier one."""
    if (paths := as_paths(votes)) is not None:
        table = load_table(paths, options, real_names, progress)
    else:
        with reading_errors(real_names):
            table = read_log(votes, options, SheetReader()).table
    table, key = with_shown_names(table, real_names, earlier_key)
    return VoteLog(table), key


def load_pairs(pairs: Any, gold: Any, twins: Any, options: ReadOptions) -> PairPool:
    """Pairs to label, from paths or tables. The last two may be None."""
    tables: dict[Kind, Any] = {"ordinary": pairs, "gold": gold, "twin": twins}
    given = {kind: table for kind, table in tables.items() if table is not None or kind == "ordinary"}
    with reading_errors(real_names=False, advice=""):
        return read_pairs(given, options)


def with_shown_names(
    table: pd.DataFrame, real_names: bool, earlier_key: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table with pseudonyms, unless real names were asked for, and their key."""
    return (table, {}) if real_names else pseudonymised(table, earlier_key)
