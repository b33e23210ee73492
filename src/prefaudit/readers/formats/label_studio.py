"""Label Studio: the full JSON of tasks, and JSON-MIN and CSV with one row for each annotation."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.columns.chosen import FIELDS
from prefaudit.readers.columns.names import KNOWN_NAMES, SPELLINGS, plain
from prefaudit.readers.columns.roles import chosen_answer
from prefaudit.readers.columns.suggestions import is_multiple_choice, sample
from prefaudit.readers.formats.answers import choose_answer, joined
from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.rows.edits import SUPERSEDED, annotation_key, is_rejected
from prefaudit.readers.rows.rulings import IS_RULING, marked_as_truth
from prefaudit.readers.source import Source
from prefaudit.readers.values.nested import as_dict, as_list, dig, each, is_true, unpack, word
from prefaudit.readers.values.ranking import Entry, Ranking
from prefaudit.readers.values.winners import known_meaning
from prefaudit.text import excerpt, listed

_BUCKET_RANKS = {"left": 0, "tie": 1, "right": 2, "both_bad": 3}
_UNPLACED = "_"
IS_SKIP = "is_skip"
"""The role of a mark on the annotations that the Skip button made."""


def with_skips(export: Format) -> Format:
    """The same, but a skipped task stays as an entry with the role `IS_SKIP`."""
    return replace(export, prepare=partial(_full, keep_skips=True)) if export is FULL else export


def _full(source: Source, options: ReadOptions, *, keep_skips: bool = False) -> None:
    data = [as_dict(cell) for cell in source.get("data")]
    listed_annotations = source.series(
        [
            [(task, fields, as_dict(note)) for note in as_list(cell)]
            for task, fields, cell in zip(source.get("id"), data, source.get("annotations", "completions"), strict=True)
        ]
    )
    # The task's own fields, such as its creation time, say nothing of a vote.
    source.keep_columns("id", "meta")
    source.add_columns(data)
    entries = source.split(listed_annotations, "no annotation")
    notes = each(entries, lambda entry: entry[2])
    results = [[as_dict(result) for result in as_list(note.get("result")) if not _is_cancelled(note)] for note in notes]
    names = source.add_columns(
        [{word(part.get("from_name")): _answer(as_dict(part.get("value"))) for part in parts} for parts in results]
    )
    source.fill(
        annotator=each(notes, _annotator).rename("completed_by"),
        seconds=each(notes, lambda note: note.get("lead_time")).rename("lead_time"),
        time=each(notes, lambda note: note.get("created_at")).rename("created_at"),
    )
    if source.superseded:
        source.skip(each(entries, lambda entry: annotation_key(*entry) in source.superseded), SUPERSEDED)
    cancelled = each(notes[source.cells.index], _is_cancelled).astype(bool)
    if keep_skips:
        source.roles[IS_SKIP] = cancelled
    else:
        source.skip(cancelled, "cancelled")
    _skip_rejected(source, notes)
    _read_rankers(source, options, names)
    written = {
        word(part.get("from_name")) for parts in results for part in parts if word(part.get("type")) == "textarea"
    }
    source.reserved |= written
    choose_answer(source, options, [name for name in names if name not in written or plain(name) == "rationale"])
    is_truth = each(notes[source.cells.index], lambda note: is_true(note.get("ground_truth")))
    use_ground_truth(source, options, is_truth.astype(bool), source.series(list(source.places(source.cells.index))))


def _skip_rejected(source: Source, notes: pd.Series) -> None:
    source.skip(each(notes[source.cells.index], is_rejected), "rejected by a reviewer")


def _is_cancelled(note: dict[str, Any]) -> bool:
    return is_true(note.get("was_cancelled") or note.get("skipped"))


def _annotator(note: dict[str, Any]) -> Any:
    who = note.get("completed_by")
    return (who.get("email") or who.get("id")) if isinstance(who, dict) else who


def _answer(value: dict[str, Any]) -> Any:
    if "ranker" in value and as_dict(value["ranker"]):
        return {"ranker": as_dict(value["ranker"])}
    for key in ("selected", "choices", "text", "rating", "number"):
        if members := as_list(value.get(key)):
            return joined(members)
    return None


def use_ground_truth(source: Source, options: ReadOptions, is_truth: pd.Series, task: pd.Series) -> None:
    """An annotation marked as ground truth is a ruling on its pair, and the gold for the others on its task."""
    if not is_truth.any():
        return
    source.roles[IS_RULING] = is_truth.rename(None)
    answers = chosen_answer(source, options)
    if answers is None or any(isinstance(cell, Ranking) for cell in answers):
        return
    others_voted = (~is_truth & (each(answers, word) != "")).groupby(task).transform("any")
    is_key = is_truth & others_voted & (task != "")
    truth = answers.where(is_key).groupby(task).transform("first").rename("ground_truth")
    source.fill(**{role: truth for role in ("gold", "ruling") if role not in options.columns})
    source.skip(is_key, "ground truth, used as gold and ruling")


def _flat(source: Source, options: ReadOptions) -> None:
    """Answers and the task's data stand side by side, so an answer is known by its form or its values."""
    source.skip(each(source.get("annotation_id"), word) == "", "no annotation")
    reviews = zip(source.get("last_action"), source.get("reviews"), strict=True)
    _skip_rejected(source, source.series([{"last_action": action, "reviews": listed} for action, listed in reviews]))
    is_truth = marked_as_truth(source)
    source.remove_columns(["last_action", "reviews", *([] if is_truth is None else [is_truth.name])])
    controls, choices = [], []
    for name in dict.fromkeys(name for name in source.names if name):
        column = source.get(name)
        first = as_dict(dig(next((cell for cell in column if word(cell)), None), "0"))
        if first.keys() & {"selected", "ranker", "rating"}:
            source.add_columns([{name: _answer(as_dict(dig(cell, "0")))} for cell in column])
            controls += [] if "rating" in first else [name]
        elif plain(name) in SPELLINGS["winner"] or (plain(name) not in KNOWN_NAMES and _holds_sides(column, options)):
            choices.append(name)
    _read_rankers(source, options, controls)
    choose_answer(source, options, controls or choices, by_name=bool(controls))
    if is_truth is not None:
        use_ground_truth(source, options, is_truth, each(source.get("id"), word))


