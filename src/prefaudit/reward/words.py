"""The words of a log's responses: which texts hold each word, each pair of words, or a given phrase."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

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
    """The sorted runs of up to `longest` words, which is 1 or 2, joined by spaces, and a row for each text."""
    words, codes, ends = _words_in(texts, WORD if longest == 1 else WORD_OR_EDGE)
    # A run is a number that sorts as its words do. Making a string of each would take several times as long.
    base = len(words) + 1
    runs = np.repeat(codes * base, longest)
    if longest > 1:
        following = np.roll(codes, -1) + 1
        following[ends[1:] - 1] = 0
        runs[1::2] += following
    held = sparse.csr_array((np.ones(len(runs), dtype=bool), runs, ends * longest), (len(texts), base**2))
    held.sum_duplicates()
    common, holders = np.unique(held.indices, return_counts=True)
    common = common[holders >= fewest_texts]
    columns = pd.Index(common).get_indexer(held.indices).astype(np.int32)
    kept = np.flatnonzero(columns >= 0)
    starts = np.searchsorted(kept, held.indptr).astype(np.int32)
    pairs = (divmod(run, base) for run in common.tolist())
    names = [f"{words[first]} {words[second - 1]}" if second else words[first] for first, second in pairs]
    present = sparse.csr_array((np.ones(len(kept)), columns[kept], starts), (len(texts), len(common)))
    return pd.Index(names, dtype=object), present


def _words_in(texts: pd.Index, pattern: re.Pattern[str]) -> tuple[list[str], Ints, Ints]:
    """The sorted words in lower case, the code of each word of each text, and where each text's codes start and end."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    uses, ends = array("i"), [0]
    for text in texts.fillna(""):
        uses.extend(map(numbers.__getitem__, pattern.findall(as_read(text).lower())))
        ends.append(len(uses))
    words = sorted(numbers)
    return words, np.argsort([numbers[word] for word in words])[np.asarray(uses)], np.array(ends)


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

    @property
    def runs(self) -> pd.Index:
        """One for each column of `present`, with a space between its words."""
        return self._counted[0]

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
        runs = (name.split(" ") for name in self.runs)
        return self.present[:, np.flatnonzero([len(run) == size and EDGE not in run for run in runs])]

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
