"""Designed task sheets as they come back. The file gives the answers; the key gives what was asked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from prefaudit.designs.answers import Forms, one_entry_a_question, read_answers, skip_unkeyed, typed_sides, unnest
from prefaudit.designs.key import SHOWN_AS, TASK_ID
from prefaudit.designs.keyring import Keyring, is_key
from prefaudit.errors import InputError
from prefaudit.readers.columns.names import plain
from prefaudit.readers.formats import label_studio, recognise
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.rows.accounting import without_votes
from prefaudit.readers.rows.rulings import IS_RULING, reviews_among
from prefaudit.readers.source import Source
from prefaudit.readers.standardise import standardise
from prefaudit.readers.table_reader import TableReader
from prefaudit.readers.values.cells import as_id
from prefaudit.readers.values.nested import each, word
from prefaudit.simulator.schema.form import OVERALL
from prefaudit.text import counted, listed
from prefaudit.votes.schema import WINNERS, Provenance

_FROM_KEY = "key"
"""Stands for the column of a role that the key filled."""
_COPY = "copy of an earlier answer"
_ROWS_SEARCHED = 5
_SIDES = ("left", "right", "left_text", "right_text")
_RESPONSES = (SHOWN_AS["left_text"], SHOWN_AS["right_text"])


def text_columns(source: Source) -> list[str]:
    """Of a table that has been read: the columns of its two responses, also where the key supplied the texts."""
    names = [source.read_as.get(role, "") for role in ("left_text", "right_text")]
    return list(_RESPONSES) if names == [_FROM_KEY] * 2 else names


def _is_designed(source: Source) -> bool:
    names = {plain(name) for name in source.names}
    if names >= {"left", "right", "winner", "displayorder"}:  # a vote log keeps the ids of the sheet that it came from
        return False
    if _task_ids(source) is not None:
        return True
    if names >= {"seat", *map(plain, _RESPONSES)} and each(source.get("seat"), word).str.fullmatch(r"seat-\d+").any():
        raise InputError("this is a designed sheet without its task ids, so its controls are unknown. Restore task_id.")
    return False


def _task_ids(source: Source) -> pd.Series | None:
    """Under the sheet's own name, in a column that was renamed, or inside a tool's record of the task."""
    for label, column in source.cells.items():
        # A project may begin with tasks that are not the design's.
        cells = column if plain(label) in ("taskid", "data") else column.head(_ROWS_SEARCHED)
        if _holds_task_ids(cells):
            return column
        if _holds_task_ids(cell.get("task_id") for cell in cells if isinstance(cell, dict)):
            return source.find(f"{label}.task_id")
    return None


def _holds_task_ids(cells: Iterable[object]) -> bool:
    return any(isinstance(cell, str) and TASK_ID.fullmatch(cell[:100].strip().lower()) for cell in cells)


class SheetReader(TableReader):
    """Reads returned sheets as well as other tables. It serves one log, since one answer may be in several files."""

    def __init__(self) -> None:
        self.keyring = Keyring()
        self._answers: dict[tuple[str, str, str], tuple[str, str]] = {}
        self._skips: set[tuple[str, str, str]] = set()
        self._seats: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._kinds: dict[str, None] = {}
        self._reviews, self._first_design = 0, ""
        self._has_other_tables = self._lacks_skips = False

    def vote_files(self, paths: Sequence[Path]) -> list[Path]:
        keys = list(filter(is_key, paths))
        if len(keys) == len(paths):
            raise InputError("A design's key holds no votes. Give the filled-in sheets, or Label Studio's export.")
        self.keyring = Keyring(keys)
        return [path for path in paths if path not in keys]

    def read(self, source: Source, options: ReadOptions, path: Path | None = None) -> pd.DataFrame:
        if _is_designed(source):
            return self._read_sheet(source, options, path)
        self._has_other_tables = True
        return super().read(source, options, path)

    def finish(self, log: pd.DataFrame) -> pd.DataFrame:
        """The whole log, with a record of how it was read."""
        if not self._kinds:
            return log
        if not len(log):
            raise InputError("No task has been answered. Give the filled-in sheets, or Label Studio's export.")
        if "criterion" in log and not self._has_other_tables and log["criterion"].isna().any():
            # Beside a round with several questions, a round with one asked the overall one.
            log["criterion"] = log["criterion"].fillna(OVERALL)
        facts = "key used, sides randomised"
        if in_several := sum(len(seats) > 1 for seats in self._seats.values()):
            facts += f"; {counted(in_several, 'annotator')} took more than one seat, see --map annotator=seat"
        if self._reviews:
            facts += f"; {counted(self._reviews, 'ruling')} inferred from a reviewer's later answers, see --map ruling="
        if self._lacks_skips:
            facts += "; skips are not counted, as only the full JSON export has them"
        title = f"{listed(list(self._kinds))} of design {listed(list(self.keyring.used))} ({facts})"
        provenance, keys = Provenance.of(log), [str(path.absolute()) for path in self.keyring.used.values()]
        return replace(provenance, formats=[*provenance.formats, title], files=[*provenance.files, *keys]).attach(log)

    def _read_sheet(self, source: Source, options: ReadOptions, path: Path | None) -> pd.DataFrame:
        """An empty table if nothing is answered, as with the file of a seat that nobody took."""
        if mapped := [role for role in _SIDES if role in options.columns]:
            raise InputError(f"the design's key says what was on each side. Drop --map {mapped[0]}.")
        known, forms = recognise(source, options.format), self._forms(source, path)
        export = known if known and known.name == "label-studio" else None
        self._kinds[export.title if export else "a task sheet"] = None
        self._lacks_skips |= export is label_studio.FLAT and any(form.skip for form in forms.values())
        if export:
            unnest(source, options, export, forms)
        asked = self._asked(source, path)
        if len(asked):
            asked = one_entry_a_question(source, options, asked, forms, is_export=export is not None)
            answers = read_answers(source, options, asked, forms)
            self._count_skips(source, asked, answers)
            asked, answers = asked.loc[source.cells.index], answers.loc[source.cells.index]
            if known is label_studio.FLAT and IS_RULING not in source.roles and "ruling" not in options.columns:
                self._take_reviews_for_rulings(source, asked, answers)
            self._skip_copies(source, asked, answers)
            skip_unkeyed(source, asked)
        if not len(source.cells):
            return without_votes(source)
        _fill_roles(source, options, asked.loc[source.cells.index], answers.loc[source.cells.index])
        # Declared, so that an item which is called `left` cannot be taken for the side.
        labels = {side: side for side in WINNERS} | typed_sides(forms)
        return standardise(source, replace(options, format="votes", labels=labels))

    def _forms(self, source: Source, path: Path | None) -> Forms:
        ids = _task_ids(source)
        found = () if ids is None else (TASK_ID.fullmatch(word(cell).lower()) for cell in ids)
        return {design: self.keyring.form(design, path) for design in dict.fromkeys(id[1] for id in found if id)}

    def _asked(self, source: Source, path: Path | None) -> pd.DataFrame:
        """The key's row for each entry."""
        written = _task_ids(source)
        if written is None:
            source.skip(source.series(True), "no task id")
            return pd.DataFrame()
        ids = as_id(written, source).str.lower()
        designs = ids.str.extract(f"^{TASK_ID.pattern}$")[0]
        tables = []
        for design in designs.dropna().unique():
            tasks = self.keyring.tasks(design, path).assign(design=design)
            if "holder" not in tasks:  # a further round has the seats of the first
                self._first_design = self._first_design or design
                seats = tasks["seat"] + ("" if design == self._first_design else f" of {design}")
                tasks = tasks.assign(seat=seats, holder=seats)
            tables.append(tasks)
        tasks = pd.concat(tables)
        is_unknown = ids.str.startswith("pa-", na=False) & ~ids.isin(tasks.index)
        source.refuse(written, is_unknown, "is not a task in the design's key. Restore the id.")
        source.skip(designs.isna(), "no task id")
        source.remove_columns([str(written.name).strip()])
        asked = tasks.loc[ids[source.cells.index]].reset_index(names="task_id").set_axis(source.cells.index)
        _require_texts_in_place(source, asked, tasks)
        return asked

    def _take_reviews_for_rulings(self, source: Source, asked: pd.DataFrame, answers: pd.DataFrame) -> None:
        number = pd.to_numeric(each(source.get("annotation_id"), word), errors="coerce")
        reviews = reviews_among(asked[["task_id", "seat"]].assign(annotator=answers["annotator"], number=number))
        if reviews.any():
            source.roles[IS_RULING] = reviews.rename(None)
            self._reviews += int(reviews.sum())

    def _count_skips(self, source: Source, asked: pd.DataFrame, answers: pd.DataFrame) -> None:
        """A skip is no answer, so one that is given later does not conflict with it."""
        skips = asked[["task_id", "question"]].join(answers.loc[answers["winner"] == "skip", "annotator"], how="inner")
        copies = []
        for entry, task, question, annotator in skips.itertuples():
            copies += [entry] * ((task, question, annotator) in self._skips)
            self._skips.add((task, question, annotator))
        source.skip(source.series(source.cells.index.isin(copies)), _COPY)
        source.skip(source.series(source.cells.index.isin(skips.index)), "labelled skip")

    def _skip_copies(self, source: Source, asked: pd.DataFrame, answers: pd.DataFrame) -> None:
        copies, conflicts = [], []
        given = answers[["annotator", "winner", "strength"]].fillna("")
        rows = asked[["task_id", "question", "design", "seat"]].join(given).to_numpy(object)
        for task, question, design, seat, annotator, winner, strength in rows:
            about, answer = (task, question, annotator), (winner, strength)
            copies.append(about in self._answers)
            conflicts.append(self._answers.setdefault(about, answer) != answer)
            self._seats[design, annotator].add(seat)
        problem = "has two different answers. Keep one or, if two people gave them, name each in an annotator column."
        source.refuse(asked["task_id"], source.series(conflicts).astype(bool), problem)
        source.skip(source.series(copies), _COPY)


