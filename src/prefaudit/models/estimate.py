"""A number with its sampling uncertainty."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from prefaudit.votes.arrays import Floats


def margin_of_error(clustered_se: ArrayLike, df: float, independent_se: ArrayLike, alpha: float = 0.05) -> Floats:
    """Half an interval. Never narrower than for independent votes: a few clusters can agree by luck."""
    level = 1 - alpha / 2
    return np.maximum(stdtrit(df, level) * np.asarray(clustered_se), ndtri(level) * np.asarray(independent_se))


@dataclass(frozen=True)
class Estimate:
    value: float
    independent_se: float
    clustered_se: float = 0.0
    df: float = math.inf

    @property
    def se(self) -> float:
        return max(self.clustered_se, self.independent_se)

    def margin(self, alpha: float = 0.05) -> float:
        return float(margin_of_error(self.clustered_se, self.df, self.independent_se, alpha))

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided; below alpha exactly when `null` lies outside `value ± margin(alpha)`."""
        distance = abs(self.value - null)
        clustered = stdtr(self.df, -distance / self.clustered_se) if self.clustered_se else 0.0
        independent = ndtr(-distance / self.independent_se) if self.independent_se else float(distance == 0) / 2
        return 2 * float(max(clustered, independent))

    def widened(self, factor: float) -> "Estimate":
        return replace(self, independent_se=self.independent_se * factor, clustered_se=self.clustered_se * factor)

    def scaled(self, factor: float) -> "Estimate":
        return replace(self.widened(abs(factor)), value=self.value * factor)

    def shifted(self, by: float) -> "Estimate":
        return replace(self, value=self.value + by)
