"""Which side a cell says won. A value that is not understood is refused, never guessed."""

import re
import shlex
from collections.abc import Mapping

import pandas as pd

from prefaudit.readers.cells import NO_VALUE
from prefaudit.readers.names import plain
from prefaudit.readers.source import Source
from prefaudit.text import excerpt

_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,8})(\.\d+)?(e[+-]\d\d)?")
_MOST_NAMED = 11
GRADES = {"slightly": 1, "somewhat": 1, "": 2, "much": 3, "clearly": 3, "significantly": 3}
"""The strength of "A is ... better"."""
_NOUNS = ("", "model", "response", "option", "item", "output", "answer")
_VERDICTS = ("", "wins", *(f"{verb}{grade}better" for verb in ("", "is") for grade in GRADES))
_MEANINGS = {
    **{
        f"{noun}{mark}{verdict}": side
        for side, marks in (("left", ("left", "a", "1")), ("right", ("right", "b", "2")))
        for noun in _NOUNS
        for verdict in _VERDICTS
        for mark in marks
    },
    **dict.fromkeys(["first", "leftvote"], "left"),
    **dict.fromkeys(["second", "rightvote"], "right"),
    **dict.fromkeys(["tie", "tied", "draw", "equal", "same", "tievote", "tieinconsistent", "bothgood"], "tie"),
    **dict.fromkeys(["aboutthesame", "equallygood", "botharegood", "nopreference"], "tie"),
    **dict.fromkeys(["equallybad", "bothbad", "tiebothbad", "bothbadvote", "botharebad", "neither"], "both_bad"),
}
# A bare 1 means the left side in some files and the right side in others.
del _MEANINGS["1"], _MEANINGS["2"]


def known_meaning(value: str) -> str | None:
    return _MEANINGS.get(plain(value)) if len(value) < 100 else None


def label_key(raw: object) -> str | float:
    """A spreadsheet may write the 1 of a scale as 1.0, and its minus as a dash."""
    key = str(raw).strip().lower()
    number = key.replace("\u2212", "-").replace(",", ".")
    return float(number) if _NUMBER.fullmatch(number) else key


def decode_sides(
    values: pd.Series, items: pd.DataFrame, labels: Mapping[str, str], source: Source, *, absent: tuple[str, ...] = ()
) -> pd.Series:
    """`left`, `right`, `tie`, `both_bad`, `skip` or missing. A cell may name a side, or the item that won."""
    given = {label_key(raw): meaning for raw, meaning in labels.items()}
    spellings = values.dropna().unique()
    declared = values.map({raw: given.get(label_key(raw)) for raw in spellings}).astype("str")
    by_side = values.map({raw: known_meaning(raw) for raw in spellings}).astype("str")
    open_rows = values.notna() & declared.isna()

    meaning = by_side
    by_name = _by_name(values, items)
    sided = by_side.isin(["left", "right"])
    named, told = (by_name.notna() & open_rows).sum(), (sided & open_rows).sum()
    # With items called 0 and 1, a winner of 1 may as well be an index.
    could_be_indices = set(values[open_rows & by_name.notna()]) <= {"0", "1", "2"}
    if named == told and named:
        problem = "could name a side or an item. Write the winners as left and right, or give each value a --label."
        source.refuse(values, open_rows & sided & by_name.notna() & (by_name != by_side), problem)
    elif named > told and not could_be_indices:
        is_item = values.isin(items["left"]) | values.isin(items["right"])
        meaning = by_name.fillna(by_side.mask(is_item | (sided & (values.str.len() == 1))))

    meaning = declared.fillna(meaning)
    unknown = values.notna() & meaning.isna() & ~values.str.lower().isin([*NO_VALUE, *absent])
    if unknown.any():
        source.refuse(values, unknown, _explain(list(values[unknown].unique())))
    return meaning


def _by_name(values: pd.Series, items: pd.DataFrame) -> pd.Series:
    side = pd.Series(None, values.index, dtype="str")
    for name in ("right", "left"):
        side = side.mask(values.str.lower() == items[name].str.lower(), name)
    # An exact match settles items that differ only in case.
    return side.mask((values == items["right"]) & (values != items["left"]), "right")


def _explain(unknown: list[str]) -> str:
    labels = " ".join(f"--label {shlex.quote(excerpt(value))}=MEANING" for value in sorted(unknown[:_MOST_NAMED]))
    more = f" {len(unknown) - _MOST_NAMED:,} more values are not known." if len(unknown) > _MOST_NAMED else ""
    return f"is not a known winner. Add {labels} with left, right, tie, both_bad or skip as the meaning.{more}"
