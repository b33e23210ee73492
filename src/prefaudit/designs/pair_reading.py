"""Reading the pairs to label, with their gold and twins. Every row is kept or given a reason."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit.actions.review_key import ReviewKey, ReviewTable, fingerprint
from prefaudit.designs.key import ContextRole, Kind, StoredPair, StoredResponse
from prefaudit.designs.pool import PairPool
from prefaudit.designs.review_reading import REVIEW_COLUMNS, is_review, read_review
from prefaudit.errors import InputError
from prefaudit.readers.columns.names import KNOWN_NAMES, SPELLINGS, plain
from prefaudit.readers.columns.references import add_references
from prefaudit.readers.columns.roles import has_winner, require_roles, shape_roles
from prefaudit.readers.formats import recognise
from prefaudit.readers.io.frames import from_frame
from prefaudit.readers.io.opening import open_table
from prefaudit.readers.notes import encoding_notes
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.standardise import standardise
from prefaudit.readers.trace import Trace
from prefaudit.votes.arrays import joint_codes, pair_codes
from prefaudit.votes.dtypes import TEXT

_TEXTS = ("left_text", "right_text", "chosen", "rejected")
ABOUT_A_VOTE = ("annotator", "time", "seconds", "count", "soft_label", "strength", "rationale", "display_order")
_PROMPT_IDS = ("promptid", "questionid", "queryid")
_CONTEXT: tuple[ContextRole, ...] = ("prompt", "prompt_text", "prompt_messages", "turn", "subset")
_PLACE = ["file", "unit", "number"]


def read_pairs(tables: Mapping[Kind, Any], options: ReadOptions) -> PairPool:
    """Each table is a path or a frame. One mapping serves them all, wherever its columns are found."""
    names = {
        kind: str(table) if isinstance(table, str | PathLike) else f"{kind} pairs" for kind, table in tables.items()
    }
    header_names = KNOWN_NAMES | set(map(plain, [*options.columns.values(), *REVIEW_COLUMNS]))
    sources: dict[Kind, Source] = {}
    encodings: dict[Path, str | None] = {}
    parts, trace, earlier = [], Trace(), None
    try:
        for kind, table in tables.items():
            if isinstance(table, str | PathLike):
                sources[kind], encodings[Path(table)] = open_table(Path(table), header_names, options.encoding)
            else:
                sources[kind] = from_frame(table)
            add_references(sources[kind], options)
        mappings = _mappings(sources, options.columns)
        for kind, source in sources.items():
            if kind == "ordinary" and is_review(source):
                given = tables[kind]
                path = Path(given) if isinstance(given, str | PathLike) else None
                part, earlier = read_review(source, path, given.review_key if isinstance(given, ReviewTable) else None)
            else:
                part = _read(source, kind, replace(options, columns=mappings[kind]))
            parts.append(part)
            trace.add(Path(names[kind]).name, source)
    except InputError as error:
        raise InputError(f"{names[kind]}: {error}") from error
    columns = [*_CONTEXT, "left_score", "right_score", "left_messages", "right_messages", "shared_history"]
    columns += ["pair_id", "task_id", "criterion", "attachments"]
    rows = pd.concat(parts, ignore_index=True).join(trace.kept())
    rows[columns] = rows.reindex(columns=columns).astype(object)
    rows["reason"] = _reasons(rows)
    criteria = _as_a_next_round(rows, earlier) if earlier else {}
    kept = rows[rows["reason"] == ""]
    return PairPool(
        _pairs(kept) if len(kept) else [],
        kept[_PLACE].reset_index(drop=True),
        pd.concat([trace.skipped(), rows.loc[rows["reason"] != "", [*_PLACE, "reason"]]], ignore_index=True),
        sum((source.skipped for source in sources.values()), Counter()),
        encoding_notes(encodings, options.encoding),
        offers_twins="twin" in tables or bool((rows["kind"] == "twin").any()),
        earlier=earlier,
        criteria=criteria,
    )


def _as_a_next_round(rows: pd.DataFrame, earlier: ReviewKey) -> dict[int, set[str]]:
    """Add the reasons that only a further round has. Returns the criteria of each review pair that is kept."""
    texts = rows[["prompt", "left_text", "right_text"]].astype(TEXT).fillna("").to_numpy(object)
    marks = pd.Series([fingerprint(prompt, sides) for prompt, *sides in texts], rows.index, TEXT)
    is_open, is_listed = rows["reason"] == "", rows["kind"] == "ordinary"
    rows.loc[is_open & (rows["kind"] == "gold") & marks.isin(earlier.wrong_gold), "reason"] = "gold to check"
    rows.loc[is_open & is_listed & rows["attachments"].notna(), "reason"] = "attachments, which a sheet cannot show"
    criteria: dict[str, set[str]] = {}
    for mark, name in zip(marks[is_listed], rows.loc[is_listed, "criterion"].astype(TEXT).fillna(""), strict=True):
        criteria.setdefault(mark, set()).add(name)
    kept = rows.index[rows["reason"] == ""]
    return {place: criteria[marks[row]] for place, row in enumerate(kept) if is_listed[row]}


def _mappings(sources: Mapping[Kind, Source], columns: Mapping[str, str]) -> dict[Kind, dict[str, str]]:
    """A column that no table has stays in, to be refused in the usual words."""
    holders = {
        role: [kind for kind, source in sources.items() if source.column(name) is not None] or list(sources)
        for role, name in columns.items()
    }
    return {kind: {role: name for role, name in columns.items() if kind in holders[role]} for kind in sources}


def _read(source: Source, kind: Kind, options: ReadOptions) -> pd.DataFrame:
    """With each row's `kind`, and in `first` the side that a control marks."""
    if not len(source.cells):
        raise InputError("the table has a header and no pairs.")
    known = recognise(source, options.format)
    options = known.apply(source, options) if known else options
    # Annotators need the question itself.
    source.reserved |= {name for name in source.names if plain(name) in _PROMPT_IDS}
    roles = shape_roles(source, options, {role: SPELLINGS[role] for role in (*_TEXTS, "gold")})
    if not roles.keys() >= {"chosen", "rejected"}:
        require_roles([role for role in _TEXTS[:2] if role not in roles], source.cells)
    # A label is the right answer only in a table that was given as gold.
    label_is_gold = kind == "gold" and "gold" not in roles
    if label_is_gold and not has_winner(source, options):
        require_roles(["gold"], source.cells, " It holds the side that is right: left or right, A or B.")
    if not label_is_gold:
        source.roles["winner"] = source.series("tie")
    source.roles = {role: values for role, values in source.roles.items() if role not in ABOUT_A_VOTE}
    columns = dict(options.columns) | dict.fromkeys(ABOUT_A_VOTE, "")
    table = standardise(source, replace(options, format="votes", columns=columns))
    marks = table.reindex(columns=["gold", "padded", "prompt", "prompt_text"]).astype(TEXT)
    gold, padded = table["winner"] if label_is_gold else marks["gold"], marks["padded"]
    if kind == "twin":
        is_longer = table["left_text"].str.len() > table["right_text"].str.len()
        padded = padded.fillna(is_longer.map({True: "left", False: "right"}))
    kinds = pd.Series(kind, table.index)
    if kind == "ordinary":
        kinds = kinds.mask(gold.notna(), "gold").mask(padded.notna(), "twin")
    first = gold.where(kinds == "gold", padded).mask(kinds == "ordinary", "left")
    return table.assign(kind=kinds, first=first, prompt=marks["prompt"].fillna(marks["prompt_text"]))