def _require_texts_in_place(source: Source, asked: pd.DataFrame, tasks: pd.DataFrame) -> None:
    """Spreadsheets alter texts, so a difference proves nothing. Another task's texts do."""

    def outlines(sides: Sequence[pd.Series]) -> list[tuple[str, ...]]:
        return [tuple("".join(word(text).lstrip("'").split()) for text in row) for row in zip(*sides, strict=True)]

    returned = outlines([source.get(name) for name in _RESPONSES])
    own = outlines([asked["left_text"], asked["right_text"]])
    if returned != own:
        designed = set(map(frozenset, outlines([tasks["left_text"], tasks["right_text"]])))
        moved = [got != sent and frozenset(got) in designed for got, sent in zip(returned, own, strict=True)]
        problem = "stands beside swapped responses or another task's, so its answer cannot be placed. Undo the change."
        source.refuse(asked["task_id"], source.series(moved).astype(bool), problem)


def _fill_roles(source: Source, options: ReadOptions, asked: pd.DataFrame, answers: pd.DataFrame) -> None:
    column = source.roles["winner"].name
    source.fill(winner=answers["winner"].rename(column))
    if "strength" not in options.columns:
        source.fill(strength=answers["strength"].rename(column))
    hidden = asked.drop(columns=["holder", "design", "question", "keyed_on"], errors="ignore")
    hidden["display_order"] = "randomised"
    # A hidden control stays one, whatever a lead says of it.
    is_control = hidden.reindex(columns=["gold", "padded"]).notna().any(axis=1)
    for role, nothing in (("ruling", None), (IS_RULING, False)):
        if role in source.roles:
            source.roles[role] = source.roles[role].astype(object).mask(is_control, nothing)
    if "gold" in hidden and "gold" in source.roles:
        # The lead may correct a wrong key.
        said = source.roles["gold"].astype(object).mask(is_control & hidden["gold"].isna())
        hidden["gold"] = said.where(said.isin(WINNERS), hidden["gold"].astype(object))
    source.fill(**{role: hidden[role].rename(_FROM_KEY) for role in hidden if role not in options.own_columns})
    sheet = {plain(name) for name in (*SHOWN_AS.values(), "seat", "schema_version")}
    sheet -= set(map(plain, options.columns.values()))
    source.remove_columns([name for name in source.names if plain(name) in sheet])
