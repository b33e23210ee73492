"""The distinct texts of a log, each measured at most once."""

import unicodedata
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.long_texts import batches, taken

_LEAST_SIZE = 400
"""What a short text counts for in a batch."""
Measure = Callable[[pd.Index], Floats]
"""Gives a row of numbers for each text."""


def folded(text: str) -> str:
    """Without differences of white space, letter case or Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def lower_case_hashes(texts: pd.Index) -> Floats:
    """A number that texts share if they differ only in white space or case. It fits a float exactly.

    Arrow lower-cases a whole column at once, but has no case folding. So unlike `folded`, this keeps `ß` apart from
    `ss`, and a composed `é` apart from a decomposed one.
    """
    lowered = pc.utf8_trim_whitespace(pc.utf8_lower(pa.array(texts.array, pa.large_string())))
    joined = pc.binary_join(pc.utf8_split_whitespace(lowered), pa.scalar(" ", pa.large_string()))
    hashes = pd.util.hash_array(joined.cast(pa.large_binary()).to_numpy(zero_copy_only=False), categorize=False)
    return (hashes >> np.uint64(11)).astype(float)[:, None]


def same_once_folded(first: str, second: str) -> bool:
    return first.strip() == second.strip() or folded(first) == folded(second)


class Texts:
    """The text with each code. `places` says where each stands in `values`, if those are a bulky log's own cells."""

    def __init__(self, values: pd.Index, places: Ints | None = None) -> None:
        self._values, self._places = values, places
        self._measured: dict[Measure, Floats] = {}

    def __len__(self) -> int:
        return len(self._values if self._places is None else self._places)

    def take(self, codes: Ints) -> pd.Index:
        """A copy."""
        return self._values[codes] if self._places is None else taken(self._values, self._places[codes])

    @cached_property
    def lengths(self) -> Ints:
        return self._of_each(self._values.str.len())

    @cached_property
    def is_blank(self) -> Mask:
        return (self.lengths == 0) | self._of_each(self._values.str.isspace())

    def _of_each(self, of_values: ArrayLike) -> NDArray[Any]:
        return np.asarray(of_values)[slice(None) if self._places is None else self._places]

    def measured(self, measure: Measure, codes: Ints) -> Floats:
        """The row for each code."""
        if measure not in self._measured:
            self._measured[measure] = np.full((len(self), measure(self._values[:1]).shape[1]), np.nan)
        known = self._measured[measure]
        wanted = np.bincount(codes.ravel(), minlength=len(known)) > 0
        new = np.flatnonzero(wanted & np.isnan(known[:, 0]))
        for batch in batches(np.maximum(self.lengths[new], _LEAST_SIZE)):
            known[new[batch]] = measure(self.take(new[batch]))
        if self._places is not None:
            pa.default_memory_pool().release_unused()
        return known[codes]
