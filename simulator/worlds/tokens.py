"""The token world: a reward so simple that the best possible reward model is known."""

import copy
from typing import Self

import numpy as np

from prefaudit.simulator.responses import Pair, Response
from prefaudit.simulator.schema import Scenario

_TOKENS = "abcdefgh"
_WORTH = np.array([0.30, 0.05, 0.10, 0.15, 0.25, -0.10, -0.15, -0.20])
_PLACES = 8
_PROMPTS = "AB"
_BONUS_PLACE, _BONUS_TOKEN = np.array([0, 4]), np.array([_TOKENS.index("a"), _TOKENS.index("e")])
"""Each prompt rewards one token in one place."""
_BONUS = 0.8
_LEAST_GAP = 0.3
_BATCH = 256


class Tokens:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.features = len(_TOKENS) * (1 + len(_PROMPTS) * _PLACES)
        self.item_quality: dict[str, float] = {}
        self.item_style: dict[str, float] = {}
        self._rng, self._made, self._ready = rng, 0, list[Pair]()

    def next_pair(self) -> Pair:
        self._ready = self._ready or self._batch()[::-1]
        return self._ready.pop()

    def afresh(self, rng: np.random.Generator) -> Self:
        other = copy.copy(self)
        other._rng, other._ready = rng, []
        return other

    def _batch(self) -> list[Pair]:
        prompt = self._rng.integers(len(_PROMPTS), size=_BATCH)
        tokens = self._rng.integers(len(_TOKENS), size=(_BATCH, 2, _PLACES))
        has_bonus = tokens[np.arange(_BATCH), :, _BONUS_PLACE[prompt]] == _BONUS_TOKEN[prompt, None]
        quality = _WORTH[tokens].sum(axis=2) + _BONUS * has_bonus
        placed = len(_TOKENS) * (1 + prompt[:, None, None] * _PLACES + np.arange(_PLACES)) + tokens
        # Worths are multiples of 0.05, so a gap of exactly 0.3 is common and must not be lost to rounding.
        kept = np.abs(quality[:, 0] - quality[:, 1]) > _LEAST_GAP - 1e-9
        features = np.concatenate([tokens, placed], axis=2)
        return list(map(self._pair, prompt[kept].tolist(), quality[kept].tolist(), features[kept].tolist()))

    def _pair(self, prompt: int, quality: list[float], features: list[list[int]]) -> Pair:
        self._made += 1
        first, second = (
            Response(f"pair-{self._made}-{side}", _PROMPTS[prompt], worth, 0.0, len(text), text, tuple(seen))
            for side, worth, seen in zip("ab", quality, features, strict=True)
            for text in [" ".join([_TOKENS[token] for token in seen[:_PLACES]])]
        )
        return first, second
