"""Pairs whose texts show that something went wrong before anyone voted."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Mask, first_rows
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.failures import has_a_failure_message
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import DIFFERENT_QUESTIONS
from prefaudit.votes.texts import lower_case_hashes

KINDS = {
    "identical": "the same response on both sides",
    "empty": "an empty response",
    "near_identical": "responses that differ only in white space or letter case",
    "different_questions": "sides that answer different questions",
    "failed": "a failure message in place of a reply",
}
_ASKS_ABOUT_CASE = re.compile(
    r"capitali[sz]|capital letter|in capitals|\bcaps\b|(upper|lower|title|sentence|camel|pascal|letter)[ -]?case|"
    r"case.sensitive|gramm(ar|atical)|proofread|\bspel(l|t)|\btypos?\b|\bsymbol|abbreviat|syntax",
    re.IGNORECASE,
)
_ASKS_ABOUT_SPACE = re.compile(
    r"white ?space|\bspaces\b|spacing|indent|new ?line|line ?break|blank line|(separate|own|one|single) line|"
    r"per line|paragraphs|reformat|pretty.?print|ascii art|\btabs?\b|makefile",
    re.IGNORECASE,
)
_ASKS_FOR_LINES = re.compile(r"\blist\b|bullet|markdown|\btable\b|format|haiku|poem|verse|lyrics", re.IGNORECASE)


def broken_pairs(log: VoteLog) -> dict[str, Mask]:
    """The kinds that this log can show. A vote is under the first that applies."""
    found = {"identical": log.identical}
    if log.has("left_text"):
        codes, texts = log.shared_texts
        found |= {
            "empty": texts.is_blank[codes].any(axis=0) & log.filled("left_text"),
            "near_identical": _differ_only_in_form(log),
            "different_questions": log.equals("shared_history", DIFFERENT_QUESTIONS),
            "failed": has_a_failure_message(log),
        }
    elif log.has("left_length"):
        found["empty"] = (log.numbers("length") == 0).any(axis=0)
    earlier = np.zeros(len(log), dtype=bool)
    for kind, rows in found.items():
        found[kind], earlier = rows & ~earlier, earlier | rows
    return found


def _differ_only_in_form(log: VoteLog) -> Mask:
    """Unless form is the point: the prompt asks about it, or code is nested differently."""
    codes, texts = log.shared_texts
    left, right = texts.measured(lower_case_hashes, codes)[..., 0]
    alike = (left == right) & (codes[0] != codes[1])
    if alike.any():
        part = log.select(alike)
        pair = part.response_pair
        about = part.table.reindex(columns=["prompt", "left_text", "right_text"]).iloc[first_rows(pair)]
        rows = about.astype(TEXT).fillna("").to_numpy(object)
        alike[alike] = np.array([not _form_matters(*row) for row in rows])[pair]
    return alike


def _form_matters(prompt: str, left: str, right: str) -> bool:
    def differ(view: Callable[[str], object]) -> bool:
        return view(left) != view(right)

    # A prompt that quotes both spellings asks which is right.
    if differ(str.split) and (_ASKS_ABOUT_CASE.search(prompt) or all(side.strip() in prompt for side in (left, right))):
        return True
    if differ(lambda text: text.strip().casefold()) and _ASKS_ABOUT_SPACE.search(prompt):
        return True
    if differ(lambda text: len(_nesting(text))):
        return bool(_ASKS_FOR_LINES.search(prompt))
    return differ(_nesting)


def _nesting(text: str) -> list[int]:
    """Each line's level, whatever the width of an indent. The first line's is often lost to trimming."""
    indents = [len(line) - len(line.lstrip()) for line in text.strip().splitlines() if line.strip()]
    return pd.factorize(np.array(indents), sort=True)[0].tolist()
