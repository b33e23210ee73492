"""The delete-one-cluster jackknife, over one grouping or two crossed ones.

It is the CV3 variance of MacKinnon, Nielsen and Webb (2023), and two groupings are combined as in Cameron, Gelbach and
Miller (2011), "Robust inference with multiway clustering".
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prefaudit.stats.estimate import Estimate, floor_share
from prefaudit.votes.arrays import Floats, Ints, joint_codes, sum_by
from prefaudit.votes.clusters import Clusters

Shifts = Callable[[Ints], Floats]
"""Given each row's cluster, how far each statistic (columns) moves when each cluster (rows) is deleted."""
_LEAST_OF_ONE_WAY = 0.6
"""The two-way variance is a difference, which noise can push too low."""


@dataclass(frozen=True)
class Spread:
    se: Floats
    df: Floats
    least_df: float
    floor: float = 1.0

    def estimate(self, index: int, value: float, independent_se: float) -> Estimate:
        se, df = float(self.se[index]), float(self.df[index])
        return Estimate(float(value), float(independent_se), se, df, self.least_df, self.floor)


def jackknife(
    shifts: Shifts, clusters: Clusters, weight: Floats, statistics: int, overlap: Floats | None = None
) -> Spread:
    """Variance `(G-1)/G * sum(shift^2)`; for two groupings `V_a + V_b - V_ab`, with Satterthwaite's degrees of freedom.

    `overlap` stands in for `V_ab` where that is costly.
    """

    def variance(codes: Ints) -> Floats:
        moved = shifts(codes)
        return (len(moved) - 1) / len(moved) * np.square(moved).sum(axis=0)

    return spread_of(variance, clusters, weight, statistics, overlap)


def spread_of(
    variance: Callable[[Ints], Floats], clusters: Clusters, weight: Floats, statistics: int, overlap: Floats | None
) -> Spread:
    """The same, given a way to each grouping's variances, for statistics too many to list their shifts."""
    ways = list(clusters.ways.values())
    if not ways:
        return Spread(np.zeros(statistics), np.full(statistics, np.inf), math.inf)
    if min(codes.max(initial=0) for codes in ways) == 0:
        return Spread(np.full(statistics, np.inf), np.ones(statistics), 1.0)

    parts = np.array([variance(codes) for codes in ways])
    dfs = np.array([degrees_of_freedom(codes, weight) for codes in ways])
    total = parts.sum(axis=0)
    if len(ways) == 2:
        shared = variance(joint_codes(*ways)) if overlap is None else overlap
        total = np.maximum(total - shared, _LEAST_OF_ONE_WAY * parts.max(axis=0))
    df = np.clip(total**2 / np.maximum((1 / dfs) @ parts**2, 1e-300), dfs.min(), dfs.max())
    return Spread(np.sqrt(total), df, float(dfs.min()), float(floor_share(weight.sum())))


def degrees_of_freedom(codes: Ints, weight: Floats) -> float:
    """G - 1 for clusters of equal size; fewer when a few of them hold most votes (Kish's effective number)."""
    sizes = np.bincount(codes, weight)
    return max(1.0, float(sizes.sum() ** 2 / np.square(sizes).sum()) - 1)


def mean_shifts(values: Floats, weight: Floats, codes: Ints) -> Floats:
    """The exact shifts of the weighted means of the columns of `values`."""
    residuals = (values - np.average(values, axis=0, weights=weight)) * weight[:, None]
    return -sum_by(codes, residuals) / (weight.sum() - np.bincount(codes, weight))[:, None]


def clustered_mean(values: Floats, weight: Floats, clusters: Clusters, independent_se: float) -> Estimate:
    spread = jackknife(lambda codes: mean_shifts(values[:, None], weight, codes), clusters, weight, 1)
    return spread.estimate(0, np.average(values, weights=weight), independent_se)


def clustered_share(credit: Floats, weight: Floats, clusters: Clusters) -> Estimate:
    """The mean of wins (1), losses (0) and ties (a half)."""
    # The variance of fair coins, plus two more, keeps a short run of wins from looking certain.
    independent_se = math.sqrt(weight @ np.square(credit - 0.5) + 0.5) / weight.sum()
    return clustered_mean(credit, weight, clusters, independent_se)


def clustered_rate(values: Floats, weight: Floats, clusters: Clusters) -> Estimate:
    """The mean of values between -1 and 1 that need not be near a half."""
    deviations = values - np.average(values, weights=weight)
    return clustered_mean(values, weight, clusters, math.sqrt(weight @ deviations**2 + 1) / weight.sum())
