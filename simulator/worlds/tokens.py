"""The token world: a reward so simple that the best possible reward model is known."""

import copy
from typing import Self

import numpy as np

from prefaudit.simulator.responses import Pair, Response
from prefaudit.simulator.schema import Scenario

_WORTH = {"a": 0.30, "b": 0.05, "c": 0.10, "d": 0.15, "e": 0.25, "f": -0.10, "g": -0.15, "h": -0.20}
_TOKENS = list(_WORTH)
_PLACES = 8
_PROMPTS = (("A", 0, "a"), ("B", 4, "e"))
"""Each prompt rewards one token in one place."""
_BONUS = 0.8
_LEAST_GAP = 0.3


class Tokens:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.features = len(_TOKENS) * (1 + len(_PROMPTS) * _PLACES)
        self.item_quality: dict[str, float] = {}
        self.item_style: dict[str, float] = {}
        self._rng, self._pairs = rng, 0

    def next_pair(self) -> Pair:
        self._pairs += 1
        while True:
            draws = self._rng.integers(len(_TOKENS), size=1 + 2 * _PLACES).tolist()
            prompt = draws.pop() % len(_PROMPTS)
            first, second = self._response("a", prompt, draws[:_PLACES]), self._response("b", prompt, draws[_PLACES:])
            # Worths are multiples of 0.05, so a gap of exactly 0.3 is common and must not be lost to rounding.
            if abs(first.quality - second.quality) > _LEAST_GAP - 1e-9:
                return first, second

    def afresh(self, rng: np.random.Generator) -> Self:
        other = copy.copy(self)
        other._rng = rng
        return other

    def _response(self, side: str, prompt: int, numbers: list[int]) -> Response:
        name, place, favourite = _PROMPTS[prompt]
        tokens = [_TOKENS[number] for number in numbers]
        quality = sum([_WORTH[token] for token in tokens]) + _BONUS * (tokens[place] == favourite)
        placed = [len(_TOKENS) * (1 + prompt * _PLACES + at) + number for at, number in enumerate(numbers)]
        text = " ".join(tokens)
        return Response(f"pair-{self._pairs}-{side}", name, quality, 0.0, len(text), text, (*numbers, *placed))
