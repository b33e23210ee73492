"""Array types, and integer codes for the things that votes share."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def joint_codes(*keys: ArrayLike) -> Ints:
    """Number the distinct combinations of `keys` from 0, in sorted order, so that row order does not matter."""
    codes, _ = pd.factorize(keys[0], sort=True, use_na_sentinel=False)
    for key in keys[1:]:
        inner, values = pd.factorize(key, sort=True, use_na_sentinel=False)
        codes, _ = pd.factorize(codes * len(values) + inner, sort=True)
    return codes


def first_rows(codes: Ints) -> Ints:
    """The first row that has each code, for codes numbered from 0 without gaps."""
    rows = np.empty(int(codes.max(initial=-1)) + 1, dtype=np.int64)
    rows[codes[::-1]] = np.arange(len(codes))[::-1]
    return rows


def distinct(codes: Ints) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def sum_by(codes: Ints, values: Floats, size: int = 0) -> Floats:
    """Column sums of a matrix for each code."""
    totals = np.empty((max(size, int(codes.max(initial=-1)) + 1), values.shape[1]))
    for index, column in enumerate(values.T):
        totals[:, index] = np.bincount(codes, column, len(totals))
    return totals


def pair_codes(left: Ints, right: Ints) -> Ints:
    """One code for a pair, whichever side each member is on."""
    return joint_codes(np.minimum(left, right), np.maximum(left, right))
