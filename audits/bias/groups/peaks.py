"""Is a gap between annotators still there when their tastes are measured in log-odds?

Votes saturate: a strong taste and a very strong one cast much the same votes, so places that are read off the votes
pile up at both ends of any long axis. Here each annotator has a likelihood over places instead, and two camps compete
with the best single-peaked spread of any shape. Both are fitted by EM.
"""

import numpy as np
from scipy.special import expit, softmax

from prefaudit.reward.tastes import Tastes
from prefaudit.votes.arrays import Floats, Mask

_FURTHEST = 25.0
"""Without a limit, camps that never waver could not be told from an endless axis."""
_STEPS = np.linspace(-1, 1, 121) * np.arcsinh(_FURTHEST)
_PLACES = np.sinh(_STEPS)
"""As the log-odds by which they move a typical vote. They lie closest where votes tell them apart best."""
_SUREST = 1 / 3
"""The share of votes from which slips are counted."""
_ITERATIONS = 100
_LEAST_LEAD = 2.0
"""In log-likelihood. One peak of free shape fits chance better than two camps do, so a small lead is telling."""


def has_two_peaks(tastes: Tastes, places: Floats, camp: Mask) -> bool:
    """`places` gives the axis its direction, and `camp` is a first guess at one side."""
    likelihood = _likelihood(tastes, places)
    return _two_camps(likelihood, camp) - _one_peak(likelihood) > _LEAST_LEAD


def _likelihood(tastes: Tastes, places: Floats) -> Floats:
    """Of each annotator's votes at each of `_PLACES`, up to a factor for the annotator."""
    log = tastes.log
    # All three are in favour of the side that won.
    centre, slope, odds = tastes.along(places) * (2 * log.left_credit - 1)
    # Slips of the hand, if taken for doubt, would make all strong tastes look equally strong. Upsets bound them.
    sure = np.abs(odds) >= np.quantile(np.abs(odds), 1 - _SUREST)
    slip = (log.weight @ (sure & (odds < 0)) + 1) / (log.weight @ sure + 2)
    chances = (slip + (1 - 2 * slip) * expit(centre + place * slope) for place in _PLACES)
    fits = np.column_stack([np.bincount(log.annotator, log.weight * np.log(chance)) for chance in chances])
    return softmax(fits, axis=1) + 1e-100


def _two_camps(likelihood: Floats, camp: Mask) -> float:
    """The log-likelihood of two bells."""
    members = np.array([camp, ~camp]) @ likelihood
    for _ in range(_ITERATIONS):
        size = members.sum(axis=1, keepdims=True)
        squares = (_STEPS - members @ _STEPS[:, None] / size) ** 2
        variance = (members * squares).sum(axis=1, keepdims=True) / size + 1e-4
        shares = softmax(-squares / (2 * variance), axis=1) * size / len(camp)
        each = likelihood @ shares.sum(axis=0)
        members = shares * ((1 / each) @ likelihood)
    return float(np.log(each).sum())


def _one_peak(likelihood: Floats) -> float:
    """The log-likelihood of the best single-peaked spread, which is a mixture of flat ones that end at its peak."""
    fits = []
    for peak in _PLACES[::3]:
        # A row for each other end. A place stands for a stretch as wide as the grid is there.
        flat = ((_PLACES - peak) * (_PLACES - _PLACES[:, None]) <= 0) * np.cosh(_STEPS)
        under_flat = likelihood @ (flat.T / flat.sum(axis=1))
        shares = np.full(len(flat), 1 / len(flat))
        for _ in range(_ITERATIONS):
            each = under_flat @ shares
            shares *= (1 / each) @ under_flat / len(each)
        fits.append(np.log(each).sum())
    return float(max(fits))
