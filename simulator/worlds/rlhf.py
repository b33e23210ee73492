"""The RLHF world: each prompt has its own two responses."""

import copy
from typing import Self

import numpy as np

from prefaudit.simulator.responses import WORDS, Author, Pair
from prefaudit.simulator.schema import Scenario


class Rlhf:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.features = len(WORDS)
        self.item_quality: dict[str, float] = {}
        self.item_style: dict[str, float] = {}
        self._author = Author(scenario.world, scenario.world.response_sd, rng)
        self._prompts = 0

    def next_pair(self) -> Pair:
        self._prompts += 1
        prompt = f"prompt-{self._prompts}"
        return self._author.write(f"{prompt}-a", prompt), self._author.write(f"{prompt}-b", prompt)

    def afresh(self, rng: np.random.Generator) -> Self:
        other = copy.copy(self)
        other._author = self._author.drawing_on(rng)
        return other
