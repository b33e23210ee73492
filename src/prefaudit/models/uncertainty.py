"""Standard errors for a Bradley-Terry fit that respect who voted."""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.models.bradley_terry import Fit
from prefaudit.models.comparisons import Comparisons
from prefaudit.models.deletions import deletion_shifts
from prefaudit.models.estimate import Estimate
from prefaudit.models.jackknife import Spread, jackknife
from prefaudit.models.laplacian import MOST_DENSE_ITEMS
from prefaudit.votes.arrays import Floats, Ints
from prefaudit.votes.clusters import Clusters

_MOST_BLOCKS = 1000
_MOST_BLOCKS_WITH_MANY_ITEMS = 100


@dataclass(frozen=True)
class Uncertainty:
    independent_se: Floats
    clustered: Spread


def block_limit(items: int) -> int:
    """Each deletion costs a linear solve, so clusters beyond this number are deleted several at a time."""
    return _MOST_BLOCKS if items <= MOST_DENSE_ITEMS else _MOST_BLOCKS_WITH_MANY_ITEMS


def uncertainty(fit: Fit, votes: Comparisons, clusters: Clusters, aggregated: Comparisons | None = None) -> Uncertainty:
    """By the jackknife, with one Newton step for each deletion. Give the `aggregated` votes if they are at hand."""
    _, information = fit.derivatives(aggregated or votes.aggregated())
    weight, terms = votes.totals, fit.terms(votes)

    def shifts(codes: Ints) -> Floats:
        return deletion_shifts(votes, terms, information, _blocks(codes, weight, block_limit(votes.items)))

    independent = np.maximum(information.variances(), 0)
    # One annotator seldom votes twice on one prompt, so those cells vary as independent votes do.
    spread = jackknife(shifts, clusters, weight, len(fit.parameters), overlap=independent)
    spread = replace(spread, df=np.minimum(spread.df, block_limit(votes.items) - 1))
    return Uncertainty(np.sqrt(independent), spread)


def _blocks(codes: Ints, weight: Floats, most: int) -> Ints:
    """Deal clusters, largest first, into at most `most` blocks."""
    rank = np.argsort(np.argsort(-np.bincount(codes, weight), kind="stable"))
    return (rank % most)[codes]


def parameter(fit: Fit, errors: Uncertainty, index: int) -> Estimate:
    return errors.clustered.estimate(index, fit.parameters[index], errors.independent_se[index])
