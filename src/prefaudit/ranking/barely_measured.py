"""Items with far less evidence than the rest. Scores sum to zero, so their uncertainty enters every interval."""

import numpy as np

from prefaudit.stats.estimate import Z_95
from prefaudit.votes.arrays import Floats, Mask

TOO_VAGUE = 1.0
"""A margin, in log-odds, at which a score says next to nothing."""
_PRECISE = 0.2
_ROUGH = 0.5
_TIMES_WIDER = 4
_WIDENING = 1.25


def barely_measured(information: Floats, among: Mask) -> Mask:
    """From each item's own information: those that are too vague to use, or that blur the centre for the rest."""
    margin = _margin(information)
    # The lower quartile stands for a well-measured item, since the median may itself be a barely measured one.
    usual = np.quantile(margin[among], 0.25, method="higher")
    weak = among & (margin > max(_TIMES_WIDER * usual, _PRECISE))
    # What these items add to the margin of the mean, about which every score is stated.
    of_centre = np.linalg.norm(margin[weak]) / among.sum()
    return weak if np.hypot(usual, of_centre) > _WIDENING * usual else weak & (margin > TOO_VAGUE)


def provisional(information: Floats, scores: Floats, among: Mask) -> Mask:
    """Barely measured items whose place would be mostly luck. One that is clear of all the rest keeps its lead."""
    weak, margin = barely_measured(information, among), _margin(information)
    return weak & (margin > _ROUGH) & (scores - margin <= scores[among & ~weak].max())


def _margin(information: Floats) -> Floats:
    return Z_95 / np.sqrt(np.maximum(information, 1e-300))
