"""A lean to one side, kept out of the scores of items that were mostly shown on one side."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from prefaudit.ranking import bradley_terry
from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.stats.estimate import ENOUGH_VOTES
from prefaudit.votes.arrays import Floats, Mask

_SIGNIFICANCE = 0.01
"""The level of both chi-squared tests: that items were placed unevenly, and that voters lean to one side."""
LARGEST_HARMLESS_SHIFT = 0.5
"""In standard errors. A bias of this size leaves a 95% interval covering 92%."""


def is_placed_unevenly(votes: Comparisons) -> bool:
    on_left, on_right = (np.bincount(side, votes.totals, votes.items) for side in (votes.left, votes.right))
    seen = on_left + on_right > 0
    if on_left.sum() < ENOUGH_VOTES:
        return False
    return bool(
        chdtrc(seen.sum(), ((on_left - on_right)[seen] ** 2 / (on_left + on_right)[seen]).sum()) < _SIGNIFICANCE
    )


def with_side(votes: Comparisons, shown: Mask) -> Comparisons:
    return replace(votes, covariates=np.column_stack([votes.covariates, shown.astype(float)]))


@dataclass(frozen=True)
class SideTerm:
    fit: Fit
    """With the side as the last covariate."""
    is_significant: bool
    widening: Floats
    """How many times wider the term makes each score's interval."""


def side_term(plain: Fit, plain_votes: Comparisons, votes: Comparisons) -> SideTerm | None:
    """None if the term cannot be fitted, or would move no score noticeably."""
    fit = bradley_terry.fit(votes, component=plain.component)
    if not fit.converged:
        return None
    se, plain_se = _standard_errors(fit, votes), _standard_errors(plain, plain_votes)[: votes.items]
    if (np.abs(fit.scores - plain.scores) <= LARGEST_HARMLESS_SHIFT * plain_se).all():
        return None
    place = votes.items + votes.covariates.shape[1] - 1
    is_significant = bool(chdtrc(1, (fit.parameters[place] / se[place]) ** 2) < _SIGNIFICANCE)
    return SideTerm(fit, is_significant, se[: votes.items] / plain_se)


def _standard_errors(fit: Fit, votes: Comparisons) -> Floats:
    return np.sqrt(np.maximum(fit.derivatives(votes)[1].variances(), 1e-300))


def never_change_sides(votes: Comparisons) -> bool:
    return not np.isin(votes.left, votes.right).any()
