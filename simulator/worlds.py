"""Worlds: where the pairs to label come from."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from prefaudit.simulator.responses import Author, Response
from prefaudit.simulator.schema import World

Pair = tuple[Response, Response]


class PairSource(Protocol):
    author: Author
    item_quality: dict[str, float]

    def next_pair(self) -> Pair:
        """Two responses to one prompt, in the order that `order: fixed` shows them."""


class Arena:
    """The same items answer every prompt."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self._world, self._rng = world, rng
        self.author = Author(world, math.hypot(world.item_sd, world.response_sd), rng)
        self._names = [f"model-{number:0{len(str(world.items))}}" for number in range(1, world.items + 1)]
        quality = rng.normal(0, world.item_sd, world.items)
        self.item_quality = dict(zip(self._names, (quality - quality.mean()).tolist(), strict=True))
        self._item_style = rng.normal(size=world.items)
        self._responses: dict[tuple[int, int], Response] = {}
        self._drawn: set[tuple[int, int, int]] = set()

    def next_pair(self) -> Pair:
        """At random, and not again until half of all possible pairs have been drawn."""
        items, prompts = self._world.items, self._world.prompts
        if len(self._drawn) >= prompts * items * (items - 1) / 4:
            self._drawn.clear()
        while True:
            prompt, first, second = self._rng.integers([prompts, items, items]).tolist()
            if first < second and (prompt, first, second) not in self._drawn:
                self._drawn.add((prompt, first, second))
                return self._response(prompt, first), self._response(prompt, second)

    def _response(self, prompt: int, item: int) -> Response:
        if (prompt, item) not in self._responses:
            name = self._names[item]
            response = self.author.write(name, f"prompt-{prompt + 1}", self.item_quality[name])
            # Half of a response's style is its item's, so that tastes reorder the leaderboard.
            style = float(response.style + self._item_style[item]) / math.sqrt(2)
            self._responses[prompt, item] = replace(response, style=style)
        return self._responses[prompt, item]


class Rlhf:
    """Each prompt has its own two responses."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self.author = Author(world, world.response_sd, rng)
        self.item_quality: dict[str, float] = {}
        self._prompts = 0

    def next_pair(self) -> Pair:
        self._prompts += 1
        prompt = f"prompt-{self._prompts}"
        return self.author.write(f"{prompt}-a", prompt), self.author.write(f"{prompt}-b", prompt)


WORLDS: dict[str, Callable[[World, np.random.Generator], PairSource]] = {"arena": Arena, "rlhf": Rlhf}
