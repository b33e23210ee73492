"""The gaps between a leaderboard's scores. Scores move together, so their own intervals do not give a gap's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from prefaudit.ranking.information import Information
from prefaudit.stats.estimate import floor_share
from prefaudit.stats.jackknife import Shifts, Spread, spread_of
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.clusters import Clusters

MOST_PLACES = 100
_MOST_ITEMS = 1000


@dataclass(frozen=True)
class GapErrors:
    """The gap between each two of some items has a jackknifed error. For the rest, only the scores have one."""

    scores: Floats
    """A row for each fit that the intervals must cover."""
    of_scores: Spread
    items: Ints
    """Every item with a score, or the first places if there are too many. The matrices below are in this order."""
    se: Floats
    df: Floats
    design_effect: Floats
    """The variance, as a multiple of that for independent votes."""

    @classmethod
    def of(
        cls,
        scores: Floats,
        main: Mask,
        information: Information,
        shifts: Shifts,
        clusters: Clusters,
        weight: Floats,
        votes: Floats,
        of_scores: Spread,
    ) -> Self:
        """`weight` has the votes of each row, and `votes` those of each item."""
        items = np.flatnonzero(votes)
        if len(items) <= _MOST_ITEMS:
            covariance = _inverted(information, items)
        else:
            items = _best_first(scores, main)[:MOST_PLACES]
            covariance = _columns(information, items)[items]
        independent = _of_differences(covariance)

        def variance(codes: Ints) -> Floats:
            moved = shifts(codes)[:, items]
            return (len(moved) - 1) / len(moved) * _of_differences(moved.T @ moved).ravel()

        spread = spread_of(variance, clusters, weight, independent.size, overlap=independent.ravel())
        floor = floor_share(np.minimum.outer(votes[items], votes[items])) if clusters else 1
        se = np.maximum(spread.se.reshape(independent.shape), floor * np.sqrt(independent))
        design_effect = se**2 / np.maximum(independent, 1e-300)
        return cls(scores[None], of_scores, items, se, spread.df.reshape(se.shape), design_effect)

    def also_covering(self, scores: Floats, widening: Floats) -> Self:
        """Allow for another fit as well, whose errors are `widening` times as large."""
        widening = widening.clip(1)
        return replace(
            self,
            scores=np.vstack([self.scores, scores]),
            of_scores=replace(self.of_scores, se=self.of_scores.se * widening),
            se=self.se * np.maximum.outer(widening[self.items], widening[self.items]),
        )

    def leads(self, upper: Ints, lower: Ints) -> Floats:
        """Under the least favourable of the fits."""
        return np.min([scores[upper] - scores[lower] for scores in self.scores], axis=0)


def _best_first(scores: Floats, among: Mask) -> Ints:
    items = np.flatnonzero(among)
    return items[np.argsort(-scores[items].round(9), kind="stable")]


def _of_differences(covariance: Floats) -> Floats:
    variances = np.diag(covariance)
    return np.maximum(np.add.outer(variances, variances) - 2 * covariance, 0)


def _columns(information: Information, parameters: Ints) -> Floats:
    """These columns of the covariance for independent votes."""
    units = np.zeros((len(information.cross) + len(information.others), len(parameters)))
    units[parameters, np.arange(len(parameters))] = 1
    return information.solve(units)


def _inverted(information: Information, items: Ints) -> Floats:
    """The covariance of whole components' scores, up to a constant in each. One inverse beats a solve for each item."""
    size, component = len(information.cross), information.items.component[items]
    laplacian = sparse.csr_array(information.items.matrix)[items][:, items].toarray()
    others = _columns(information, size + np.arange(len(information.others)))
    through_others = others[items] @ np.linalg.solve(others[size:], others[items].T)
    return np.linalg.inv(laplacian + (component[:, None] == component)) + through_others


@dataclass(frozen=True)
class Gaps:
    """From each of the first places to every place below it."""

    upper: Ints
    lower: Ints
    """The two places, from 0."""
    size: Floats
    se: Floats
    df: Floats
    design_effect: float
    """A typical gap's variance, as a multiple of that for independent votes."""

    @classmethod
    def of(cls, errors: GapErrors, main: Mask) -> Self:
        order = _best_first(errors.scores[0], main)
        upper, lower = np.triu_indices(min(len(order), MOST_PLACES), 1, len(order))
        above, below = order[upper], order[lower]
        # The sum of the two scores' errors is the most that their gap's can be.
        se, df = errors.of_scores.se[above] + errors.of_scores.se[below], errors.of_scores.df[below]
        place = np.full(len(main), -1)
        place[errors.items] = np.arange(len(errors.items))
        known = place[below] >= 0
        cells = place[above[known]], place[below[known]]
        se[known], df[known] = errors.se[cells], errors.df[cells]
        return cls(upper, lower, errors.leads(above, below), se, df, float(np.median(errors.design_effect[cells])))
