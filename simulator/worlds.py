"""Worlds: where the pairs to label come from."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from prefaudit.simulator.responses import Author, Response
from prefaudit.simulator.schema import Scenario

Pair = tuple[Response, Response]
_TRIES = 10


class PairSource(Protocol):
    author: Author
    item_quality: dict[str, float]
    item_style: dict[str, float]

    def next_pair(self) -> Pair:
        """Two responses to one prompt, in the order that `order: fixed` shows them."""


class Arena:
    """The same items answer every prompt."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        world = scenario.world
        self._world, self._bridge, self._rng = world, scenario.protocol.bridge, rng
        self.author = Author(world, math.hypot(world.item_sd, world.response_sd), rng)
        self._names = [f"model-{number:0{len(str(world.items))}}" for number in range(1, world.items + 1)]
        quality = rng.normal(0, world.item_sd, world.items)
        self.item_quality = dict(zip(self._names, (quality - quality.mean()).tolist(), strict=True))
        # Half of the variance in a response's style is its item's, so that tastes reorder the leaderboard.
        self.item_style = dict(zip(self._names, rng.normal(0, math.sqrt(0.5), world.items).tolist(), strict=True))
        self._responses: dict[tuple[int, int], Response] = {}
        self._drawn: set[tuple[int, int, int]] = set()

    def next_pair(self) -> Pair:
        """At random, avoiding pairs already drawn while fresh ones are easy to find."""
        for _ in range(_TRIES):
            drawn = (int(self._rng.integers(self._world.prompts)), *self._two_items())
            if drawn not in self._drawn:
                break
        self._drawn.add(drawn)
        prompt, first, second = drawn
        return self._response(prompt, first), self._response(prompt, second)

    def _two_items(self) -> tuple[int, int]:
        start, size, half = 0, self._world.items, self._world.items // 2
        if self._bridge is not None:
            if self._rng.random() < self._bridge:
                return half - 1, half
            start, size = (0, half) if self._rng.random() < half / size else (half, size - half)
        first = int(self._rng.integers(size))
        second = (first + 1 + int(self._rng.integers(size - 1))) % size
        return start + min(first, second), start + max(first, second)

    def _response(self, prompt: int, item: int) -> Response:
        if (prompt, item) not in self._responses:
            name = self._names[item]
            response = self.author.write(name, f"prompt-{prompt + 1}", self.item_quality[name])
            style = response.style * math.sqrt(0.5) + self.item_style[name]
            self._responses[prompt, item] = replace(response, style=style, suit=item % 3)
        return self._responses[prompt, item]


class Rlhf:
    """Each prompt has its own two responses."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.author = Author(scenario.world, scenario.world.response_sd, rng)
        self.item_quality: dict[str, float] = {}
        self.item_style: dict[str, float] = {}
        self._prompts = 0

    def next_pair(self) -> Pair:
        self._prompts += 1
        prompt = f"prompt-{self._prompts}"
        return self.author.write(f"{prompt}-a", prompt), self.author.write(f"{prompt}-b", prompt)


WORLDS: dict[str, Callable[[Scenario, np.random.Generator], PairSource]] = {"arena": Arena, "rlhf": Rlhf}
