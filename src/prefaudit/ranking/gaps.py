"""The gaps between a leaderboard's scores. Scores move together, so their own intervals do not give a gap's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from prefaudit.ranking.information import Information
from prefaudit.stats.jackknife import Shifts, Spread, jackknife
from prefaudit.votes.arrays import Floats, Ints
from prefaudit.votes.clusters import Clusters

_MOST_PLACES = 100


@dataclass(frozen=True)
class Gaps:
    """From each of the first places to every place below it."""

    upper: Ints
    """The higher place, from 0."""
    items: Ints
    """The codes of the higher items and of the lower, as two rows."""
    size: Floats
    se: Floats
    df: Floats
    design_effect: float
    """A typical gap's variance, as a multiple of that for independent votes."""

    @classmethod
    def of(
        cls,
        scores: Floats,
        items: Ints,
        information: Information,
        shifts: Shifts,
        clusters: Clusters,
        weight: Floats,
        of_scores: Spread,
    ) -> Self:
        order = items[np.argsort(-scores[items].round(9), kind="stable")]
        top, rest = order[:_MOST_PLACES], order[_MOST_PLACES:]
        upper, lower = np.triu_indices(len(top), 1)
        units = np.zeros((len(information.cross) + len(information.others), len(top)))
        units[top, np.arange(len(top))] = 1
        covariance = information.solve(units)[top]
        independent = np.maximum(covariance[upper, upper] + covariance[lower, lower] - 2 * covariance[upper, lower], 0)

        def gap_shifts(codes: Ints) -> Floats:
            moved = shifts(codes)
            return moved[:, top[upper]] - moved[:, top[lower]]

        spread = jackknife(gap_shifts, clusters, weight, len(upper), overlap=independent)
        se = np.maximum(spread.se, spread.floor * np.sqrt(independent))
        # Further down, the sum of the two scores' errors is the most that their gap's can be.
        above, below = np.repeat(np.arange(len(top)), len(rest)), np.tile(rest, len(top))
        ends = np.array([top[np.append(upper, above)], np.append(top[lower], below)])
        return cls(
            np.append(upper, above),
            ends,
            np.subtract(*scores[ends]),
            np.append(se, of_scores.se[top[above]] + of_scores.se[below]),
            np.append(spread.df, of_scores.df[below]),
            float(np.median(se**2 / np.maximum(independent, 1e-300))),
        )

    def also_covering(self, scores: Floats, widening: Floats) -> Self:
        """The less favourable of these gaps and those of another fit, whose errors are `widening` times as large."""
        size = np.minimum(self.size, np.subtract(*scores[self.items]))
        return replace(self, size=size, se=self.se * widening[self.items].max(axis=0).clip(1))
