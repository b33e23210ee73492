"""The texts that are worth comparing, found through the runs of three words that few texts have.

A run that many texts have belongs to a template or to the language, and is passed over. So each run leads to a bounded
number of comparisons, and the work grows with the number of words.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from prefaudit.matching.edits import allowance
from prefaudit.votes.arrays import Ints, Mask

MOST_SHARERS = 8
"""Wording that more texts than this have in common is boilerplate."""
_TEXTS_AT_ONCE = 5_000
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LOST_FOR_EACH_POINT = 4


def candidates(folded: Sequence[bytes], first: Mask, second: Mask) -> Iterator[tuple[int, int, int, int, int]]:
    """A text of `first` and one of `second`, how many uncommon trigrams they share, and how many more each has."""
    holds, own = _uncommon_trigrams(folded)
    rows, columns = np.flatnonzero(first), np.flatnonzero(second)
    held_by = holds[columns].T.tocsr()
    for start in range(0, len(rows), _TEXTS_AT_ONCE):
        counts = (holds[rows[start : start + _TEXTS_AT_ONCE]] @ held_by).tocoo()
        one, other, shared = rows[start + counts.row], columns[counts.col], counts.data
        close = np.maximum(own[one], own[other]) - shared <= _LOST_FOR_EACH_POINT * allowance(shared)
        close &= (one < other) | ~(first[other] & second[one])
        found = np.stack([one, other, shared, own[one] - shared, own[other] - shared])[:, close]
        yield from map(tuple, found.T.tolist())


def _uncommon_trigrams(folded: Sequence[bytes]) -> tuple[csr_array, Ints]:
    """Which texts hold each of those that recur, and how many each text has in all."""
    # One sort groups the trigrams, if each hash carries the number of its text in its low bits.
    low = np.uint64((1 << len(folded).bit_length()) - 1)
    batches = []
    for start in range(0, len(folded), _TEXTS_AT_ONCE):
        hashes, texts = _trigrams(folded[start : start + _TEXTS_AT_ONCE])
        batches.append(hashes & ~low | (texts + start).astype(np.uint64))
    entries = np.concatenate(batches)
    del batches
    entries.sort()
    entries = entries[np.append(True, entries[1:] != entries[:-1])]
    sharers = np.diff(np.flatnonzero(np.concatenate([[True], (entries[1:] ^ entries[:-1]) > low, [True]])))
    entries &= low
    texts, is_uncommon = entries.view(np.int64), sharers <= MOST_SHARERS
    own = np.bincount(texts[np.repeat(is_uncommon, sharers)], minlength=len(folded))
    recurs = is_uncommon & (sharers > 1)
    texts, starts = texts[np.repeat(recurs, sharers)], np.append(0, np.cumsum(sharers[recurs]))
    return csr_array((np.ones(len(texts), np.int32), texts, starts), (len(starts) - 1, len(folded))).T.tocsr(), own


def _trigrams(folded: Sequence[bytes]) -> tuple[NDArray[np.uint64], Ints]:
    """The hash of each, and its text. Two marks at either end let a text's first and last words count in full."""
    padded = pa.array([b". . %b . ." % text for text in folded], pa.large_binary()).view(pa.large_string())
    split = pc.ascii_split_whitespace(padded)
    coded = split.flatten().dictionary_encode()
    vocabulary = pd.util.hash_array(coded.dictionary.to_numpy(zero_copy_only=False), categorize=False)
    words = vocabulary[coded.indices.to_numpy()]
    texts = np.repeat(np.arange(len(folded)), pc.list_value_length(split).to_numpy())
    within = texts[:-2] == texts[2:]
    return ((words[:-2] * _MIX + words[1:-1]) * _MIX + words[2:])[within], texts[2:][within]
