"""What is picked when the highest-scoring of n responses is kept."""

import math

import numpy as np
from scipy.special import gammaln, ndtri
from scipy.stats import rankdata

from prefaudit.votes.arrays import Floats

_KNOTS = np.array([-np.inf, -1.0, 0.0, 1.0, 1.6, 2.2, np.inf])
"""In normal scores of the proxy: closer together at the top, which is where best-of-n picks."""


def pick_chances(proxy: Floats, n: int) -> Floats:
    """Each response's exact chance of being the best of n drawn without replacement.

    The best is among the lowest k of m with probability C(k, n) / C(m, n). Equal scores share their chance.
    """
    _, level, sharing = np.unique(proxy, return_inverse=True, return_counts=True)
    lowest = np.cumsum(sharing)
    log_ways = np.where(lowest >= n, gammaln(lowest + 1) - gammaln(np.maximum(lowest - n, 0) + 1), -np.inf)
    return (np.diff(np.exp(log_ways - log_ways[-1]), prepend=0) / sharing)[level]


def gain_weights(proxy: Floats, sizes: list[int]) -> Floats:
    """A row for each n. Times any value of the responses, it gives the pick's gain over a random pick."""
    return np.array([pick_chances(proxy, n) for n in sizes]) - 1 / len(proxy)


def kl_bound(n: int) -> float:
    """An upper bound, in nats, on how far best-of-n moves from sampling once."""
    return math.log(n) - (n - 1) / n


def ramps(proxy: Floats) -> Floats:
    """A piecewise-linear basis in the proxy's rank, in which preference may rise and then fall."""
    normal_score = ndtri((rankdata(proxy) - 0.5) / len(proxy))
    return np.clip(normal_score[:, None], _KNOTS[:-1], _KNOTS[1:])
