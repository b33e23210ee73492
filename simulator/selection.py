"""Policies that choose the next pair to label. None of them sees the truth, except through a noisy screen.

Those that choose by score keep a normal approximation to the scores, updated as in Kalman's (1960) filter.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from prefaudit.errors import InputError
from prefaudit.numerals import plain
from prefaudit.simulator.responses import Pair
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.worlds.arena import Arena
from prefaudit.simulator.worlds.source import PairSource

_CANDIDATES_PER_BATCH = 400
_MAX_REJECTIONS = 5000


class Policy:
    """Random pairs. The other policies are its subclasses."""

    def __init__(self, protocol: Protocol, world: PairSource, rng: np.random.Generator) -> None:
        self._protocol, self._world, self._rng = protocol, world, rng

    def next_pair(self) -> Pair:
        return self._world.next_pair()

    def observe(self, pair: Pair, first_credit: float) -> None:
        """A vote has come in."""

    def _screened_gap(self, pair: Pair) -> float:
        error = math.sqrt(2) * self._protocol.screening_noise * self._rng.normal()
        return abs(pair[0].quality - pair[1].quality + error)


class LeastGap(Policy):
    def next_pair(self) -> Pair:
        for _ in range(_MAX_REJECTIONS):
            pair = self._world.next_pair()
            if self._screened_gap(pair) >= self._protocol.least_gap:
                return pair
        raise InputError(f"Almost no pair is as far apart as protocol.least_gap, {plain(self._protocol.least_gap)}.")


class ClosestOnScreen(Policy):
    def __init__(self, protocol: Protocol, world: PairSource, rng: np.random.Generator) -> None:
        super().__init__(protocol, world, rng)
        self._kept: list[Pair] = []

    def next_pair(self) -> Pair:
        if not self._kept:
            candidates = sorted((self._world.next_pair() for _ in range(_CANDIDATES_PER_BATCH)), key=self._screened_gap)
            kept = round(self._protocol.keep_share * _CANDIDATES_PER_BATCH)
            self._kept = [candidates[place] for place in self._rng.permutation(kept)]
        return self._kept.pop()


class _AmongItems(Policy):
    def __init__(self, protocol: Protocol, world: PairSource, rng: np.random.Generator) -> None:
        super().__init__(protocol, world, rng)
        assert isinstance(world, Arena)
        self._arena, self._size = world, len(world.names)


class RoundRobin(_AmongItems):
    """Each item meets the one that is 1 place on round a circle, then 2 places on, and so on."""

    _turn = 0

    def next_pair(self) -> Pair:
        step, first = divmod(self._turn % math.comb(self._size, 2), self._size)
        self._turn += 1
        return self._arena.pair_of(first, (first + step + 1) % self._size)


class _ByRunningScores(_AmongItems):
    """Keeps a normal belief about the items' scores, updated vote by vote as in a Kalman filter."""

    def __init__(self, protocol: Protocol, world: PairSource, rng: np.random.Generator) -> None:
        super().__init__(protocol, world, rng)
        self._place = {name: place for place, name in enumerate(self._arena.names)}
        # A trace of noise breaks the ties among pairs that nothing is known about.
        self._scores, self._covariance = rng.normal(0, 1e-3, self._size), np.eye(self._size)

    def _choose(self) -> tuple[int, int]:
        raise NotImplementedError

    def next_pair(self) -> Pair:
        first, second = self._choose()
        # The covariance shrinks when a pair is chosen, before its votes come in. Otherwise it would stay the most
        # informative pair meanwhile, and be chosen for everyone at work.
        chance = expit(self._scores[first] - self._scores[second])
        information = self._protocol.votes_per_pair * chance * (1 - chance)
        gain = self._covariance[first] - self._covariance[second]
        self._covariance -= np.outer(gain, gain * (information / (1 + information * (gain[first] - gain[second]))))
        return self._arena.pair_of(first, second)

    def observe(self, pair: Pair, first_credit: float) -> None:
        first, second = self._place[pair[0].item], self._place[pair[1].item]
        surprise = first_credit - expit(self._scores[first] - self._scores[second])
        self._scores += (self._covariance[first] - self._covariance[second]) * surprise


class ClosestByScore(_ByRunningScores):
    def _choose(self) -> tuple[int, int]:
        candidates = [self._arena.two_items() for _ in range(round(1 / self._protocol.keep_share))]
        return min(candidates, key=lambda items: abs(self._scores[items[0]] - self._scores[items[1]]))


class Greedy(_ByRunningScores):
    """The pair with the largest variance of its gap times p(1 - p)."""

    def _choose(self) -> tuple[int, int]:
        variance, chance = np.diag(self._covariance), expit(self._scores[:, None] - self._scores)
        value = (variance[:, None] + variance - 2 * self._covariance) * chance * (1 - chance)
        np.fill_diagonal(value, -np.inf)
        return divmod(int(value.argmax()), self._size)


class Explore(Greedy):
    def _choose(self) -> tuple[int, int]:
        return self._arena.two_items() if self._rng.random() < self._protocol.exploration else super()._choose()


def _closest(protocol: Protocol, world: PairSource, rng: np.random.Generator) -> Policy:
    return (ClosestByScore if isinstance(world, Arena) else ClosestOnScreen)(protocol, world, rng)


POLICIES: dict[str, Callable[[Protocol, PairSource, np.random.Generator], Policy]] = {
    "random": Policy,
    "round_robin": RoundRobin,
    "closest": _closest,
    "least_gap": LeastGap,
    "greedy": Greedy,
    "explore": Explore,
}
