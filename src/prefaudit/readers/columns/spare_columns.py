"""Unused columns that could fill an empty role. The summary offers them; none is ever applied."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from prefaudit.readers.columns.annotator_names import holds_names, is_shared_by_a_prompt
from prefaudit.readers.columns.guideline_names import holds_versions
from prefaudit.readers.columns.names import VERSION_WORDS, VOTER_WORDS, heading, words
from prefaudit.readers.columns.prompt_check import PROMPT_WORDS, could_be_prompt
from prefaudit.readers.columns.side_columns import side_pairs
from prefaudit.readers.columns.suggestions import holds_texts, sample
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.winners import known_meaning
from prefaudit.votes.long_texts import kept_rows
from prefaudit.votes.patterns import LIKE_AN_ID
from prefaudit.votes.schema import Provenance

_ROWS, _COLUMNS, _MOST_OFFERED = 500, 200, 3
_WHO = "|".join([*VOTER_WORDS, "reviewer", "person", "expert", "tester", "account", "session", "visitor"])
_NAMES = {
    "annotator": rf"({_WHO}|by|who|email|ip|login|[uwp]id)( ?(u?u?id|name|hash|code|key|email|model|no|address))?",
    "group": r"(cohort|vendor|team|pool)( name| id)?|gender|expertise|"
    rf"({_WHO}) (type|country|region|level|role|locale)",
    "criterion": r"(criterion|aspect|dimension|attribute|axis|rubric|metric)( name)?",
    "subset": r"(category|topic|subject|domain)( name)?|(task|prompt|question) type",
    "guideline": (
        rf"(guidelines?|arm|condition|treatment)( ({VERSION_WORDS}|id|name|no|number|used))*|^version|"
        rf"(instructions?|rubric|guide|guidance|protocol|sop) ({VERSION_WORDS})"
    ),
    "gold": r"gold(en)?( standard| winner| choice| side| vote)?|ground truth|answer key|"
    r"(correct|expected|known|true) (answer|label|choice|winner|side|response)",
    "seconds": (
        r"(seconds|secs?|duration|elapsed|time (spent|taken|s|on task)|(response|reaction|work|decision) time)"
        r"( spent| taken| elapsed| per \w+| s)?"
    ),
    "time": (
        r"timestamp|date|datetime|ts|(created|submitted|completed|voted|finished|answered|submit)( at| on| time)?|"
        r"(start|end|completion|submission) time"
    ),
    "rationale": r"rationale|reason(s|ing)?|justification|explanation",
}
"""The last words of a column's name."""
_OTHER_UNITS = {
    "ms",
    "msec",
    "millis",
    "milliseconds",
    "m",
    "min",
    "mins",
    "minutes",
    "h",
    "hr",
    "hrs",
    "hours",
    "days",
}
_CELLS = {"seconds": r"[\d.,:]+", "time": r".*\d{4}.*|\d+[/.-]\d+[/.-]\d+.*"}
_LIKE_A_PERSON = re.compile(rf"({_WHO}|ann)[\W_]?\d+|[^\s@]+@[^\s@]+", re.IGNORECASE)
_PROMPT_ID = rf"({'|'.join(sorted(PROMPT_WORDS))}|q) ?(id|idx|index|no|number)"
_REPLY_WORDS = {"text", "response", "reply", "answer", "output", "completion", "summary", "generation", "translation"}
_ABOUT_A_REPLY = re.compile(r"is|id|model|url|judg\w*|rationale|reason\w*|comment|feedback|critique|label|rating")