def _reasons(rows: pd.DataFrame) -> pd.Series:
    left, right = (rows[f"{side}_text"].fillna("").astype(TEXT).str.strip() for side in ("left", "right"))
    first, second = left.where(rows["first"] == "left", right), right.where(rows["first"] == "left", left)
    reasons = pd.Series("", rows.index).case_when(
        [
            ((left == "") | (right == ""), "an empty response"),
            (left == right, "identical responses"),
            (rows["shared_history"].notna(), "no shared history"),
            (~rows["first"].isin(["left", "right"]), "a control that names no side"),
            ((rows["kind"] == "twin") & (first.str.len() <= second.str.len()), "a padded twin that is not the longer"),
        ]
    )
    prompt = rows["prompt_text"].astype(TEXT).fillna(rows["prompt"].astype(TEXT)).fillna("").str.strip()
    sides = pd.factorize(pd.concat([left, right]))[0].reshape(2, -1)
    number = pd.Series(joint_codes(pd.factorize(prompt)[0], pair_codes(*sides)), rows.index)
    answers = first.where((reasons == "") & (rows["kind"] == "gold")).groupby(number).transform("nunique")
    reasons = reasons.mask((reasons == "") & (rows["kind"] == "gold") & (answers > 1), "gold that contradicts itself")
    # Of a control and its copy among the ordinary pairs, the control stays.
    controls_first = (rows["kind"] == "ordinary")[reasons == ""].sort_values(kind="stable").index
    return reasons.mask(number[controls_first].duplicated().reindex(rows.index, fill_value=False), "a duplicate")


def _pairs(rows: pd.DataFrame) -> list[StoredPair]:
    def cells(*names: str) -> Iterator[tuple[Any, ...]]:
        return zip(*(rows[name].to_numpy(object, na_value=None).tolist() for name in names), strict=True)

    def responses(side: str) -> Iterator[StoredResponse]:
        for item, text, score, messages in cells(side, f"{side}_text", f"{side}_score", f"{side}_messages"):
            yield StoredResponse(item=item, text=text, score=score, messages=messages)

    about = cells("kind", "first", "pair_id", "task_id", "criterion")
    return [
        StoredPair(
            kind=kind,
            context={role: value for role, value in zip(_CONTEXT, context, strict=True) if value},
            responses=(left, right) if first == "left" else (right, left),
            id=pair_id or task_id,
            criterion=criterion if kind == "gold" else None,
        )
        for (kind, first, pair_id, task_id, criterion), context, left, right in zip(
            about, cells(*_CONTEXT), responses("left"), responses("right"), strict=True
        )
    ]
