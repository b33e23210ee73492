"""The arena: the same items answer every prompt."""

import copy
import math
from typing import Self

import numpy as np

from prefaudit.simulator.responses import WORDS, Author, Pair, Response
from prefaudit.simulator.schema import Scenario

_TRIES = 10


class Arena:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        world = scenario.world
        self._world, self._bridge = world, scenario.protocol.bridge
        author_rng, self._rng = rng.spawn(2)
        self._author = Author(world, math.hypot(world.item_sd, world.response_sd), author_rng)
        self.features = len(WORDS) + world.items
        self.names = [f"model-{number:0{len(str(world.items))}}" for number in range(1, world.items + 1)]
        quality, style = rng.normal(0, world.item_sd, world.items), rng.normal(0, math.sqrt(0.5), world.items)
        if world.objective:
            quality += world.response_sd * world.objective.direction[-1] * style
        self.item_quality = dict(zip(self.names, (quality - quality.mean()).tolist(), strict=True))
        self.item_style = dict(zip(self.names, style.tolist(), strict=True))
        self._responses: dict[tuple[int, int], Response] = {}
        self._drawn: set[tuple[int, int, int]] = set()

    def next_pair(self) -> Pair:
        return self.pair_of(*self.two_items())

    def afresh(self, rng: np.random.Generator) -> Self:
        other = copy.copy(self)
        other._author, other._rng, other._bridge = self._author.drawing_on(rng), rng, None
        other._world = self._world.model_copy(update={"prompts": 2**40})
        other._responses, other._drawn = {}, set()
        return other

    def two_items(self) -> tuple[int, int]:
        start, size, half = 0, self._world.items, self._world.items // 2
        if self._bridge is not None:
            if self._rng.random() < self._bridge:
                return half - 1, half
            start, size = (0, half) if self._rng.random() < half / size else (half, size - half)
        first = self._below(size)
        return start + first, start + (first + 1 + self._below(size - 1)) % size

    def pair_of(self, one: int, other: int) -> Pair:
        """On a random prompt, avoiding those that these items have met on while fresh ones are easy to find."""
        first, second = sorted((one, other))
        for _ in range(_TRIES):
            prompt = self._below(self._world.prompts)
            if (prompt, first, second) not in self._drawn:
                break
        self._drawn.add((prompt, first, second))
        return self._response(prompt, first), self._response(prompt, second)

    def _below(self, size: int) -> int:
        return int(size * self._rng.random())

    def _response(self, prompt: int, item: int) -> Response:
        if (prompt, item) not in self._responses:
            name = self.names[item]
            response = self._author.write(name, f"prompt-{prompt + 1}", self.item_quality[name], self.item_style[name])
            features = (*response.features, len(WORDS) + item)
            self._responses[prompt, item] = response._replace(features=features, suit=item % 3)
        return self._responses[prompt, item]