def with_spare_columns(table: pd.DataFrame, source: Source, options: ReadOptions) -> pd.DataFrame:
    """`table` has just been read from `source`."""
    read, there = Provenance.of(table), source.names
    names = [name for name in read.unused[:_COLUMNS] if there.count(name) == 1 and name not in source.reserved]
    if not names or source.kept is None or len(source.kept) != len(table):
        return replace(read, could_fill={}).attach(table)
    rows = np.arange(len(table)) % max(1, len(table) // _ROWS) == 0
    votes, cells = kept_rows(table, rows).set_axis(source.kept[rows]), source.cells.loc[source.kept[rows]]
    free = {name: cells.iloc[:, there.index(name)].rename(name) for name in names}
    found = {role: [name for name in free if _fits(role, free[name], votes)] for role in _NAMES if role not in table}
    found = {"annotator": [], "prompt": _prompts(free, votes)} | found
    found |= {} if options.columns.keys() & {"left_text", "right_text"} else _texts(free, votes, read.columns)
    # The user has already answered for a role that --map leaves empty.
    offered = {role: fit[:_MOST_OFFERED] for role, fit in found.items() if fit and options.columns.get(role) != ""}
    return replace(read, could_fill=offered).attach(table)


def in_every_file(offers: Sequence[Mapping[str, list[str]]]) -> dict[str, list[str]]:
    """A --map is refused unless every file has the column."""
    shared = {
        role: [name for name in names if all(name in offer.get(role, ()) for offer in offers)]
        for role, names in offers[0].items()
    }
    return {role: names for role, names in shared.items() if names}


def _ends_with(name: object, pattern: str) -> bool:
    return any(re.search(rf"\b({pattern})$", told) for told in (" ".join(words(name)), heading(name)))


def _fits(role: str, column: pd.Series, votes: pd.DataFrame) -> bool:
    is_named = _ends_with(column.name, _NAMES[role])
    if not (is_named or role == "annotator") or not (values := sample(column)):
        return False
    if role == "seconds" and _OTHER_UNITS & set(words(column.name)):
        return False
    if role == "guideline":
        return holds_versions(column) and 1 < len(set(values)) < len(values)
    if role == "gold":
        # A column of 1 and 0, or of yes and no, only marks which pairs are gold.
        return all(known_meaning(value) and not value[0].isdigit() for value in set(values))
    if role == "rationale":
        return any(" " in value for value in values)
    if role in _CELLS:
        return all(re.fullmatch(_CELLS[role], value[:100]) for value in values)
    if role != "annotator":
        repeats = 1 < len(set(values)) < len(values)
        return repeats and holds_names(column) and (role != "group" or "annotator" in votes)
    if "subject" in words(column.name) and "prompt" in votes and is_shared_by_a_prompt(column, votes["prompt"]):
        return False
    return (is_named or all(_LIKE_A_PERSON.fullmatch(value[:200]) for value in values)) and holds_names(column)


def _prompts(free: Mapping[str, pd.Series], votes: pd.DataFrame) -> list[str]:
    """Texts where the log has none or only their ids; failing that, ids where it has no prompt at all."""
    if "prompt" in votes and not ("left_text" in votes and _are_ids(votes["prompt"])):
        return []
    if "left_text" in votes:
        responses = [votes["left_text"], votes["right_text"]]
    else:
        responses = [free[name] for pair in side_pairs(free) for name in pair if holds_texts(free[name])]
    texts = [name for name, column in free.items() if could_be_prompt(column, responses)]
    if texts or "prompt" in votes:
        return texts
    ids = [name for name in free if _ends_with(name, _PROMPT_ID) and _are_ids(free[name])]
    return [name for name in ids if 1 < len(set(values := sample(free[name]))) < len(values)]


def _are_ids(column: pd.Series) -> bool:
    return all(re.fullmatch(LIKE_AN_ID, value[:200]) for value in sample(column))


def _texts(free: Mapping[str, pd.Series], votes: pd.DataFrame, used: Mapping[str, str]) -> dict[str, list[str]]:
    """Only beside items in the same order: in a file that lists the winner first, text a is not the left one."""
    items = (used.get("left", ""), used.get("right", ""))
    if "left_text" in votes or items not in side_pairs(items):
        return {}
    pairs = [
        (left, right)
        for left, right in side_pairs(free)
        if _REPLY_WORDS & set(words(left))
        and not any(map(_ABOUT_A_REPLY.fullmatch, words(left)))
        and not _are_ids(free[left])
        and not any(isinstance(cell, bool | dict) for cell in free[left])
    ]
    return {"left_text": [left for left, _ in pairs[:1]], "right_text": [right for _, right in pairs[:1]]}
