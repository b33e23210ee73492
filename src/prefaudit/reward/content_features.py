"""What a full reward model sees beyond the surface. Matrices have a row for each left side, then each right side."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.kernel_approximation import Nystroem

from prefaudit.reward.surface_features import standardised
from prefaudit.reward.words import FEWEST_TEXTS, WORD, presence
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

_LANDMARKS = 60
_RAREST, _COMMONEST = 0.01, 0.8
"""Shares of the texts that a common word may be in."""
_OPENING_WORDS, _OPENING_CHARACTERS = 8, 200


def numeric_columns(log: VoteLog, names: Sequence[str]) -> pd.DataFrame:
    """Those of the user's columns that hold one number for each response, standardised."""
    return standardised({name: log.numbers(name) for name in names if not log.vector_size(name)}, len(log))


def vector_entries(log: VoteLog, names: Sequence[str]) -> int:
    return sum(map(log.vector_size, names))


def vectors(log: VoteLog, name: str) -> Floats:
    """On their own scale, since an embedding's distances mean something. Where a side has none, neither gains."""
    sides = log.vectors(name)
    return np.where(np.isfinite(sides.sum(axis=(0, 2), keepdims=True)), sides, 0).reshape(2 * len(log), -1)


def item_indicators(log: VoteLog) -> Any:
    return sparse.eye_array(len(log.item_names), format="csr")[log.items.ravel()]


def placed_words(log: VoteLog) -> Any:
    """A response's first words by place and prompt, and how often each of them occurs there."""
    codes, texts = log.texts
    openings = [WORD.findall(text)[:_OPENING_WORDS] for text in texts.str[:_OPENING_CHARACTERS].str.lower().tolist()]
    keys = (
        [*openings[text], *(f"{prompt} {place} {word}" for place, word in enumerate(openings[text]))]
        for text, prompt in zip(codes.ravel(), np.tile(log.prompt, 2), strict=True)
    )
    counts = sparse.csr_array(FeatureHasher(input_type="string", alternate_sign=False).transform(keys))
    return counts[:, np.flatnonzero(np.bincount(counts.indices) >= FEWEST_TEXTS)]


def common_words(log: VoteLog, most: int) -> tuple[list[str], Any]:
    """Words by name, for findings that must say what differs."""
    codes, texts = log.texts
    words, present = presence(texts, max(1, math.ceil(_RAREST * len(texts))))
    holders = np.bincount(present.indices, minlength=len(words))
    candidates = np.flatnonzero((holders <= _COMMONEST * len(texts)) & ~words.str.fullmatch("[a-z0-9_]").astype(bool))
    chosen = np.sort(candidates[np.argsort(-holders[candidates], kind="stable")[:most]])
    return list(words[chosen]), present[:, chosen][codes.ravel()]


def kernel_map(features: Floats) -> Floats:
    """A Gaussian-kernel feature map in which a linear model can bend (Nyström's method: Williams and Seeger, 2001)."""
    landmarks = np.unique(features, axis=0)
    kernel = Nystroem(gamma=0.5 / features.shape[1], n_components=min(_LANDMARKS, len(landmarks)), random_state=0)
    return kernel.fit(landmarks).transform(features)
