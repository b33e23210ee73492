"""The words of a log's responses: which texts hold each word, each pair of words, or a given phrase."""

import re
from itertools import pairwise

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prefaudit.votes.arrays import Mask

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character counts as one."""
WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Arrow's engine takes linear time, but its \w and \b know only ASCII.
_GAP = r"[^\pL\pN_]"
_EDGE = rf"{_GAP}|[{_UNSPACED}]"


def phrase_pattern(phrase: str) -> str:
    """For Arrow: the phrase's words, whole and in order, with any punctuation or spaces between them."""
    words = WORD.findall(phrase)
    if not words:
        return re.escape(phrase.strip())
    spaced = [not _IS_UNSPACED.match(word) for word in words]
    gaps = [_GAP + ("+" if one and other else "*") for one, other in pairwise(spaced)]
    inner = "".join(word + gap for word, gap in zip(words, [*gaps, ""], strict=True))
    return (f"(?:^|{_EDGE})" if spaced[0] else "") + inner + (f"(?:{_EDGE}|$)" if spaced[-1] else "")


def holds_phrase(texts: pd.Index, phrase: str) -> Mask:
    """In any letter case."""
    found = pc.match_substring_regex(pa.array(texts.array, pa.large_string()), phrase_pattern(phrase), ignore_case=True)
    return found.fill_null(False).to_numpy(zero_copy_only=False)
