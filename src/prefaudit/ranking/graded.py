"""Scores that draw on grades, such as "much better", where that predicts better who wins held-out votes.

From the fit to wins and ties, the scores take one Newton step on the likelihood with the grades in it. What that gains
on each held-out annotator or prompt is worked out to first order, so there are no folds for row order or names to sway.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.side_lean import LARGEST_HARMLESS_SHIFT
from prefaudit.stats.grades import Grades, Slope
from prefaudit.text import counted, listed
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct
from prefaudit.votes.clusters import Clusters
from prefaudit.votes.log import VoteLog
from prefaudit.votes.strength import strength_of

MOST_ITEMS = 2000
"""The step inverts two dense matrices."""
_SIGNIFICANCE = 0.05
"""Of each search for a misfit, over everything that it looks at."""
_NO_GAIN = 1e-6
_CENTRINGS = 30


@dataclass(frozen=True)
class Grading:
    note: str
    shift: Floats | None = None
    """What the grades add to each score; None where they are not used."""
    gain: float | None = None
    """In held-out log-likelihood, where it came to that."""


def log_grading(log: VoteLog, rows: Mask, fit: Fit, votes: Comparisons, clusters: Clusters) -> Grading | None:
    """None if the log has no grades. `votes` has all its rows, and `clusters` only the `rows` that were fitted."""
    if grades := Grades.of_log(log, votes.totals * rows):
        return grading(fit, votes.take(rows), grades.take(rows), clusters)
    if np.isnan(strength_of(log)[log.decisive]).all() and distinct(log.codes("strength")[log.decisive]) > 1:
        return _unused("the values of strength are not numbers")
    return None


def _unused(reason: str, gain: float | None = None) -> Grading:
    return Grading(f"The scores do not use the grades, since {reason}.", gain=gain)


def grading(fit: Fit, votes: Comparisons, grades: Grades, clusters: Clusters) -> Grading:
    """`fit` is to the wins and ties of `votes`, whose rows are those of `grades` and `clusters`."""
    if votes.items > MOST_ITEMS:
        return _unused(f"there are over {MOST_ITEMS:,} items")
    # A tie keeps the left side as its winner, which does no harm: its grade has no weight.
    sign = np.where(votes.counts[:, 1] > votes.counts[:, 0], -1.0, 1.0)
    to_lead, lead = _incidence(votes, sign), sign * fit.gaps(votes)
    slope = grades.slope(lead)
    apart = _grades_items_apart(grades, slope, to_lead)
    if apart.any():
        grades = replace(grades, weight=grades.weight * ~apart[grades.annotator])
        if not grades.weight.any():
            return _unused("they and the wins disagree about some item")
        slope = grades.slope(lead)
    if not slope.is_shown:
        return _unused("stronger grades are not shown to go with larger leads")

    terms, evidence = fit.terms(votes), _Evidence(grades, slope, to_lead)
    information = (to_lead.T @ _times(terms.curvature, to_lead)).toarray()
    # Scores have no level. This fixes it in each component, and adds 1 / size² to each covariance there.
    level = fit.component[:, None] == fit.component
    plain, graded = (np.linalg.inv(information + level + more) for more in (0, evidence.information()))
    shift = graded @ evidence.gradient()

    def held_out_gain(members: Any) -> float:
        wins = members @ _times(sign * terms.residual, to_lead)
        optimism = ((plain - graded) * (wins.T @ wins).toarray()).sum()
        optimism -= (graded * evidence.products(wins, members)).sum()
        return float(optimism - shift @ information @ shift / 2)

    # A row of n votes is n clusters, each with an nth of its gradient.
    ways = [_ones_by(codes) for codes in clusters.ways.values()] or [sparse.diags_array(votes.totals**-0.5).tocsr()]
    gain, held_out = min(map(held_out_gain, ways)), listed([f"{name}s" for name in clusters.ways] or ["votes"])
    if gain < _NO_GAIN:
        return _unused(f"they do not help to predict who wins, on held-out {held_out}", gain)
    if _stand_out(shift, np.diag(plain - graded)).any():
        return _unused("they and the wins disagree about some item", gain)
    note = f"The scores use the grades, which help to predict who wins, on held-out {held_out}."
    if apart.any():
        note += f" For {counted(apart.sum(), 'annotator')} who graded some item unlike the rest, only the wins count."
    shift = _limited(shift, np.diag(plain), fit.component)
    return Grading(f"{note} The intervals are as wide as without the grades.", shift, gain)


def _limited(shift: Floats, variances: Floats, component: Ints) -> Floats:
    """Grades that inflate one item a little can pass every test, so none may move a score far."""
    sizes = np.bincount(component)[component]
    limit = LARGEST_HARMLESS_SHIFT * np.sqrt(np.maximum(variances - 1 / sizes**2, 0))
    for _ in range(_CENTRINGS):
        shift = np.clip(shift, -limit, limit)
        shift -= np.bincount(component, shift)[component] / sizes
    return shift


class _Evidence:
    """What the grades say about the scores, once each grader's habit and the slope have taken their part."""

    def __init__(self, grades: Grades, slope: Slope, to_lead: Any) -> None:
        self._to_lead = to_lead
        self._residual = slope.value * grades.weight * slope.residual
        self._curvature = slope.value**2 * grades.weight * slope.variance
        # These columns are orthogonal under the curvature, so each is regressed out by itself.
        self._nuisance = sparse.hstack([_ones_by(grades.grader).T, sparse.csr_array(slope.lead[:, None])], format="csr")
        self._shared = self._nuisance.T @ _times(self._curvature, to_lead)
        self._taken = _times(1 / (self._curvature @ self._nuisance.power(2) + 1e-9), self._shared)

    def information(self) -> Floats:
        whole = self._to_lead.T @ _times(self._curvature, self._to_lead)
        return np.asarray((whole - self._shared.T @ self._taken).toarray())

    def gradient(self) -> Floats:
        return np.asarray(self._residual @ self._to_lead - (self._residual @ self._nuisance) @ self._taken)

    def products(self, others: Any, members: Any) -> Floats:
        """The sum over clusters of the outer product of a row of `others` with that cluster's gradient."""
        weighted = members @ sparse.diags_array(self._residual)
        whole, nuisance = (others.T @ (weighted @ part) for part in (self._to_lead, self._nuisance))
        return np.asarray((whole - nuisance @ self._taken).toarray())


