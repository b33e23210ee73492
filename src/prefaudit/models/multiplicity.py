"""Many tests at once."""

import numpy as np

from prefaudit.votes.arrays import Floats, Mask

FALSE_DISCOVERY_RATE = 0.05


def adjusted(p_values: Floats) -> Floats:
    """Benjamini-Hochberg. A p-value of NaN marks a test that was not made."""
    tested = np.flatnonzero(~np.isnan(p_values))
    largest_first = tested[np.argsort(-p_values[tested])]
    result = np.ones(len(p_values))
    result[largest_first] = np.minimum.accumulate(p_values[largest_first] * len(tested) / np.arange(len(tested), 0, -1))
    return result


def discoveries(p_values: Floats, alpha: float) -> Mask:
    """At a 5% false discovery rate, but only if the evidence that there is any discovery at all passes `alpha`."""
    rates = adjusted(p_values)
    return (rates <= FALSE_DISCOVERY_RATE) & (rates.min(initial=1) <= alpha)
