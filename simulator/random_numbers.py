"""Common random numbers: each task has its own draws, whoever takes it and whenever.

Two campaigns from one seed therefore meet the same draws on the same task, and the difference between them has far
less noise than between independent runs. See Glasserman and Yao (1992), "Some guidelines and guarantees for common
random numbers".
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain, count
from struct import Struct
from typing import NamedTuple

import numpy as np

from prefaudit.votes.arrays import Floats

_BLOCK = 128
_MOST_BLOCKS_KEPT = 4096


class Draws(NamedTuple):
    """One random number for each thing that chance decides about a task."""

    side: float
    vote: float
    tie: float
    guess: float
    memory: float
    pace: float
    """Standard normal. The others are uniform."""


_PACKED = Struct(f"{len(Draws._fields)}d")
"""Draws wait as bytes, which take a fifth of the memory and which the garbage collector need not search."""


class CommonRandomNumbers:
    def __init__(self, rng: np.random.Generator) -> None:
        self._block = lru_cache(_MOST_BLOCKS_KEPT)(partial(_block, int(rng.integers(2**63))))

    def at(self, stream: int, slot: int, number: int) -> Draws:
        """The draws for one kind of task, vote slot and pair number. They do not depend on earlier calls."""
        block = self._block(stream, slot, number // _BLOCK)
        return tuple.__new__(Draws, _PACKED.unpack_from(block, number % _BLOCK * _PACKED.size))


def _block(*key: int) -> bytes:
    rng = np.random.default_rng(key)
    uniform = rng.random((_BLOCK, len(Draws._fields) - 1))
    return np.concatenate([uniform, rng.normal(size=(_BLOCK, 1))], axis=1).tobytes()


def one_by_one(draw: Callable[[int], Floats]) -> Iterator[float]:
    """Single numbers, drawn in blocks because numpy takes about as long to draw one as a hundred."""
    return chain.from_iterable(draw(_BLOCK).tolist() for _ in count())
