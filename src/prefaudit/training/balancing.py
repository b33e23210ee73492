"""Thinning the pairs until length no longer tells which response was chosen."""

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Mask

_MOST_BINS = 10
_PAIRS_PER_BIN = 100


def surplus_by_length(pairs: pd.DataFrame) -> Mask:
    """Among pairs with a like ratio of lengths, a random part of those that the commoner side won."""
    gap = np.log(pairs["chosen"].str.len().to_numpy(float) / pairs["rejected"].str.len().to_numpy(float))
    rows = np.flatnonzero((gap != 0) & (pairs["soft_label"] > 0.5))
    by_size = rows[np.argsort(np.abs(gap[rows]), kind="stable")]
    rng, surplus = np.random.default_rng(0), np.zeros(len(pairs), dtype=bool)
    for part in np.array_split(by_size, np.clip(len(rows) // _PAIRS_PER_BIN, 1, _MOST_BINS)):
        rarer, commoner = sorted((part[gap[part] > 0], part[gap[part] < 0]), key=len)
        surplus[rng.permutation(commoner)[len(rarer) :]] = True
    return surplus
