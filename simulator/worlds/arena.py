"""The arena: the same items answer every prompt."""

import copy
import math
from collections import defaultdict
from typing import Self

import numpy as np

from prefaudit.simulator.random_numbers import one_by_one
from prefaudit.simulator.responses import ITEM_STYLE_SD, WORDS, Author, Item, Pair, Response
from prefaudit.simulator.schema import Scenario

_MAX_TRIES = 10


class Arena:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        world = scenario.world
        self._items, self._prompts, self._bridge = world.items, world.prompts, scenario.protocol.bridge
        author_rng, pairing_rng = rng.spawn(2)
        self._uniform = one_by_one(pairing_rng.random)
        self._author = Author(world, math.hypot(world.item_sd, world.response_sd), author_rng)
        self.features = len(WORDS) + world.items
        self.names = [f"model-{number:0{len(str(world.items))}}" for number in range(1, world.items + 1)]
        quality, style = rng.normal(0, world.item_sd, world.items), rng.normal(0, ITEM_STYLE_SD, world.items)
        if world.objective:
            quality += world.response_sd * world.true_weights[-1] * style
        self.item_quality = dict(zip(self.names, (quality - quality.mean()).tolist(), strict=True))
        self.item_style = dict(zip(self.names, style.tolist(), strict=True))
        self._about = [
            Item(self.item_quality[name], self.item_style[name], len(WORDS) + place, place % 3)
            for place, name in enumerate(self.names)
        ]
        self._responses: defaultdict[int, dict[int, Response]] = defaultdict(dict)
        """By item, and then by prompt."""
        self._met_on: defaultdict[tuple[int, int], set[int]] = defaultdict(set)

    def next_pair(self) -> Pair:
        return self.pair_of(*self.two_items())

    def afresh(self, rng: np.random.Generator) -> Self:
        other = copy.copy(self)
        other._author, other._uniform = self._author.drawing_on(rng), one_by_one(rng.random)
        other._prompts, other._bridge = 2**40, None
        other._responses, other._met_on = defaultdict(dict), defaultdict(set)
        return other

    def two_items(self) -> tuple[int, int]:
        start, size, uniform = 0, self._items, self._uniform
        if self._bridge is not None:
            half = size // 2
            if next(uniform) < self._bridge:
                return half - 1, half
            start, size = (0, half) if next(uniform) < half / size else (half, size - half)
        first = int(size * next(uniform))
        return start + first, start + (first + 1 + int((size - 1) * next(uniform))) % size

    def pair_of(self, one: int, other: int) -> Pair:
        """On a random prompt, avoiding those that these items have met on while fresh ones are easy to find."""
        first, second = (one, other) if one < other else (other, one)
        met_on, written = self._met_on[first, second], self._responses
        prompt = int(self._prompts * next(self._uniform))
        if len(met_on) < self._prompts:
            tries = 1
            while prompt in met_on and tries < _MAX_TRIES:
                prompt, tries = int(self._prompts * next(self._uniform)), tries + 1
            met_on.add(prompt)
        return (
            written[first].get(prompt) or self._write(prompt, first),
            written[second].get(prompt) or self._write(prompt, second),
        )

    def _write(self, prompt: int, item: int) -> Response:
        response = self._author.write(self.names[item], f"prompt-{prompt + 1}", self._about[item])
        self._responses[item][prompt] = response
        return response
