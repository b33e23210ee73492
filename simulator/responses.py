"""Simulated responses: hidden traits, and a text that reveals some of them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from prefaudit.simulator.schema import World

_WORDS = [f"{start}{vowel}{end}" for start in ("bl", "dr", "pl", "tr") for vowel in "aeiou" for end in ("mo", "ku")]
_WORDS_PER_RESPONSE = 8
_OPENING = "Simulated:"
_FILLER = " and so on"


@dataclass(frozen=True, slots=True)
class Response:
    item: str
    prompt: str
    quality: float
    style: float
    """In standard deviations. Groups differ in their taste for it."""
    length: int
    content: str
    suit: int | None = None
    """In a cyclic world, each suit beats the next."""

    @property
    def text(self) -> str:
        return (self.content + _FILLER * (self.length // len(_FILLER)))[: self.length]


class Author:
    """Writes responses. Each word has a hidden worth, so a reward model has content to learn from."""

    def __init__(self, world: World, quality_sd: float, rng: np.random.Generator) -> None:
        self._world, self._quality_sd, self._rng = world, quality_sd, rng
        traits = rng.normal(size=(len(_WORDS), 2))
        # Orthonormal columns: quality and style are uncorrelated, and sums over a response have unit variance.
        traits, _ = np.linalg.qr(traits - traits.mean(axis=0))
        spread = _WORDS_PER_RESPONSE * (len(_WORDS) - _WORDS_PER_RESPONSE) / (len(_WORDS) * (len(_WORDS) - 1))
        self._traits = traits / math.sqrt(spread)

    def write(self, item: str, prompt: str, mean_quality: float = 0.0) -> Response:
        words = self._rng.permutation(len(_WORDS))[:_WORDS_PER_RESPONSE]
        worth, style = self._traits[words].sum(axis=0)
        learnable = self._world.learnable
        own_quality = math.sqrt(learnable) * worth + math.sqrt(1 - learnable) * self._rng.normal()
        quality = float(mean_quality + self._world.response_sd * own_quality)
        content = " ".join([_OPENING, *(_WORDS[word] for word in words)])
        return Response(item, prompt, quality, float(style), max(self._length(quality), len(content)), content)

    def write_control(self, item: str, prompt: str, quality: float) -> Response:
        """A response of the given quality, on which tastes agree."""
        return replace(self.write(item, prompt), quality=quality, style=0.0)

    def _length(self, quality: float) -> int:
        length = self._world.length
        correlation = length.quality_correlation if self._quality_sd else 0.0
        from_quality = correlation * quality / self._quality_sd if correlation else 0.0
        standard = from_quality + math.sqrt(1 - correlation**2) * self._rng.normal()
        return round(length.median * math.exp(length.spread * standard))
