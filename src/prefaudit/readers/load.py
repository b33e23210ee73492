"""One vote log from files and folders, or from a table in memory."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.progress import Progress, silent
from prefaudit.readers import formats, joining
from prefaudit.readers.columns.spare_columns import with_spare_columns
from prefaudit.readers.concatenation import concatenate
from prefaudit.readers.io.folders import list_files
from prefaudit.readers.io.frames import from_frame
from prefaudit.readers.log_files import Encodings, checked_sizes, join_side_tables, naming_file, open_in_order
from prefaudit.readers.notes import encoding_notes, folder_notes
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.rows.accounting import without_votes
from prefaudit.readers.rows.criteria import only_of
from prefaudit.readers.rows.skips import Skips, skips_in, with_skips
from prefaudit.readers.rows.voters import with_declared_voters
from prefaudit.readers.shapes.ratings import tournament
from prefaudit.readers.source import Source
from prefaudit.readers.standardise import NoVotesError
from prefaudit.readers.table_reader import TableReader
from prefaudit.readers.trace import Trace
from prefaudit.readers.values.cells import spelt_out
from prefaudit.readers.values.features import typed
from prefaudit.readers.values.ids import unify_cases
from prefaudit.votes.arrays import Ints
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog
from prefaudit.votes.long_texts import compacted
from prefaudit.votes.schema import COLUMNS, Provenance


def read_files(
    paths: Sequence[Path],
    options: ReadOptions,
    reader: TableReader | None = None,
    progress: Progress = silent,
    trace: Trace | None = None,
) -> pd.DataFrame:
    """From files and folders. A `trace` is told where each vote came from."""
    formats.check_name(options.format)
    reader, side_tables = reader or TableReader(), [path for path in (options.annotators, options.items) if path]
    paths, passed_over = list_files(paths, side_tables)
    paths = reader.vote_files(paths)
    encodings: Encodings = {}
    table, skips = _read_all(paths, options, reader, encodings, progress, trace)
    table = unify_cases(compacted(table), options.id_case)
    table_kept = Provenance.of(table).case_kept
    votes = tournament(table, options.top) if options.format == "ratings" else table
    provenance = Provenance.of(votes)
    votes, unmatched = join_side_tables(votes, options, encodings)
    joined = set(votes) - set(table)
    provenance = replace(
        provenance,
        # Names from a table of items belong to different ids, however alike they are.
        case_kept=table_kept or options.items is not None,
        notes=[*encoding_notes(encodings, options.encoding), *folder_notes(passed_over), *unmatched],
        could_fill={role: found for role, found in provenance.could_fill.items() if role not in joined},
        files=[str(path.absolute()) for path in (*paths, *side_tables)],
    )
    return _as_asked(with_skips(reader.finish(provenance.attach(votes)), skips), options, trace)


def _read_all(
    paths: Sequence[Path],
    options: ReadOptions,
    reader: TableReader,
    encodings: Encodings,
    progress: Progress,
    trace: Trace | None,
) -> tuple[pd.DataFrame, list[Skips]]:
    tables: list[pd.DataFrame] = []
    files: list[Ints] = []
    skips: list[Skips] = []
    sizes, number = checked_sizes(paths), 1
    for run in joining.runs_of_like_files(open_in_order(sizes, options, encodings, progress), sizes):
        for path, source, table in _read_run(run, options, reader):
            if isinstance(table, InputError):
                # Among several exports, one may hold nothing but superseded, withdrawn or skipped answers.
                is_spent = source.passed or (source.dropped and not len(source.cells))
                if not is_spent or (path == paths[-1] and not any(map(len, tables))):
                    with naming_file(path):
                        raise table
                table = without_votes(source)
            with naming_file(path):
                tables.append(spelt_out(with_spare_columns(table, source, options)))
            files.append(number + source.file_of_each_vote() if source.files else np.full(len(table), number))
            number += len(source.files) or 1
            skips += [skips_in(part, options) for part in joining.by_file(source)]
            if trace:
                trace.add(str(path) if len(paths) > 1 else path.name, source)
    return concatenate(tables, np.concatenate(files)), skips


def _read_run(
    run: list[joining.Opened], options: ReadOptions, reader: TableReader
) -> Iterator[tuple[Path, Source, pd.DataFrame | NoVotesError]]:
    """The first file by itself, and the rest as one table if that makes no difference."""
    for place, (path, source) in enumerate(run):
        with naming_file(path):
            try:
                table = reader.read(source, options, path)
            except NoVotesError as error:
                yield path, source, error
                continue
        yield path, source, table
        if place == 0 and len(run) >= joining.LEAST_FILES and joining.may_lead(table, source):
            rest = joining.joined(run[1:])
            # After an error the files are read one by one, so that the message names the file and its row.
            with suppress(InputError):
                table = deepcopy(reader).read(rest, options, path)
                if rest.read_as == source.read_as and joining.is_as_if_apart(table, rest, options):
                    yield path, rest, table
                    return


def read_frame(
    frame: Any, options: ReadOptions, reader: TableReader | None = None, trace: Trace | None = None
) -> pd.DataFrame:
    """From a pandas or polars frame, an Arrow table or a Hugging Face `Dataset`."""
    return spelt_out(_read_coded(frame, options, reader, trace))


def read_log(frame: Any, options: ReadOptions, reader: TableReader | None = None) -> VoteLog:
    """The same for models and audits, which have no use for ids as text. A `VoteLog` has been read already."""
    return frame if isinstance(frame, VoteLog) else VoteLog(_read_coded(frame, options, reader, None))


def _read_coded(frame: Any, options: ReadOptions, reader: TableReader | None, trace: Trace | None) -> pd.DataFrame:
    formats.check_name(options.format)
    reader, source = reader or TableReader(), from_frame(frame)
    was_read = bool(Provenance.of(source.cells).columns)
    votes = reader.finish(reader.read(source, options))
    votes = votes if was_read else with_spare_columns(votes, source, options)
    if trace:
        trace.add("", source)
    votes = unify_cases(compacted(votes), options.id_case, in_python=True)
    return _as_asked(with_skips(votes, [skips_in(source, options)]), options, trace)


def _as_asked(votes: pd.DataFrame, options: ReadOptions, trace: Trace | None) -> pd.DataFrame:
    for name in set(options.keep).intersection(votes).difference(COLUMNS, options.feature_columns):
        votes[name] = typed(votes[name].astype(TEXT))
    votes = with_declared_voters(votes, options.judges, options.people)
    return votes if options.criterion is None else only_of(votes, "criterion", options.criterion, trace)
