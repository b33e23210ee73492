"""Telling a stock phrase, which fits any reply, from words that belong to a topic. No outcome of a vote is used."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from prefaudit.reward.words import EDGE, WORD, WORD_OR_EDGE, Words, as_read, holds_words
from prefaudit.votes.arrays import Ints, Mask, distinct
from prefaudit.votes.clusters import ENOUGH_UNITS
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog

Kind = Literal["stock", "topic", "signature", "other"]
Run = tuple[str, ...]

_TEXTS_READ, _PROMPTS_READ, _PROMPT_CHARACTERS = 120, 80, 1000
_NEAR_AN_EDGE = 3
"""In words."""
_PLACED = 0.4
"""The share of its uses, beyond chance, that an opener or a closer has near its edge."""
_HOLDS_TOGETHER = 0.35
_ECHOED, _ECHO_LIFT = 0.3, 3
_ONE_SIDED = 3
"""In standard deviations."""
_TOLD_BY_THE_PROMPT = 0.9
"""The area under the ROC curve."""
_STOCK_WORDS = re.compile(
    r"\b(?:sorry|apologi[sz]e|apologies|unfortunately|certainly|absolutely|definitely|undoubtedly|obviously|honestly"
    r"|(?:great|good|excellent|brilliant|fantastic|wonderful|insightful) (?:question|point)|of course|thanks?|glad"
    r"|happy to|hope this|let me know|feel free|as an ai|(?:can't|cannot) (?:help|assist)|delve)\b"
    "|抱歉|对不起|對不起|当然|當然|谢谢|謝謝"
)
"""These are stock wherever in a reply they stand."""


def some(values: Ints, most: int) -> Ints:
    """Distinct values, drawn without regard to their order."""
    return np.random.default_rng(0).permutation(np.unique(values))[:most]


@dataclass(frozen=True)
class Use:
    """One place where a phrase stands: words `start` to `end` of a text."""

    words: list[str]
    start: int
    end: int
    text: str

    @property
    def span(self) -> tuple[int, int]:
        found = [each for each in list(WORD_OR_EDGE.finditer(self.text))[self.start : self.end] if each[0]]
        return found[0].start(), found[-1].end()


class Usage:
    """How the responses of a log use its phrases."""

    def __init__(self, log: VoteLog, words: Words, units: Ints) -> None:
        self._log, self._words, self._units = log, words, units
        self.places = words.places(log)
        self._read: dict[int, tuple[str, list[str]]] = {}

    def uses(self, run: Run, texts: Ints) -> list[Use]:
        """In some of these texts."""
        chosen = some(texts, _TEXTS_READ).tolist()
        new = [place for place in chosen if place not in self._read]
        for place, text in zip(new, map(as_read, self._words.texts[new].tolist()), strict=True):
            self._read[place] = text, [word.lower() for word in WORD_OR_EDGE.findall(text)]
        return [
            Use(words, start, start + len(run), text)
            for text, words in map(self._read.__getitem__, chosen)
            for start, word in enumerate(words)
            if word == run[0] and tuple(words[start : start + len(run)]) == run
        ]

    def kind(self, run: Run, holders: Mask) -> tuple[Kind, str]:
        """With the reason, in a few words. `holders` marks the texts that have the phrase."""
        rows = np.logical_or(*holders[self.places])
        if distinct(self._units[rows]) < ENOUGH_UNITS:
            return "topic", "used on few prompts"
        own, others = (
            self._one_for_each_prompt(rows),
            self._one_for_each_prompt(~np.isin(self._units, self._units[rows])),
        )
        inner = tuple(word for word in run if word != EDGE)
        echoed = holds_words(self._prompts(np.append(own, others)), inner)
        if echoed[: len(own)].mean() >= max(_ECHOED, _ECHO_LIFT * echoed[len(own) :].sum() / max(1, len(others))):
            return "topic", "taken from the prompt"
        uses = self.uses(run, np.flatnonzero(holders))
        place = _usual_place(uses)
        if _STOCK_WORDS.search(" ".join(inner)) or _STOCK_WORDS.search(_unspaced(inner)):
            return "stock", place or "a stock expression"
        if uses and np.median([len(use.words) - 2 for use in uses]) <= len(inner) + _NEAR_AN_EDGE:
            return "other", "nearly the whole reply"
        if len(others) >= ENOUGH_UNITS and self._told_apart(own, others, holders) >= _TOLD_BY_THE_PROMPT:
            return ("other", f"{place}, on one kind of prompt") if place else ("topic", "used on one kind of prompt")
        if place or self._is_set_phrase(inner, holders):
            return "stock", place or "a set phrase"
        return "other", "content, or a habit"

    def _one_for_each_prompt(self, rows: Mask) -> Ints:
        ordered = self._order[rows[self._order]]
        units, first = np.unique(self._units[ordered], return_index=True)
        return ordered[first[np.searchsorted(units, some(units, _PROMPTS_READ))]]

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self._log.response_pair, kind="stable")

    def _prompts(self, rows: Ints) -> pd.Index:
        """The end of each, where a conversation has its latest question."""
        if not self._log.has("prompt"):
            return pd.Index([""] * len(rows), dtype=TEXT)
        return pd.Index(self._log.select(rows).column("prompt").astype(TEXT).fillna("").str[-_PROMPT_CHARACTERS:])

    def _told_apart(self, own: Ints, others: Ints, holders: Mask) -> float:
        """How well the prompt and the responses' other words say whether the phrase will be used."""
        rows = np.append(own, others)
        places = self.places[:, rows]
        with_it, without = (self._words.singles[side] for side in np.where(holders[places[0]], places, places[::-1]))
        # A topic's words are on both sides. The phrase's own, and any that come with it or instead of it, are on one.
        lead, seen = (with_it - without)[: len(own)].sum(axis=0), abs(with_it - without)[: len(own)].sum(axis=0)
        in_replies = (with_it + without)[:, np.flatnonzero(lead**2 <= _ONE_SIDED**2 * seen)]
        hasher = HashingVectorizer(token_pattern=WORD.pattern, binary=True, norm=None)
        subject = sparse.hstack([hasher.transform(self._prompts(rows)), in_replies], format="csr")
        used, columns = np.unique(subject.indices, return_inverse=True)
        if not len(used):
            return 0.5
        subject = TfidfTransformer().fit_transform(sparse.csr_array((subject.data, columns, subject.indptr)))
        alike = (subject @ subject.T).toarray()
        np.fill_diagonal(alike, np.nan)
        lean = np.nanmean(alike[:, : len(own)], axis=1) - np.nanmean(alike[:, len(own) :], axis=1)
        return float(np.sign(lean[: len(own), None] - lean[len(own) :]).mean() + 1) / 2

    def _is_set_phrase(self, inner: Run, holders: Mask) -> bool:
        """Some part of it is often found in it: one of its two words, or a pair of its three or more."""
        parts = list(pairwise(inner)) if len(inner) > 2 else [(word,) for word in inner]
        rarest = min(self._texts_with.get(" ".join(part), 0) for part in parts)
        return len(inner) > 1 and bool(holders.sum() >= _HOLDS_TOGETHER * rarest)

    @cached_property
    def _texts_with(self) -> dict[str, int]:
        present = self._words.present[np.unique(self.places)]
        return dict(zip(self._words.runs, present.sum(axis=0).tolist(), strict=True))


def _unspaced(words: Run) -> str:
    return "".join(word if len(word) == 1 else " " for word in words)


def _usual_place(uses: list[Use]) -> str:
    """In a short reply every word is near an edge, so chance is allowed for."""
    if not uses:
        return ""
    before, after = np.array([(use.start - 1, len(use.words) - 1 - use.end) for use in uses]).clip(0).T
    by_chance = np.minimum(1, _NEAR_AN_EDGE / (before + after + 1)).mean()
    opens, closes = ((distance < _NEAR_AN_EDGE).mean() - by_chance for distance in (before, after))
    return "" if max(opens, closes) < _PLACED else "an opener" if opens >= closes else "a closer"


def spelling(uses: list[Use]) -> str:
    """The way in which it is written most often."""
    written = Counter(" ".join(use.text[slice(*use.span)].split()) for use in uses[:15])
    return written.most_common(1)[0][0]
