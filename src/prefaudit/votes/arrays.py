"""Array types, and integer codes for the things that votes share."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

_TABLE_PER_ROW = 4
"""Up to this many possible values for each row, a look-up table is quicker than a sort."""
_OPENING = 4096


def joint_codes(*keys: ArrayLike) -> Ints:
    """Number the distinct combinations of `keys` from 0, in sorted order, so that row order does not matter."""
    codes, size = _ordinals(keys[0])
    for key in keys[1:]:
        inner, inner_size = _ordinals(key)
        if not _can_carry_rows(size * inner_size, len(codes)):
            codes = _ranks(codes, size)
            size = int(codes.max(initial=0)) + 1
        codes, size = codes * inner_size + inner, size * inner_size
    return _ranks(codes, size)


def _ordinals(key: Any) -> tuple[Ints, int]:
    """Integers from 0 that sort as `key` does, perhaps with gaps, and a number above them all."""
    if isinstance(getattr(key, "dtype", None), pd.CategoricalDtype):
        codes, missing = key.array.codes.astype(np.int64), len(key.dtype.categories)
        codes[codes < 0] = missing
        return codes, missing + 1
    if isinstance(key, np.ndarray) and key.dtype.kind in "ib":
        codes = key.astype(np.int64, copy=False)
        low, high = int(codes.min(initial=0)), int(codes.max(initial=0))
        if high - low < 2**31:
            return codes - low if low else codes, high - low + 1
    codes, values = pd.factorize(key, sort=True, use_na_sentinel=False)
    return codes, len(values)


def _can_carry_rows(size: int, rows: int) -> bool:
    return size << rows.bit_length() < 2**63


def _ranks(codes: Ints, size: int) -> Ints:
    """Close the gaps between codes that are under `size`."""
    if size <= _TABLE_PER_ROW * len(codes):
        present = np.zeros(size, dtype=bool)
        present[opening(codes, size)] = True
        return codes if present[: np.count_nonzero(present)].all() else (np.cumsum(present) - 1)[codes]
    if _can_carry_rows(size, len(codes)):
        # Sorting values that carry their row in the low bits is several times quicker than an indirect sort.
        bits = len(codes).bit_length()
        ordered = codes << bits
        ordered |= np.arange(len(codes))
        ordered.sort()
        order = ordered & ((1 << bits) - 1)
        ordered >>= bits
    else:
        order = np.argsort(codes)
        ordered = codes[order]
    ranks = np.zeros(len(codes), dtype=np.int64)
    ranks[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    return ranks


def quantile_bins(values: Floats, weight: Floats, bins: int) -> Ints:
    """Codes for up to `bins` runs of values with about equal weight. Equal values stay together."""
    cuts = np.quantile(values, np.arange(1, bins) / bins, weights=weight, method="inverted_cdf")
    return joint_codes(np.searchsorted(cuts, values))


def opening(codes: Ints, size: int) -> Ints:
    """The first few codes if they already hold each one from 0 up to `size`, and otherwise all of them."""
    first = codes[:_OPENING]
    is_enough = size <= _OPENING < len(codes) and first.min() == 0 and np.count_nonzero(np.bincount(first)) == size
    return first if is_enough else codes


def first_rows(codes: Ints) -> Ints:
    """The first row that has each code, for codes numbered from 0 without gaps."""
    rows = np.empty(int(codes.max(initial=-1)) + 1, dtype=np.int64)
    codes = opening(codes, len(rows))
    rows[codes[::-1]] = np.arange(len(codes))[::-1]
    return rows


def distinct(codes: Ints) -> int:
    return int(np.count_nonzero(np.bincount(opening(codes, int(codes.max(initial=-1)) + 1))))


def sum_by(codes: Ints, values: Floats, size: int = 0) -> Floats:
    """Column sums of a matrix for each code."""
    totals = np.empty((values.shape[1], max(size, int(codes.max(initial=-1)) + 1))).T
    for index, column in enumerate(values.T):
        totals[:, index] = np.bincount(codes, column, len(totals))
    return totals


def pair_codes(left: Ints, right: Ints) -> Ints:
    """One code for a pair, whichever side each member is on."""
    return joint_codes(np.minimum(left, right), np.maximum(left, right))
