"""The answers in a returned sheet, with one entry for each question of each task."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from prefaudit.designs.form import CHOICE, StoredForm
from prefaudit.designs.grades import read_grades, short_forms
from prefaudit.errors import InputError
from prefaudit.readers.columns.names import SPELLINGS
from prefaudit.readers.columns.references import add_references
from prefaudit.readers.columns.roles import require_roles, shape_roles
from prefaudit.readers.formats import label_studio
from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.rows.rulings import IS_RULING
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import as_id
from prefaudit.readers.values.winners import decode_sides
from prefaudit.simulator.schema.form import OVERALL
from prefaudit.text import excerpt
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.schema import WINNERS

Forms = Mapping[str, StoredForm]
"""By design."""
_VERDICTS = ("gold", "ruling")


def unnest(source: Source, options: ReadOptions, export: Format, forms: Forms) -> None:
    """Label Studio's export as a row for each annotation, with the uses of its Skip button."""
    # The key says which questions there are, so the format has none to choose.
    chosen = replace(options, columns={**options.columns, "winner": ""}) if _has_criteria(forms) else options
    label_studio.with_skips(export).apply(source, chosen)
    if _has_criteria(forms) and "winner" not in options.columns:
        source.fill(winner=source.column(CHOICE))


def one_entry_a_question(
    source: Source, options: ReadOptions, asked: pd.DataFrame, forms: Forms, *, is_export: bool
) -> pd.DataFrame:
    """Fill the roles `winner`, as it was written, and `annotator`. Returns `asked` with each entry's `question`."""
    add_references(source, options)
    roles = shape_roles(source, options, {role: SPELLINGS[role] for role in ("winner", "annotator")})
    if "winner" not in roles and source.column("data") is None and not source.roles:
        require_roles(["winner"], source.cells)
    written, annotator = (as_id(roles.get(role, source.series(None)), source) for role in ("winner", "annotator"))
    source.roles |= {"winner": written, "annotator": annotator.fillna(asked["holder"]).rename(annotator.name or "seat")}
    source.roles |= shape_roles(source, options, {role: SPELLINGS[role] for role in _VERDICTS})
    if not _has_criteria(forms):
        return asked.assign(question=CHOICE)

    questions = [list(forms[design].questions) for design in asked["design"]]
    rows = asked.index.repeat(list(map(len, questions)))
    question = source.split(source.series(questions), "unanswered")
    asked = asked.loc[rows].set_axis(question.index).assign(question=question)
    # A column of the lead's own speaks of the pair, and so of the overall question.
    for role in source.roles.keys() & _VERDICTS:
        source.roles[role] = source.roles[role].where(question == CHOICE)
    for column in question[question != CHOICE].unique():
        if source.column(column) is None and not is_export:
            raise InputError(f"there is no column '{excerpt(column)}', which the design's form has. Restore it.")
        cells = as_id(source.get(column), source)
        source.roles["winner"] = source.roles["winner"].mask(question == column, cells)
        source.remove_columns([cells.name])
    asked["criterion"] = [forms[design].questions[column] for design, column in asked[["design", "question"]].values]
    if is_export and IS_RULING in source.roles:
        tasks = asked["task_id"] + " " + asked["question"]
        label_studio.use_ground_truth(source, options, source.roles[IS_RULING], tasks)
    return asked.loc[source.cells.index]


def read_answers(source: Source, options: ReadOptions, asked: pd.DataFrame, forms: Forms) -> pd.DataFrame:
    """The `annotator`, `winner` and `strength` of each entry that has an answer, which may be a skip."""
    written, parts = source.roles["winner"], []
    for (design, question), entries in asked.groupby(["design", "question"], sort=False):
        cells = written[entries.index].rename(written.name if question == CHOICE else question)
        if forms[design].is_graded:
            parts.append(read_grades(cells, forms[design], options.labels, source))
        else:
            parts.append(_sides(cells, options.labels, source).to_frame("winner"))
    answers = pd.concat(parts).reindex(source.cells.index, columns=["winner", "strength"]).astype(TEXT)
    if (pressed_skip := source.roles.pop(label_studio.IS_SKIP, None)) is not None:
        answers["winner"] = answers["winner"].mask(pressed_skip, "skip")
    # The user's labels do not reach the last step of reading.
    for role in source.roles.keys() & _VERDICTS:
        marked = as_id(source.roles[role], source)
        source.roles[role] = _sides(marked, typed_sides(forms) | dict(options.labels), source).rename(marked.name)
    # A skip of the overall question stands for each of the task's questions that has no answer.
    is_overall, task = asked["question"] == CHOICE, [source.places(answers.index), source.roles["annotator"]]
    is_skipped = (is_overall & (answers["winner"] == "skip")).groupby(task).transform("any")
    source.keep((is_overall | ~is_skipped | answers["winner"].isin(WINNERS)).to_numpy(bool))
    source.skip(answers["winner"][source.cells.index].isna(), "unanswered")
    return answers.assign(annotator=source.roles["annotator"]).loc[source.cells.index]


def skip_unkeyed(source: Source, asked: pd.DataFrame) -> None:
    """A control's key is true of one question. Its other answers can be neither marked nor taken for ordinary votes."""
    if "criterion" in asked:
        marks = asked.reindex(source.cells.index, columns=["gold", "padded", "criterion", "keyed_on"]).astype(TEXT)
        is_control = marks[["gold", "padded"]].notna().any(axis=1)
        is_unkeyed = is_control & (marks["criterion"] != marks["keyed_on"].fillna(OVERALL))
        source.skip(is_unkeyed, "a control's other questions")


def typed_sides(forms: Forms) -> dict[str, str]:
    """The short forms of grades, as labels for a lead's gold and rulings."""
    return {code: side for form in forms.values() if form.is_graded for code, side in short_forms(form).items()}


def _has_criteria(forms: Forms) -> bool:
    return any(form.criteria for form in forms.values())


def _sides(written: pd.Series, labels: Mapping[str, str], source: Source) -> pd.Series:
    # Annotators never saw the items' names, so an answer can only name a side.
    no_items = pd.DataFrame(index=written.index, columns=["left", "right"], dtype=TEXT)
    return decode_sides(written.astype("category"), no_items, labels, source).astype(TEXT)
