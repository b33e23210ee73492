"""The two things that a vote compares: their ids, texts and lengths."""

from functools import partial
from hashlib import blake2b

import pandas as pd

from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Roles, Source
from prefaudit.readers.values import cells
from prefaudit.readers.values.ids import unify_numbers
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.long_texts import amended

_TEXTS_CHANGING_SLOT = 0.1
_TEXTS_AT_ONCE = 2_000


def read_sides(roles: Roles, source: Source, options: ReadOptions) -> Roles:
    """`left` and `right`, and the texts if there are any. A text without an id is known by its hash."""
    named = [side for side in ("left", "right") if side in roles]
    sides = dict(zip(named, unify_numbers([cells.as_coded_id(roles[side], source) for side in named]), strict=True))
    if "left_text" in roles:
        texts = {side: cells.as_text(roles[f"{side}_text"], source, verbatim=True) for side in ("left", "right")}
        # One empty text is an empty response; two are a row without texts.
        absent = (texts["left"].isna() | (texts["left"] == "")) & (texts["right"].isna() | (texts["right"] == ""))
        for side, text in texts.items():
            sides[f"{side}_text"] = amended(text, partial(_unified, absent=absent))
            if side not in sides:
                sides[side] = _text_ids(sides[f"{side}_text"])
            elif not options.require_ids and (nameless := sides[side].isna()).any():
                made = _text_ids(sides[f"{side}_text"][nameless])
                sides[side] = sides[side].astype(TEXT).fillna(made).astype("category")
    return sides


def _unified(text: pd.Series, absent: pd.Series) -> pd.Series:
    """Windows line ends must not make a response longer."""
    text = text.fillna("") if text.hasnans else text
    text = text.str.replace("\r\n", "\n") if text.str.contains("\r").any() else text
    return text.mask(absent[text.index]) if absent.any() else text


def with_informative_ids(table: pd.DataFrame) -> pd.DataFrame:
    """Where the given ids do not tell the texts apart, hashes of the texts take their place."""
    if "left_text" not in table or not _ids_say_nothing(table := cells.spelt_out(table)):
        return table
    return table.assign(**{side: _text_ids(table[f"{side}_text"]).fillna(table[side]) for side in ("left", "right")})


def fill_lengths(table: pd.DataFrame) -> None:
    # Given lengths may count tokens, so gaps in them are not filled with characters.
    if "left_text" in table and ("left_length" not in table or table["left_length"].isna().all()):
        for side in ("left", "right"):
            table[f"{side}_length"] = table[f"{side}_text"].str.len().astype(float)


def _text_ids(texts: pd.Series) -> pd.Series:
    ids = [
        f"text-{blake2b(text.encode(), digest_size=8).hexdigest()}" if isinstance(text, str) else None
        for start in range(0, len(texts), _TEXTS_AT_ONCE)
        for text in texts.iloc[start : start + _TEXTS_AT_ONCE].tolist()
    ]
    return pd.Series(ids, texts.index, TEXT, texts.name)


def _ids_say_nothing(table: pd.DataFrame) -> bool:
    """One policy wrote both sides, or the ids name slots that the same texts move between."""
    left, right = table["left_text"], table["right_text"]
    if ((table["left"] == table["right"]) & (left != right) & left.notna()).mean() > 0.5:
        return True
    slots = table["left"].nunique() == table["right"].nunique() == 1
    if not slots:
        return False
    left, right = _text_ids(left), _text_ids(right)
    return bool((left.isin(right.dropna().unique()) & (left != right)).mean() > _TEXTS_CHANGING_SLOT)
