"""Toloka's results: one row for each task, with the times of the whole page on each."""

from prefaudit.readers.columns.roles import chosen_answer
from prefaudit.readers.formats.answers import choose_answer
from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import as_id
from prefaudit.readers.values.times import as_time

_UNFINISHED = ("active", "skipped", "expired")


def _prepare(source: Source, options: ReadOptions) -> None:
    page = as_id(source.get("ASSIGNMENT:assignment_id"), source)
    started, submitted = (source.find(f"ASSIGNMENT:{name}") for name in ("started", "submitted"))
    if started is not None and submitted is not None and "seconds" not in options.columns:
        took = as_time(submitted, source, options.date_order) - as_time(started, source, options.date_order)
        source.fill(seconds=(took.dt.total_seconds() / page.map(page.value_counts())).rename(submitted.name))
    status = as_id(source.get("ASSIGNMENT:status"), source).str.lower()
    source.note_passed(status == "skipped")
    source.skip(status == "rejected", "rejected assignment")
    source.skip(status[source.cells.index].isin(_UNFINISHED), "unfinished assignment")
    source.skip(as_id(source.get("HINT:text"), source).notna(), "training task")
    names = source.names
    choose_answer(source, options, [name for name in names if name.upper().startswith("OUTPUT:")])
    if (answers := chosen_answer(source, options)) is not None:
        source.fill(gold=source.column(f"GOLDEN:{str(answers.name).partition(':')[2]}"))


RESULTS = Format(
    "toloka",
    "Toloka results",
    ("ASSIGNMENT:worker_id",),
    prepare=_prepare,
    columns={
        "annotator": "ASSIGNMENT:worker_id",
        "ballot": "ASSIGNMENT:assignment_id",
        "time": "ASSIGNMENT:submitted|ASSIGNMENT:started",
    },
    order="unknown",
)
