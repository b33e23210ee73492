"""Counting words and word pairs, against scikit-learn, and fitting to very many of them."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from prefaudit.reward import logistic
from prefaudit.reward.words import WORD, WORD_OR_EDGE, as_read, presence
from prefaudit.votes.dtypes import TEXT


@pytest.mark.parametrize(("longest", "pattern"), [(1, WORD), (2, WORD_OR_EDGE)])
def test_the_counts_are_scikit_learns(longest, pattern):
    rng, words = np.random.default_rng(0), ["a", "A", "a's", "it\u2019s", "ab", "é", "你好", "🙂", "1", "...", "\n"]
    texts = [" ".join(rng.choice(words, rng.integers(9))) for _ in range(200)]
    counter = CountVectorizer(token_pattern=pattern.pattern, ngram_range=(1, longest), binary=True, min_df=3)
    expected = counter.fit_transform(map(as_read, texts))
    runs, present = presence(pd.Index(texts, dtype=TEXT), 3, longest)
    assert runs.tolist() == counter.get_feature_names_out().tolist()
    assert np.array_equal(present.toarray(), expected.toarray())


@pytest.mark.parametrize("texts", [[], ["", "..."]])
def test_texts_without_words_have_no_columns(texts):
    for longest in (1, 2):
        assert presence(pd.Index(texts, dtype=TEXT), 3, longest)[1].shape == (len(texts), 0)


def test_the_solver_for_large_designs_finds_the_same_coefficients(monkeypatch):
    rng = np.random.default_rng(1)
    design = sparse.csr_array(rng.choice([-1.0, 0, 1], (300, 500), p=[0.02, 0.96, 0.02]))
    votes = design, np.ones(300), rng.integers(1, 4, 300).astype(float)
    usual = logistic.fit_logistic(*votes)
    monkeypatch.setattr(logistic, "_MANY_COLUMNS", 0)
    monkeypatch.setattr(logistic, "_MANY_ENTRIES", 0)
    assert 0 < np.abs(logistic.fit_logistic(*votes) - usual).max() < 0.03
