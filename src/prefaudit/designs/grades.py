"""The answers on a graded form, as people type them. One that leaves its side or its grade in doubt is refused."""

import re
from collections.abc import Mapping

import pandas as pd

from prefaudit.designs.form import SIDES, StoredForm
from prefaudit.readers.columns.names import plain
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import NO_VALUE
from prefaudit.readers.values.winners import GRADES, answer_meaning, label_key
from prefaudit.text import listed
from prefaudit.votes.dtypes import TEXT

_NOUN = "(?:response|model|option|answer|output)"
_SIDE = rf"{_NOUN}?(?P<side>a|b|left|right)"
_WORD = f"(?P<word>{'|'.join(filter(None, GRADES))})"
_CODE = re.compile(r"([ab]) ?([1-3])")
_PHRASES = [
    re.compile(rf"{_SIDE}(?:is)?(?:{_WORD}|(?=better))(?:better)?"),
    re.compile(rf"{_WORD}(?:better)?{_SIDE}"),
]
_SHORTER = {"slightly": "slight", "significantly": "significant"}
_BETWEEN_GRADES = ("somewhat", "clearly")
"""Where there are three grades, some people mean the middle one by these."""

Answer = tuple[str | None, str | None]
"""The winner and the strength."""


def read_grades(written: pd.Series, form: StoredForm, labels: Mapping[str, str], source: Source) -> pd.DataFrame:
    """The `winner` and `strength` of each cell. A grade has the strength of its words in any other log."""
    given = {label_key(raw): meaning for raw, meaning in labels.items()}
    numbered = _numbered_grades(given, form)
    answers: dict[str, Answer] = {}
    for raw in written.dropna().unique():
        side, word = _point(raw, form)
        if (declared := given.get(label_key(raw))) and declared != side:
            side, word = declared, numbered.get(label_key(raw))
        elif word is None and not declared:
            side = answer_meaning(raw)
            if side in SIDES.values() or not (side or raw.lower() in NO_VALUE):
                source.refuse(written, written == raw, _explain(raw, side, form))
        answers[raw] = side, ("0" if side in ("tie", "both_bad") else None if word is None else str(GRADES[word]))
    table = pd.DataFrame(answers.values(), list(answers), ["winner", "strength"], TEXT)
    return table.reindex(written.to_numpy(object)).set_axis(written.index)


def short_forms(form: StoredForm) -> dict[str, str]:
    """The side of each, as labels."""
    return {code: side for letter, side in SIDES.items() for code in form.points(letter)}


def _point(raw: str, form: StoredForm) -> tuple[str | None, str | None]:
    """The side and the grade's word, if the cell gives both."""
    if (code := _CODE.fullmatch(raw.lower().rstrip("."))) and int(code[2]) <= len(form.grades):
        return SIDES[code[1].upper()], form.grades[int(code[2]) - 1]
    text = plain(raw[:100])
    for whole, short in _SHORTER.items():
        text = re.sub(f"{short}(ly)?", whole, text)
    if not (found := next(filter(None, (phrase.fullmatch(text) for phrase in _PHRASES)), None)):
        return None, None
    word = found["word"] or ""
    if word in (_BETWEEN_GRADES if "" in form.grades else ("",)):
        return None, None
    return SIDES.get(found["side"].upper(), found["side"]), word


def _numbered_grades(given: Mapping[str | float, str], form: StoredForm) -> dict[str | float, str]:
    """The grade of each number, if the labels number all of both sides' points from one end to the other."""
    steps = {step: side for step, side in given.items() if isinstance(step, float)}
    low, high = sorted(sorted(step for step in steps if steps[step] == side) for side in SIDES.values())
    if not len(low) == len(high) == len(form.grades) or low[-1] > high[0]:
        return {}
    return dict(zip([*reversed(low), *high], form.grades * 2, strict=True))


def _explain(raw: str, side: str | None, form: StoredForm) -> str:
    scale = f"the form's {form.scale} points"
    if isinstance(label_key(raw), float):
        tie = ["tie"] * (form.scale % 2)
        meanings = [*["left"] * len(form.grades), *tie, *["right"] * len(form.grades)]
        labels = " ".join(f"--label {number}={meaning}" for number, meaning in enumerate(meanings, 1))
        return (
            f"is a number, and {scale} have none, so its side is not known. Label all the numbers that people "
            f"used. If they ran from 1 for 'A much better', add {labels}"
        )
    points = form.points("B" if side == "right" else "A")
    ways = listed([f"{code} ({label})" for code, label in points.items()], joiner="or")
    if side:
        return f"does not say which of {scale} is meant. Write {ways}. To keep it with no grade, give it a --label."
    return (
        f"is none of {scale}. Write {ways}, or the same for B. Otherwise give it a --label, with left, right, tie, "
        "both_bad or skip as the meaning."
    )
