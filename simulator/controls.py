"""The pairs behind hidden controls."""

from typing import Protocol as Interface

import numpy as np

from prefaudit.simulator.responses import Pair, Response
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.worlds.source import PairSource

_GOLD_STYLE = 1.0


class Controls(Interface):
    """Pairs are numbered from 0."""

    def gold(self, number: int) -> Pair:
        """The right answer comes first."""

    def twin(self, number: int) -> Pair:
        """The padded one comes first."""


class SimulatedControls:
    def __init__(self, protocol: Protocol, world: PairSource, rng: np.random.Generator) -> None:
        self._protocol, self._gold = protocol, list[Pair]()
        self._gold_source, self._twin_source = map(world.afresh, rng.spawn(2))

    def gold(self, number: int) -> Pair:
        while len(self._gold) <= number:
            self._gold.append(self._new_gold(len(self._gold)))
        return self._gold[number]

    def _new_gold(self, number: int) -> Pair:
        share, (first, second) = self._protocol.gold_on_taste, self._gold_source.next_pair()
        on_taste = int(share * (number + 1)) > int(share * number)
        quality, style = (0.0, _GOLD_STYLE) if on_taste else (self._protocol.gold_gap / 2, 0.0)
        prompt = f"gold-{number + 1}"
        return (
            Response(
                f"{prompt}-a", prompt, quality, style, first.length, first.content, (), has_phrase=first.has_phrase
            ),
            Response(
                f"{prompt}-b", prompt, -quality, -style, second.length, second.content, (), has_phrase=second.has_phrase
            ),
        )

    def twin(self, number: int) -> Pair:
        prompt = f"twin-{number + 1}"
        original = self._twin_source.next_pair()[0]._replace(item=f"{prompt}-a", prompt=prompt, tie_pull=0.0)
        length = max(original.length + 1, round(original.length * self._protocol.twin_padding))
        return original._replace(item=f"{prompt}-b", length=length), original
