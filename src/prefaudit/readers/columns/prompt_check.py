"""Whether a column can be advised as the prompt without giving away the responses or the verdict."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from prefaudit.readers.columns.names import words
from prefaudit.readers.values.messages import holds_messages
from prefaudit.readers.values.nested import unpack, word
from prefaudit.readers.values.winners import known_meaning
from prefaudit.votes.patterns import LIKE_AN_ID

PROMPT_WORDS = {"prompt", "question", "instruction", "query", "input", "context", "task", "problem", "request"}
_OTHER_WORDS = re.compile(
    r"judge?(ment)?s?|eval\w*|grad(er|ing)|verdict|rationale|reason\w*|explanation|critique|feedback|comment|"
    r"system|template|type|category|tokens?|len(gth)?|lang(uage)?|source|status|name|url|id"
)
_SIDE = r"(?:assistant|response|answer|output|model|option|candidate|summary|completion|reply)[ _(]*"
_BOTH_SIDES = [re.compile(rf"\b{_SIDE}[{marks}]\b", re.IGNORECASE) for marks in ("a1", "b2")]
_VERDICT = re.compile(
    r"\[\[[ABC][>=\]]|"
    rf"\b(?:winner|verdict|preferred|better|chosen)\W{{0,3}}[:=]\W{{0,3}}(?:{_SIDE})?(?:[ab12]|left|right|tie)\b|"
    rf"\b(?:{_SIDE}[ab12]|(?-i:[AB]))\)? (?:is|was) (?:\w+ )?(?:better|preferred|worse)",
    re.IGNORECASE,
)
_ROWS = 200
_MOST_LEAKING = 0.1
"""Now and then an honest question holds a short answer."""
_OPENING = 200


def could_be_prompt(column: pd.Series, responses: Sequence[pd.Series] = ()) -> bool:
    """By its name and its texts. `responses` are row for row with it."""
    column, *responses = (values.iloc[:: max(1, len(column) // _ROWS)] for values in (column, *responses))
    name = words(column.name)
    is_named = any(part.removesuffix("s") in PROMPT_WORDS for part in name)
    questions = sum(isinstance(cell, str) and cell.rstrip().endswith(("?", "\uff1f")) for cell in column)
    if not (is_named or 2 * questions > len(column)) or any(map(_OTHER_WORDS.fullmatch, name)):
        return False
    if not holds_messages(column) and any(isinstance(unpack(cell), list | dict) for cell in column):
        return False
    cells = zip(column, *responses, strict=True)
    rows = [(text, replies) for cell, *replies in cells if (text := "\n".join(_strings(cell)))]
    if all(re.fullmatch(LIKE_AN_ID, text[:_OPENING]) or known_meaning(text) for text, _ in rows):
        return False
    return sum(_leaks(text, replies) for text, replies in rows) <= _MOST_LEAKING * len(rows)


def _leaks(text: str, replies: Iterable[Any]) -> bool:
    if _VERDICT.search(text) or all(side.search(text) for side in _BOTH_SIDES):
        return True
    whole = f" {_bare(text)} "
    openings = filter(None, (_bare(word(reply)[:_OPENING]) for reply in replies))
    # A short reply counts only as whole words.
    return any((f" {reply} " if reply.isascii() and len(reply) < 10 else reply) in whole for reply in openings)


def _bare(text: str) -> str:
    """A template may have changed the spacing, or escaped the line ends."""
    return " ".join(re.findall(r"\w+", text.replace("\\n", " ").lower()))


def _strings(cell: Any) -> Iterator[str]:
    value = unpack(cell)
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
    elif text := word(value):
        yield text
