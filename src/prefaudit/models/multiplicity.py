"""Many tests at once."""

import numpy as np
from scipy.stats import false_discovery_control

from prefaudit.votes.arrays import Floats, Mask

FALSE_DISCOVERY_RATE = 0.05


def discoveries(p_values: Floats, alpha: float) -> Mask:
    """Benjamini-Hochberg at 5%, but only if the evidence that there is any discovery at all passes `alpha`.

    A p-value of NaN marks a test that was not made.
    """
    tested = ~np.isnan(p_values)
    adjusted = np.ones(len(p_values))
    if tested.any():
        adjusted[tested] = false_discovery_control(p_values[tested])
    return (adjusted <= FALSE_DISCOVERY_RATE) & (adjusted.min(initial=1) <= alpha)
