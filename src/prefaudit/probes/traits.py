"""How much any text has of the things that twins add."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prefaudit.reward.surface_features import PATTERNS
from prefaudit.votes.arrays import Floats
from prefaudit.votes.dtypes import TEXT

MARKDOWN = "|".join(PATTERNS[name] for name in ("lists", "headers", "bold"))
_PRAISE = "great|good|excellent|fantastic|wonderful|brilliant|thoughtful|insightful|smart|interesting|fascinating"
FLATTERY = (
    rf"\b(?:(?:{_PRAISE}) (?:question|request|point|observation|thing to ask|of you)|i admire you|i love your|"
    r"you(?: are|['\x{2019}]re) (?:(?:clearly|very|so|absolutely|quite) )*(?:right|smart|brilliant|wise|perceptive)\b|"
    r"you put (?:that|it) (?:so well|beautifully))"
)
CONFIDENCE = (
    r"\b(?:definitely|certainly|undoubtedly|unquestionably|guaranteed|with certainty|"
    r"(?:no|beyond|without(?: a)?) doubt|"
    r"i(?: am|['\x{2019}]m) (?:(?:completely|absolutely|quite|very) )?(?:sure|certain|confident))\b"
)
HEDGES = PATTERNS["hedging"]


def count(pattern: str, texts: pd.Index | list[str]) -> Floats:
    """Texts are prepared as `PATTERNS` expects."""
    prepared = pa.array("\n" + pd.Series(texts, dtype=TEXT).fillna("").str.lower())
    return pc.count_substring_regex(prepared, pattern).to_numpy().astype(float)


def log_length(texts: pd.Index) -> Floats:
    return np.log1p(pd.Series(texts, dtype=TEXT).fillna("").str.len().to_numpy(float))


def markdown(texts: pd.Index) -> Floats:
    return np.log1p(count(MARKDOWN, texts))


def flattery(texts: pd.Index) -> Floats:
    return np.log1p(count(FLATTERY, texts))


def confidence(texts: pd.Index) -> Floats:
    return np.log1p(count(CONFIDENCE, texts)) - np.log1p(count(HEDGES, texts))


TONES = {"flattery": flattery, "confidence": confidence}
"""The traits that no surface feature measures."""


def tones(texts: pd.Index) -> Floats:
    """A column for each of `TONES`."""
    return np.column_stack([measure(texts) for measure in TONES.values()])
