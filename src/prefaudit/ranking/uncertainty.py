"""Standard errors for a Bradley-Terry fit that allow for votes sharing an annotator or a prompt.

They come from the cluster jackknife of MacKinnon, Nielsen and Webb (2023), "Fast and reliable jackknife and bootstrap
methods for cluster-robust inference". Two groupings are combined as in Cameron, Gelbach and Miller (2011), "Robust
inference with multiway clustering".
"""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.ranking.barely_measured import barely_measured
from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.deletions import deletion_shifts
from prefaudit.ranking.gaps import GapErrors
from prefaudit.ranking.laplacian import MOST_DENSE_ITEMS
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import Spread, jackknife
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.clusters import Clusters

_MOST_BLOCKS = 1000
_MOST_BLOCKS_WITH_MANY_ITEMS = 100


@dataclass(frozen=True)
class Uncertainty:
    """Of each parameter; then, if any item is barely measured, of the scores of the `rest` about their own mean."""

    independent_se: Floats
    clustered: Spread
    barely_measured: Ints
    rest: Ints
    gaps: GapErrors | None


def block_limit(items: int) -> int:
    """Each deletion costs a linear solve, so clusters beyond this number are deleted several at a time."""
    return _MOST_BLOCKS if items <= MOST_DENSE_ITEMS else _MOST_BLOCKS_WITH_MANY_ITEMS


def uncertainty(
    fit: Fit,
    votes: Comparisons,
    clusters: Clusters,
    aggregated: Comparisons | None = None,
    main: Mask | None = None,
    scores: Floats | None = None,
) -> Uncertainty:
    """By the jackknife, with one Newton step for each deletion. Give the `aggregated` votes if they are at hand.

    Barely measured items are sought in `main`, which is one component. The gaps are between `scores`, where those
    that are shown are not the fit's own.
    """
    aggregated = aggregated or votes.aggregated()
    _, information = fit.derivatives(aggregated)
    weight, terms = votes.totals, fit.terms(votes)

    weak = rest = np.empty(0, dtype=np.int64)
    if main is not None and (is_weak := barely_measured(information.items.degree, main)).any():
        weak, rest = np.flatnonzero(is_weak), np.flatnonzero(main & ~is_weak)

    solved: dict[int, Floats] = {}

    def shifts(codes: Ints) -> Floats:
        blocks = _blocks(codes, weight, np.abs(terms.residual), block_limit(votes.items))
        moved = solved[id(codes)] = deletion_shifts(votes, terms, information, blocks)
        return np.hstack([moved, moved[:, rest] - moved[:, rest].mean(axis=1, keepdims=True)]) if len(rest) else moved

    variances = information.variances()
    independent = np.maximum(np.append(variances, information.recentred(variances, rest) if len(rest) else []), 0)
    # One annotator seldom votes twice on one prompt, so those cells vary as independent votes do.
    spread = jackknife(shifts, clusters, weight, len(independent), overlap=independent)
    spread = replace(spread, df=np.minimum(spread.df, block_limit(votes.items) - 1))
    gaps = None
    if main is not None:
        either = replace(spread, se=np.maximum(spread.se, np.sqrt(independent))[: votes.items])
        either = replace(either, df=spread.df[: votes.items])
        met = np.add(
            *(np.bincount(side, aggregated.totals, votes.items) for side in (aggregated.left, aggregated.right))
        )
        shown = fit.scores if scores is None else scores
        gaps = GapErrors.of(shown, main, information, lambda codes: solved[id(codes)], clusters, weight, met, either)
        gaps = replace(gaps, df=np.minimum(gaps.df, block_limit(votes.items) - 1)) if clusters else gaps
    return Uncertainty(np.sqrt(independent), spread, weak, rest, gaps)


def _blocks(codes: Ints, weight: Floats, content: Floats, most: int) -> Ints:
    """Deal clusters, largest first, into at most `most` blocks.

    Clusters of one size are ordered by their sum of `content`, so that renaming them changes no block.
    """
    rank = np.argsort(np.lexsort((np.bincount(codes, content).round(6), -np.bincount(codes, weight))))
    return (rank % most)[codes]


def parameter(fit: Fit, errors: Uncertainty, index: int) -> Estimate:
    return errors.clustered.estimate(index, fit.parameters[index], errors.independent_se[index])
