"""Random numbers that belong to a task, so that two campaigns from one seed meet the same luck on the same task."""

from typing import NamedTuple

import numpy as np

from prefaudit.votes.arrays import Floats

_BLOCK = 128
_MOST_BLOCKS_KEPT = 4096


class Luck(NamedTuple):
    side: float
    vote: float
    tie: float
    guess: float
    memory: float
    pace: float
    """Standard normal. The others are uniform."""


class LuckTable:
    def __init__(self, rng: np.random.Generator) -> None:
        self._seed = int(rng.integers(2**63))
        self._blocks: dict[tuple[int, int, int], Floats] = {}

    def at(self, stream: int, slot: int, number: int) -> Luck:
        """The same whatever was asked before."""
        key = stream, slot, number // _BLOCK
        if key not in self._blocks:
            if len(self._blocks) >= _MOST_BLOCKS_KEPT:
                self._blocks.clear()
            rng = np.random.default_rng([self._seed, *key])
            self._blocks[key] = np.column_stack([rng.random((_BLOCK, len(Luck._fields) - 1)), rng.normal(size=_BLOCK)])
        return Luck(*self._blocks[key][number % _BLOCK].tolist())
