"""Testing a growing sample again and again, with one chance of error for all the tests together.

The boundary is from Robbins (1970), "Statistical methods related to the law of the iterated logarithm". The chance that
a mean ever lies `sqrt(a^2 + log(n / m))` standard errors from the truth, at any size n from m onwards, is at most
`2 * (1 - Phi(a) + a * phi(a))`. That is the upper tail of a chi-square with three degrees of freedom at `a^2`.
"""

import math

from scipy.special import chdtrc, chdtri


def level_at(alpha: float, growth: float) -> float:
    """The two-sided level for one look, at a sample `growth` times the first, so that all looks share `alpha`."""
    return float(chdtrc(1, chdtri(3, alpha) + math.log(max(1.0, growth))))