def _grades_items_apart(grades: Grades, slope: Slope, to_lead: Any) -> Mask:
    """For each annotator, whether their grades lift or sink some item far more than its score explains."""
    members = _ones_by(grades.annotator)
    lift = (members @ _times(grades.weight * slope.residual, to_lead)).tocoo()
    variance = members @ _times(grades.weight * slope.variance, abs(to_lead))
    # The added 1 keeps a single rare grade from standing out.
    odd = _stand_out(lift.data, variance[lift.row, lift.col] + 1) if lift.nnz else np.zeros(0, dtype=bool)
    return np.bincount(lift.row[odd], minlength=members.shape[0]) > 0


def _stand_out(values: Floats, variances: Floats) -> Mask:
    return np.abs(values) > -ndtri(_SIGNIFICANCE / 2 / len(values)) * np.sqrt(np.maximum(variances, 1e-12))


def _incidence(votes: Comparisons, sign: Floats) -> Any:
    """Takes the scores to each winner's lead."""
    ends, rows = np.column_stack([votes.left, votes.right]).ravel(), len(sign)
    return sparse.csr_array((np.outer(sign, [1, -1]).ravel(), ends, 2 * np.arange(rows + 1)), (rows, votes.items))


def _ones_by(codes: Ints) -> Any:
    """A row for each code, with a one for each of its votes."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def _times(factors: Floats, rows: Any) -> Any:
    return sparse.diags_array(factors) @ rows
