"""The distinct texts of a log, each measured at most once."""

import unicodedata
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Floats, Ints

_TEXTS_AT_ONCE = 20_000
Measure = Callable[[pd.Index], Floats]
"""Gives a row of numbers for each text."""


def folded(text: str) -> str:
    """Without differences of white space or letter case."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def folded_codes(texts: pd.Index) -> Floats:
    """A number that texts share if they are the same once folded. It fits a float exactly."""
    hashes = pd.util.hash_array(np.array([folded(text) for text in texts.tolist()], dtype=object), categorize=False)
    return (hashes >> np.uint64(11)).astype(float)[:, None]


class Texts:
    def __init__(self, values: pd.Index) -> None:
        self.values = values
        self._measured: dict[Measure, Floats] = {}

    @cached_property
    def lengths(self) -> Ints:
        return self.values.str.len().to_numpy()

    def measured(self, measure: Measure, codes: Ints) -> Floats:
        """The row for each code."""
        if measure not in self._measured:
            self._measured[measure] = np.full((len(self.values), measure(self.values[:1]).shape[1]), np.nan)
        known = self._measured[measure]
        wanted = np.bincount(codes.ravel(), minlength=len(known)) > 0
        new = np.flatnonzero(wanted & np.isnan(known[:, 0]))
        for start in range(0, len(new), _TEXTS_AT_ONCE):
            batch = new[start : start + _TEXTS_AT_ONCE]
            known[batch] = measure(self.values[batch])
        return known[codes]
