"""What `--balance` names: length, a surface feature, a feature of the user's, or a phrase."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from prefaudit.errors import InputError
from prefaudit.readers.columns.names import plain
from prefaudit.reward.surface_features import PATTERNS, surface_features
from prefaudit.reward.words import holds_phrase
from prefaudit.text import excerpt, listed
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import COLUMNS

_PHRASE = "phrase:"
_BUILT_IN = ("length", *PATTERNS)


@dataclass(frozen=True, eq=False)
class Trait:
    name: str
    gap: Floats
    """For each vote, how much more of it the left side has."""
    is_phrase: bool = False


def own_features(names: Iterable[str], columns: Iterable[object], known: Collection[str]) -> list[str]:
    """The X of `left_X` among these columns that is asked for, and that the readers would not take for a number."""
    present = {plain(name) for name in columns} - set(map(plain, [*COLUMNS, *(f"left_{name}" for name in known)]))
    return [name for name in names if isinstance(name, str) and plain(name) and plain(f"left_{name}") in present]


def traits(log: VoteLog, names: Sequence[str]) -> list[Trait]:
    found = (_trait(log, name) for name in names)
    return list({trait.name.lower(): trait for trait in found}.values())


def _trait(log: VoteLog, name: object) -> Trait:
    if not isinstance(name, str) or not name.removeprefix(_PHRASE).strip():
        raise InputError(f"--balance takes length, a feature or a phrase, not '{excerpt(name)}'.")
    if name.startswith(_PHRASE):
        return _phrase(log, name.removeprefix(_PHRASE))
    if plain(name) == "length":
        codes, texts = log.shared_texts
        return Trait("length", np.subtract(*np.log(np.maximum(texts.lengths[codes], 1))))
    if feature := next((each for each in _numeric(log) if plain(each) == plain(name)), None):
        # Where one side's value is missing, neither side has more.
        return Trait(excerpt(feature), np.nan_to_num(np.subtract(*log.numbers(feature))))
    if feature := next((each for each in PATTERNS if plain(each) == plain(name)), None):
        sides = surface_features(log).reindex(columns=[feature], fill_value=0.0).to_numpy().reshape(2, -1)
        return Trait(feature, sides[0] - sides[1])
    features = listed([*_BUILT_IN, *(excerpt(each) for each in _numeric(log) if each != "length")], most=30)
    return _phrase(log, name, f" If you meant a feature, they are {features}.")


def _numeric(log: VoteLog) -> list[str]:
    numbers = log.table.select_dtypes("number")
    names = [str(name).removeprefix("left_") for name in numbers if str(name).startswith("left_")]
    return [name for name in names if f"right_{name}" in numbers]


def _phrase(log: VoteLog, phrase: str, advice: str = "") -> Trait:
    codes, texts = log.shared_texts
    held = texts.measured(lambda some: holds_phrase(some, phrase).astype(float)[:, None], codes)[..., 0]
    name = f'the phrase "{excerpt(phrase)}"'
    if not held.any():
        raise InputError(f"No response holds {name}, so there is nothing to balance.{advice}")
    return Trait(name, held[0] - held[1], is_phrase=True)