def _holds_sides(column: pd.Series, options: ReadOptions) -> bool:
    values, labelled = sample(column), {raw.lower() for raw in map(str, options.labels) if not raw.isdecimal()}
    if {value.lower() for value in values} >= set(FIELDS):
        return is_multiple_choice(values)
    return is_multiple_choice(values) and any(
        known_meaning(value) or value.lower() in labelled for value in set(values)
    )


def _read_rankers(source: Source, options: ReadOptions, names: list[str]) -> None:
    wanted = options.columns.get("winner") or options.columns.get("ranking")
    for name in names:
        buckets = each(source.get(name), lambda cell: as_dict(cell.get("ranker")) if isinstance(cell, dict) else {})
        if any(buckets) and (not wanted or plain(wanted) == plain(name)):
            ranks = _bucket_ranks({bucket for lists in buckets for bucket in lists}, options.labels)
            rows = source.cells.itertuples(index=False)
            source.add_columns([{name: _ranking(lists, ranks, row)} for lists, row in zip(buckets, rows, strict=True)])


def _bucket_ranks(names: set[str], labels: Mapping[str, str]) -> dict[str, int] | None:
    """None for a plain list. Which bucket is the better one is the project's to say."""
    if len(names) == 1 and _UNPLACED not in names:
        return None
    given = {str(raw).strip().lower(): meaning for raw, meaning in labels.items()}
    if unknown := sorted(name for name in names if name.lower() not in given and name != _UNPLACED):
        options = " ".join(f"--label {shlex.quote(excerpt(name))}=MEANING" for name in unknown[:12])
        raise InputError(
            f"the export does not order the buckets {listed([excerpt(name) for name in unknown])}. Add {options} "
            "with left for the best bucket, right for the worst, tie for one between, or skip."
        )
    return {name: _BUCKET_RANKS[meaning] for name in names if (meaning := given.get(name.lower(), "skip")) != "skip"}


def _ranking(buckets: dict[str, Any], ranks: dict[str, int] | None, row: tuple[Any, ...]) -> Ranking | None:
    placed = {
        word(item): place if ranks is None else ranks[name]
        for name, items in buckets.items()
        if ranks is None or name in ranks
        for place, item in enumerate(as_list(items))
    }
    if not placed:
        return None
    for cell in map(unpack, row):
        items = {word(dig(item, "id")): item for item in cell} if isinstance(cell, list) else {}
        if placed.keys() <= items.keys():
            return Ranking([Entry(key, placed[key], _text(items[key])) for key in items if key in placed], shown=True)
    return Ranking([Entry(item, rank) for item, rank in placed.items()])


def _text(item: Any) -> str | None:
    return next((text for key in ("body", "html", "title") if isinstance(text := dig(item, key), str)), None)


FULL = Format(
    "label-studio",
    "a Label Studio export",
    ("data",),
    lambda source: source.column("annotations") is not None or source.column("completions") is not None,
    _full,
)
FLAT = Format("label-studio", "a Label Studio export", ("annotation_id", "annotator", "lead_time"), prepare=_flat)
