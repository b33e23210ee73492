"""Many tests at once."""

import numpy as np

from prefaudit.votes.arrays import Floats, Mask

FALSE_DISCOVERY_RATE = 0.05


def discoveries(p_values: Floats, alpha: float) -> Mask:
    """Benjamini-Hochberg at 5%, but only if the evidence that there is any discovery at all passes `alpha`.

    A p-value of NaN marks a test that was not made.
    """
    tested = np.flatnonzero(~np.isnan(p_values))
    largest_first = tested[np.argsort(-p_values[tested])]
    adjusted = np.ones(len(p_values))
    ranks = np.arange(len(tested), 0, -1)
    adjusted[largest_first] = np.minimum.accumulate(p_values[largest_first] * len(tested) / ranks)
    return (adjusted <= FALSE_DISCOVERY_RATE) & (adjusted.min(initial=1) <= alpha)
