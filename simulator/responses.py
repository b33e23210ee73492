"""Simulated responses: hidden qualities, and a text that reveals some of them."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from prefaudit.simulator.schema import World

WORDS = [f"{start}{vowel}{end}" for start in ("bl", "dr", "pl", "tr") for vowel in "aeiou" for end in ("mo", "ku")]
ITEM_STYLE_SD = math.sqrt(0.5)
"""In an arena, half of the variance in style is the item's, so that tastes reorder the leaderboard. The other half is
the response's own, and has the same SD."""
_WORD_ARRAY = np.array(WORDS, dtype=object)
_WORDS_PER_RESPONSE = 8
_OPENING = "Simulated: "
_FILLER = " and so on"
_BATCH = 256
_ONE_SCALE = (1.0, 0.0, 0.0, 0.0)


class Response(NamedTuple):
    item: str
    prompt: str
    quality: float
    """By the client's objective, in log-odds."""
    style: float
    """In standard deviations. Groups differ in their taste for it."""
    length: int
    content: str
    features: tuple[int, ...]
    """What a reward model can see, besides length: numbers for its words and the like."""
    criteria: tuple[float, ...] = ()
    """In log-odds, in the order of the world's criteria. Gold has none."""
    tie_pull: float = 0.0
    """What it adds to the log-odds of a tie."""
    cycle_class: int | None = None
    """0, 1 or 2. In a cyclic world each class beats the next, as in rock-paper-scissors."""
    has_phrase: bool = False
    """Whether its content opens with the world's stock phrase."""

    @property
    def text(self) -> str:
        return (self.content + _FILLER * (self.length // len(_FILLER)))[: self.length]


Pair = tuple[Response, Response]


class Item(NamedTuple):
    """What an arena's item gives to each of its responses."""

    quality: float
    style: float
    feature: int
    cycle_class: int


_Draft = tuple[tuple[int, ...], str, tuple[float, ...], float, float, float, float, bool]
"""Words, their text, the criteria in log-odds, style, worth, log length apart from quality, tie pull, and whether the
text has the stock phrase."""


class Author:
    """Writes responses. Each word has a hidden worth on each criterion, so a reward model has content to learn from."""

    def __init__(self, world: World, quality_sd: float, rng: np.random.Generator) -> None:
        self._world, self._spread = world, world.response_sd
        self._correlation = world.length.quality_correlation if quality_sd else 0.0
        self._length_per_quality = world.length.spread * self._correlation / (quality_sd or 1.0)
        self._objective = world.true_weights or _ONE_SCALE
        traits = rng.normal(size=(len(WORDS), len(self._objective)))
        # Orthonormal columns: the criteria are uncorrelated, and sums over a response have unit variance.
        traits, _ = np.linalg.qr(traits - traits.mean(axis=0))
        spread = _WORDS_PER_RESPONSE * (len(WORDS) - _WORDS_PER_RESPONSE) / (len(WORDS) * (len(WORDS) - 1))
        self._traits = traits / math.sqrt(spread)
        self._openings = _OPENING, f"{_OPENING}{world.phrase.text} "
        # Every response has room for the phrase, so that those which have it are no longer than the rest.
        self._shortest = len(self._openings[world.phrase.share > 0] + " ".join(WORDS[:_WORDS_PER_RESPONSE]))
        self._rng, (self._tie_rng, self._phrase_rng), self._drafts = rng, rng.spawn(2), list[_Draft]()

    def drawing_on(self, rng: np.random.Generator) -> Self:
        """The same words with the same worth, in responses from another stream."""
        other = copy.copy(self)
        other._rng, (other._tie_rng, other._phrase_rng), other._drafts = rng, rng.spawn(2), []
        return other

    def write(self, name: str, prompt: str, item: Item | None = None) -> Response:
        self._drafts = self._drafts or list(self._draft_batch())
        features, content, criteria, style, quality, log_length, tie_pull, has_phrase = self._drafts.pop()
        if item:
            own_style = style * ITEM_STYLE_SD
            quality += item.quality + self._spread * self._objective[-1] * (own_style - style)
            style = own_style + item.style
            criteria, features = (*criteria[:-1], self._spread * style), (*features, item.feature)
        length = max(round(math.exp(log_length + self._length_per_quality * quality)), self._shortest)
        cycle_class = item.cycle_class if item else None
        return Response(
            name, prompt, quality, style, length, content, features, criteria, tie_pull, cycle_class, has_phrase
        )

    def _draft_batch(self) -> Iterator[_Draft]:
        words = self._rng.random((_BATCH, len(WORDS))).argsort(axis=1)[:, :_WORDS_PER_RESPONSE]
        criteria, noise = self._traits[words].sum(axis=1), self._rng.normal(size=(_BATCH, len(self._objective)))
        learnable, length = self._world.learnable, self._world.length
        criteria[:, :-1] = math.sqrt(learnable) * criteria[:, :-1] + math.sqrt(1 - learnable) * noise[:, :-1]
        has_phrase = self._phrase_rng.random(_BATCH) < self._world.phrase.share
        contents = [
            self._openings[has] + " ".join(row)
            for has, row in zip(has_phrase.tolist(), _WORD_ARRAY[words].tolist(), strict=True)
        ]
        log_length = math.log(length.median) + length.spread * math.sqrt(1 - self._correlation**2) * noise[:, -1]
        tie_pull = self._world.tie_pull_sd * self._tie_rng.normal(size=_BATCH)
        numbers = criteria[:, -1], self._spread * criteria @ self._objective, log_length, tie_pull, has_phrase
        rows = (zip(*table.T.tolist(), strict=True) for table in (words, self._spread * criteria))
        return zip(next(rows), contents, next(rows), *(column.tolist() for column in numbers), strict=True)
