"""The distinct texts of a log, each measured at most once."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Floats, Ints

_TEXTS_AT_ONCE = 20_000
Measure = Callable[[pd.Index], Floats]
"""Gives a row of numbers for each text."""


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
