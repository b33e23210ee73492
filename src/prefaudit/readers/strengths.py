"""How strong a preference was, on a graded scale: 0 for a tie, and from 1 upwards for a side."""

import math
import re
from collections.abc import Mapping

import pandas as pd

from prefaudit.readers.names import plain
from prefaudit.readers.winners import GRADES

_NUMBER = re.compile(r"[+-]?\d{1,9}([.,]\d+)?")
_UNGRADED = GRADES[""]


def strengths(values: pd.Series, winners: pd.Series, labels: Mapping[str, str]) -> pd.Series | None:
    """None unless the winner column is a scale, in numbers or in words."""
    spellings = values[winners.isin(["left", "right"])].unique()
    grades = _from_numbers(list(spellings), labels) or _from_words(list(spellings))
    return values.map(grades).where(winners.isin(["left", "right"]), 0).astype(int).astype("str") if grades else None


def _from_numbers(spellings: list[str], labels: Mapping[str, str]) -> dict[str, int]:
    """Steps from the middle of the scale that the labels declare."""
    left, right = (
        [_number(raw) for raw, meaning in labels.items() if meaning == side and _NUMBER.fullmatch(str(raw).strip())]
        for side in ("left", "right")
    )
    if not (left and right and len(left + right) > 2 and all(map(_NUMBER.fullmatch, spellings))):
        return {}
    low, high = sorted([left, right])
    if max(low) > min(high):
        return {}
    return {raw: math.ceil(abs(_number(raw) - (max(low) + min(high)) / 2)) for raw in spellings}


def _number(raw: object) -> float:
    return float(str(raw).replace(",", "."))


def _from_words(spellings: list[str]) -> dict[str, int]:
    grades = {
        raw: next((grade for word, grade in GRADES.items() if word and f"{word}better" in plain(raw)), _UNGRADED)
        for raw in spellings
    }
    return grades if set(grades.values()) - {_UNGRADED} else {}
