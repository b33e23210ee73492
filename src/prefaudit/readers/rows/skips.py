"""Who chose to skip how many pairs. A skip is no vote, so it is counted in the log's provenance."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.columns.names import SPELLINGS
from prefaudit.readers.columns.references import add_references
from prefaudit.readers.columns.roles import shape_roles
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import as_id
from prefaudit.readers.values.written import digest
from prefaudit.votes.schema import Provenance

Skips = Counter[tuple[str, str]]
"""By annotator, and by a digest of the row."""

_TELL_ROWS_APART = ("task_id", "time", "prompt", "left_text")


def skips_in(source: Source, options: ReadOptions) -> Skips:
    """Of a table that has been read."""
    found = Skips()
    for passed in source.passed if options.columns.get("annotator") != "" else ():
        # A column that cannot be read in these rows must not cost the others their votes.
        with suppress(InputError):
            who = _annotators(passed, source.read_as.get("annotator"), options)
            rows = pd.concat([passed.cells, *passed.roles.values()], axis=1, ignore_index=True)
            skips = pd.DataFrame({"who": who, "place": passed.places(who.index), "row": list(map(digest, rows.values))})
            # One skip of a pair leaves each of its questions unanswered.
            skips = skips.drop_duplicates(["who", "place"]) if "criterion" in passed.roles else skips
            found.update(skips.dropna()[["who", "row"]].itertuples(index=False, name=None))
    return found


def _annotators(passed: Source, read_as: str | None, options: ReadOptions) -> pd.Series:
    """A format may have set the rows aside before the annotator's column was chosen."""
    mapped, column = options.columns.get("annotator"), passed.roles.get("annotator")
    if column is None or (mapped and mapped != column.name):
        add_references(passed, options)
        name, known = mapped or read_as, {"annotator": SPELLINGS["annotator"]}
        named = passed.find(name) if name else shape_roles(passed, options, known).get("annotator")
        column = column if named is None else named
    return as_id(passed.series(None) if column is None else column, passed)


def with_skips(log: pd.DataFrame, by_file: Sequence[Skips]) -> pd.DataFrame:
    """`log` has had its names settled, and those who skipped are spelt as in it."""
    read = Provenance.of(log)
    if not (read.skips or any(by_file)):
        return log
    if "annotator" not in log:
        return replace(read, skips={}).attach(log)
    rows = Skips()
    for skips in by_file:
        # Each day's export may hold the days before it.
        rows = rows | skips if any(name in log for name in _TELL_ROWS_APART) else rows + skips
    voters = set(log["annotator"].dropna().unique())
    spellings = {} if read.case_kept else {name.lower(): name for name in voters}
    counts = Counter[str]()
    for name, number in (*read.skips.items(), *((who, number) for (who, _), number in rows.items())):
        if name not in voters:
            name = name.removesuffix(".0") if name.removesuffix(".0") in voters else name
            name = name if read.case_kept else spellings.setdefault(name.lower(), name)
        counts[name] += number
    return replace(read, skips=dict(counts)).attach(log)
