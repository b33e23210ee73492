"""Simulated responses: hidden qualities, and a text that reveals some of them."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from prefaudit.simulator.schema import CRITERIA, World

WORDS = [f"{start}{vowel}{end}" for start in ("bl", "dr", "pl", "tr") for vowel in "aeiou" for end in ("mo", "ku")]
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
    criteria: tuple[float, ...] = (0.0,) * len(CRITERIA)
    """In log-odds."""
    suit: int | None = None
    """In a cyclic world, each suit beats the next."""

    @property
    def text(self) -> str:
        return (self.content + _FILLER * (self.length // len(_FILLER)))[: self.length]


Pair = tuple[Response, Response]


class _Draft(NamedTuple):
    words: list[int]
    criteria: list[float]
    """In standard deviations; the last is style."""
    worth: float
    length_noise: float


class Author:
    """Writes responses. Each word has a hidden worth on each criterion, so a reward model has content to learn from."""

    def __init__(self, world: World, quality_sd: float, rng: np.random.Generator) -> None:
        self._world, self._quality_sd = world, quality_sd
        self._objective = world.objective.direction if world.objective else _ONE_SCALE
        traits = rng.normal(size=(len(WORDS), len(CRITERIA)))
        # Orthonormal columns: the criteria are uncorrelated, and sums over a response have unit variance.
        traits, _ = np.linalg.qr(traits - traits.mean(axis=0))
        spread = _WORDS_PER_RESPONSE * (len(WORDS) - _WORDS_PER_RESPONSE) / (len(WORDS) * (len(WORDS) - 1))
        self._traits = traits / math.sqrt(spread)
        self._rng, self._drafts = rng, list[_Draft]()

    def drawing_on(self, rng: np.random.Generator) -> Self:
        """The same words with the same worth, in responses from another stream."""
        other = copy.copy(self)
        other._rng, other._drafts = rng, []
        return other

    def write(self, item: str, prompt: str, mean_quality: float = 0.0, item_style: float | None = None) -> Response:
        self._drafts = self._drafts or list(self._draft_batch())
        words, criteria, worth, length_noise = self._drafts.pop()
        if item_style is not None:
            # Half of the variance in a response's style is its item's, so that tastes reorder the leaderboard.
            own_style = criteria[-1] * math.sqrt(0.5)
            worth += self._objective[-1] * (own_style - criteria[-1])
            criteria[-1] = own_style + item_style
        spread = self._world.response_sd
        quality = mean_quality + spread * worth
        content = _OPENING + " ".join([WORDS[word] for word in words])
        length = max(self._length(quality, length_noise), len(content))
        in_log_odds = tuple([spread * value for value in criteria])
        return Response(item, prompt, quality, criteria[-1], length, content, tuple(words), in_log_odds)

    def _draft_batch(self) -> Iterator[_Draft]:
        words = self._rng.random((_BATCH, len(WORDS))).argsort(axis=1)[:, :_WORDS_PER_RESPONSE]
        criteria, noise = self._traits[words].sum(axis=1), self._rng.normal(size=(_BATCH, len(CRITERIA)))
        learnable = self._world.learnable
        criteria[:, :-1] = math.sqrt(learnable) * criteria[:, :-1] + math.sqrt(1 - learnable) * noise[:, :-1]
        worth = (criteria * self._objective).sum(axis=1)
        return map(_Draft, words.tolist(), criteria.tolist(), worth.tolist(), noise[:, -1].tolist())

    def _length(self, quality: float, noise: float) -> int:
        length = self._world.length
        correlation = length.quality_correlation if self._quality_sd else 0.0
        from_quality = correlation * quality / self._quality_sd if correlation else 0.0
        return round(length.median * math.exp(length.spread * (from_quality + math.sqrt(1 - correlation**2) * noise)))
