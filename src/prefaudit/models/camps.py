"""Do annotators fall into two camps, with few in between?"""

import numpy as np
from scipy.special import bdtr

from prefaudit.votes.arrays import Floats, Mask

_FOLDS = 10
_CHOICE_OF_SPLIT = 5
"""The split is chosen to look its best, which a p-value must pay for."""


def positions(profiles: Floats) -> Floats:
    """Each annotator's place on the main axis of disagreement, the axis being found without them."""
    profiles = profiles - profiles.mean(axis=0)
    gram, fold = profiles.T @ profiles, np.arange(len(profiles)) % _FOLDS
    overall = np.linalg.eigh(gram)[1][:, -1]
    place = np.zeros(len(profiles))
    for held_out in range(_FOLDS):
        own = profiles[fold == held_out]
        axis = np.linalg.eigh(gram - own.T @ own)[1][:, -1]
        place[fold == held_out] = own @ axis * np.sign(axis @ overall)
    return place


def valley(place: Floats) -> tuple[Mask, float]:
    """The smaller side of the best split in two, and the p-value of a gap between the sides.

    Under any single-peaked spread of tastes, a stretch between two others holds no fewer than the emptier of them.
    """
    ordered, size = np.sort(place), np.arange(1, len(place))
    lower, upper = np.cumsum(ordered)[:-1] / size, np.cumsum(ordered[::-1])[-2::-1] / size[::-1]
    best = np.argmax(size * size[::-1] * (upper - lower) ** 2)
    middle, width = (lower[best] + upper[best]) / 2, (upper[best] - lower[best]) / 2
    below, between, above = (np.sum(np.abs(place - middle - step * width) < width / 2) for step in (-1, 0, 1))
    side = place > middle
    p_value = bdtr(between, between + min(below, above), 0.5)
    return side if side.mean() <= 0.5 else ~side, min(1.0, _CHOICE_OF_SPLIT * float(p_value))
