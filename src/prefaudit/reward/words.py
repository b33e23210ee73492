"""The words of a log's responses: which texts hold each word, each pair of words, or a given phrase."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from prefaudit.votes.arrays import Ints, Mask
from prefaudit.votes.log import VoteLog

CHARACTERS_READ_PER_TEXT = 20_000
FEWEST_TEXTS = 3
"""What occurs in one or two texts cannot be both learnt and tested."""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character counts as one."""
_UNSPACED += "\u2600-\u27bf\U0001f300-\U0001faff"  # so does an emoji
WORD = re.compile(rf"[^\W{_UNSPACED}]+(?:'[^\W{_UNSPACED}]+)*|[{_UNSPACED}]")
EDGE = ""
"""Stands for the start or the end of a text, so that an opening word is one more pair of words."""
WORD_OR_EDGE = re.compile(rf"\A|{WORD.pattern}|\Z")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Arrow's engine takes linear time, but its \w and \b know only ASCII.
_GAP = r"[^\pL\pN_\x{2600}-\x{27bf}\x{1f300}-\x{1faff}]"
_APOSTROPHE = "['\u2019]"
_BREAK = rf"[^\pL\pN_'\x{{2019}}]|[{_UNSPACED}]"


def as_read(text: str) -> str:
    return text[:CHARACTERS_READ_PER_TEXT].replace("\u2019", "'")


def presence(texts: pd.Index, fewest_texts: int, longest: int = 1) -> tuple[pd.Index, Any]:
    """The sorted runs of up to `longest` words, joined by spaces, and a row for each text."""
    counter = CountVectorizer(
        token_pattern=(WORD if longest == 1 else WORD_OR_EDGE).pattern,
        ngram_range=(1, longest),
        binary=True,
        min_df=fewest_texts,
        dtype=float,
    )
    try:
        present = counter.fit_transform(map(as_read, texts.fillna("").tolist()))
    except ValueError:  # no word is in enough texts
        return pd.Index([], dtype=object), sparse.csr_array((len(texts), 0))
    return pd.Index(counter.get_feature_names_out(), dtype=object), sparse.csr_array(present)


@dataclass(frozen=True, eq=False)
class Words:
    """Words and pairs of neighbouring words, counted once for the reward models and for the search for phrases."""

    log: VoteLog

    @cached_property
    def texts(self) -> pd.Index:
        return self.log.texts[1]

    @cached_property
    def _counted(self) -> tuple[pd.Index, Any]:
        return presence(self.texts, FEWEST_TEXTS, longest=2)

    @cached_property
    def runs(self) -> list[tuple[str, ...]]:
        """One for each column of `present`."""
        return [tuple(name.split(" ")) for name in self._counted[0]]

    @property
    def present(self) -> Any:
        """A row for each of `texts`."""
        return self._counted[1]

    def places(self, part: VoteLog) -> Ints:
        """Where each side's text stands in `texts`, for any votes on these texts."""
        codes, texts = part.texts
        return self.texts.get_indexer(texts)[codes]

    def of_size(self, size: int) -> Any:
        """The columns of `present` for single words, or for pairs."""
        return self.present[:, np.flatnonzero([len(run) == size and EDGE not in run for run in self.runs])]

    @cached_property
    def singles(self) -> Any:
        return self.of_size(1)


def _pattern(words: Sequence[str]) -> str:
    """For Arrow: these words, whole and in order, with any punctuation or spaces between them."""
    spaced = [word != EDGE and not _IS_UNSPACED.match(word) for word in words]
    gaps = [_GAP + ("+" if one and other else "*") for one, other in pairwise(spaced)]
    inner = "".join(word.replace("'", _APOSTROPHE) + gap for word, gap in zip(words, [*gaps, ""], strict=True))
    # One apostrophe between two letters is part of a word.
    before = f"(?:^|{_BREAK}|{_APOSTROPHE}{{2}}){_APOSTROPHE}?" if spaced[0] else "^" * (words[0] == EDGE)
    after = f"{_APOSTROPHE}?(?:{_BREAK}|{_APOSTROPHE}{{2}}|$)" if spaced[-1] else "$" * (words[-1] == EDGE)
    return before + inner + after


def holds_words(texts: pd.Index, words: Sequence[str]) -> Mask:
    """In any letter case. An `EDGE` ties them to the start or the end of the text."""
    return _matches(texts, _pattern(words))


def holds_phrase(texts: pd.Index, phrase: str) -> Mask:
    """The same for a phrase as it is typed, with `^` or `$` for an edge. One without words is looked for as it is."""
    if not (words := WORD.findall(as_read(phrase))):
        return _matches(texts, re.escape(phrase.strip()))
    return holds_words(texts, [EDGE] * phrase.startswith("^") + words + [EDGE] * phrase.endswith("$"))


def _matches(texts: pd.Index, pattern: str) -> Mask:
    found = pc.match_substring_regex(pa.array(texts.array, pa.large_string()), pattern, ignore_case=True)
    return found.fill_null(False).to_numpy(zero_copy_only=False)
