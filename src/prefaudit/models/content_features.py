"""What a full reward model sees beyond the surface. Matrices have a row for each left side, then each right side."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.kernel_approximation import Nystroem

from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

CHARACTERS_READ_PER_TEXT = 20_000
_LANDMARKS = 60
_WORD = r"\w+"
_OPENING_WORDS, _OPENING_CHARACTERS = 8, 200


def difference(sides: Any) -> Any:
    """Left minus right."""
    votes = sides.shape[0] // 2
    return sides[:votes] - sides[votes:]


def item_indicators(log: VoteLog) -> Any:
    return sparse.eye_array(len(log.item_names), format="csr")[log.items.ravel()]


def hashed_ngrams(log: VoteLog, size: int) -> Any:
    codes, texts = log.texts
    vectoriser = HashingVectorizer(
        token_pattern=_WORD, ngram_range=(size, size), binary=True, norm=None, alternate_sign=False
    )
    present = sparse.csr_array(vectoriser.transform(texts.str[:CHARACTERS_READ_PER_TEXT]))
    return _recurring(present)[codes.ravel()]


def placed_words(log: VoteLog) -> Any:
    """A response's first words by place and prompt, and how often each of them occurs there."""
    codes, texts = log.texts
    openings = [words[:_OPENING_WORDS] for words in texts.str[:_OPENING_CHARACTERS].str.lower().str.findall(_WORD)]
    keys = (
        [*openings[text], *(f"{prompt} {place} {word}" for place, word in enumerate(openings[text]))]
        for text, prompt in zip(codes.ravel(), np.tile(log.prompt, 2), strict=True)
    )
    counts = sparse.csr_array(FeatureHasher(input_type="string", alternate_sign=False).transform(keys))
    return _recurring(counts)


def _recurring(present: Any) -> Any:
    # What occurs in one or two texts cannot be both learnt and tested.
    hashes, occurrences = np.unique(present.indices, return_counts=True)
    return present[:, hashes[occurrences > 2]]


def common_words(log: VoteLog, most: int) -> tuple[list[str], Any]:
    """Words by name, for findings that must say what differs."""
    codes, texts = log.texts
    vectoriser = CountVectorizer(binary=True, max_features=most, max_df=0.8, min_df=0.01)
    try:
        present = sparse.csr_array(vectoriser.fit_transform(texts.str[:CHARACTERS_READ_PER_TEXT]), dtype=float)
    except ValueError:  # no word is in that range
        return [], sparse.csr_array((2 * len(log), 0))
    return list(vectoriser.get_feature_names_out()), present[codes.ravel()]


def kernel_map(features: Floats) -> Floats:
    """A Gaussian-kernel feature map, in which a linear model can bend."""
    landmarks = np.unique(features, axis=0)
    kernel = Nystroem(gamma=0.5 / features.shape[1], n_components=min(_LANDMARKS, len(landmarks)), random_state=0)
    return kernel.fit(landmarks).transform(features)
