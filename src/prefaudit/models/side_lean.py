"""A lean to one side, kept out of the scores of items that were mostly shown on one side."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from prefaudit.models import bradley_terry
from prefaudit.models.bradley_terry import Fit
from prefaudit.models.comparisons import Comparisons
from prefaudit.votes.arrays import Floats, Mask

_SHOWN = 0.01
"""The p-value for both the uneven placement and the lean."""
_LARGEST_HARMLESS_SHIFT = 0.5
"""In standard errors. A bias of this size leaves a 95% interval covering 92%."""


def is_placed_unevenly(votes: Comparisons) -> bool:
    on_left, on_right = (np.bincount(side, votes.totals, votes.items) for side in (votes.left, votes.right))
    seen = on_left + on_right > 0
    return bool(chdtrc(seen.sum(), ((on_left - on_right)[seen] ** 2 / (on_left + on_right)[seen]).sum()) < _SHOWN)


def with_side(votes: Comparisons, shown: Mask | bool = True) -> Comparisons:
    side: Floats = np.broadcast_to(np.asarray(shown, dtype=float), len(votes.left))
    return replace(votes, covariates=np.column_stack([votes.covariates, side]))


def fit_if_needed(plain: Fit, votes: Comparisons) -> Fit | None:
    """The fit with a term for the side, which is the last of the covariates, if leaving that out biases a score."""
    fit = bradley_terry.fit(votes, component=plain.component)
    if not fit.converged:
        return None
    se = np.sqrt(np.maximum(fit.derivatives(votes)[1].variances(), 1e-300))
    place = votes.items + votes.covariates.shape[1] - 1
    leans = chdtrc(1, (fit.parameters[place] / se[place]) ** 2) < _SHOWN
    return (
        fit
        if leans and (np.abs(fit.scores - plain.scores) > _LARGEST_HARMLESS_SHIFT * se[: votes.items]).any()
        else None
    )
