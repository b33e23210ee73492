"""Bradley-Terry with covariates and Davidson's ties, fitted by Newton's method with backtracking.

The log-odds that the left item wins is `gap = score[left] - score[right] + covariates @ coefficients`. The model is
from Bradley and Terry (1952), "Rank analysis of incomplete block designs", and ties follow Davidson (1970).
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.davidson import davidson
from prefaudit.ranking.information import Information
from prefaudit.ranking.laplacian import MOST_DENSE_ITEMS, Laplacian
from prefaudit.votes.arrays import Floats, Ints, distinct
from prefaudit.votes.log import linked_groups

_MAX_ITER = 60
_TOL = 1e-6
"""The fit stops after a step this short. Convergence is quadratic, so the error left is about its square."""
_SAFE_GAP_STEP = 0.5
"""Over so short a step the curvature changes too little for Newton's method to overshoot."""
_LARGEST_GAP_STEP = 4.0
_LARGEST_GAP = 600.0
_DIVERGED = 15.0
"""A coefficient or log nu this large is on its way to infinity, where rounding would pass for convergence."""
_SAMPLE_EVERY, _LEAST_SAMPLE, _SAMPLE_MAX_ITER = 16, 10_000, 8
_LARGEST_STARTING_GAP = 15.0
"""Beyond this a vote has next to no curvature, and the information could pass for singular."""


@dataclass(frozen=True)
class TieTerms:
    """Each row's part in the derivatives of the log-likelihood by log nu."""

    residual: Floats
    curvature: Floats
    coupling: Floats
    """The information that log nu shares with the gap."""


@dataclass(frozen=True)
class Terms:
    """Each row's part in the derivatives of the log-likelihood by its gap."""

    residual: Floats
    curvature: Floats
    ties: TieTerms | None = None

    def couplings(self, votes: Comparisons) -> Floats:
        """A row for each parameter that is not a score: the information that it shares with the gap."""
        couplings = votes.covariates.T * self.curvature
        return np.vstack([couplings, self.ties.coupling]) if self.ties else couplings


@dataclass(frozen=True)
class Fit:
    parameters: Floats
    """Scores, then coefficients, then log nu if there are ties."""
    component: Ints
    """Scores sum to zero in each component, and compare only within one."""
    has_ties: bool
    ridge: float
    converged: bool = False

    @property
    def scores(self) -> Floats:
        return self.parameters[: len(self.component)]

    @property
    def coefficients(self) -> Floats:
        return self.parameters[len(self.component) : len(self.parameters) - self.has_ties]

    @property
    def nu(self) -> float:
        return float(np.exp(self.parameters[-1])) if self.has_ties else 0.0

    def gaps(self, votes: Comparisons) -> Floats:
        gaps = self.scores[votes.left] - self.scores[votes.right]
        return gaps + votes.covariates @ self.coefficients if len(self.coefficients) else gaps

    def probabilities(self, gaps: Floats) -> tuple[Floats, Floats, Floats]:
        """Left wins, right wins, tie."""
        return davidson(np.exp(np.clip(gaps, -_LARGEST_GAP, _LARGEST_GAP) / 2), self.nu)

    def objective(self, votes: Comparisons) -> float:
        """The log-likelihood, less the ridge penalty."""
        likelihood = sum(
            counts @ np.log(np.maximum(chances, 1e-300))
            for batch in votes.batches()
            for counts, chances in zip(batch.counts.T, self.probabilities(self.gaps(batch)), strict=True)
        )
        return float(likelihood - self.ridge * np.square(self.coefficients).sum() / 2)

    def terms(self, votes: Comparisons) -> Terms:
        p_left, p_right, p_tie = self.probabilities(self.gaps(votes))
        wins, losses, ties = votes.counts.T
        # Written without `1 - p`, which rounds to zero and would pass a diverging fit as converged.
        residual, variance, decisive = wins * p_right - losses * p_left, p_left * p_right, wins + losses
        if not self.has_ties:
            return Terms(residual, decisive * variance)
        total, lean, decided = decisive + ties, p_left - p_right, p_left + p_right
        expected_ties = total * p_tie
        tie_curvature = expected_ties * decided
        return Terms(
            residual + ((wins - losses) * p_tie - ties * lean) / 2,
            total * variance + tie_curvature / 4,
            TieTerms(ties * decided - decisive * p_tie, tie_curvature, expected_ties * lean / -2),
        )

    def derivatives(self, votes: Comparisons, has_chains: bool | None = None) -> tuple[Floats, Information]:
        """The gradient of the objective and its information matrix. Give the graph's `has_chains` if it is known."""
        size, covariates = votes.items, len(self.coefficients)
        ridge = np.append(np.full(covariates, float(self.ridge)), np.zeros(int(self.has_ties)))
        gradient, others = -ridge * self.parameters[size:], np.diag(ridge)

        def add_batch(batch: Comparisons) -> list[Floats]:
            """Adds its part for the parameters that are not scores, and returns each row's part for the scores."""
            terms = self.terms(batch)
            couplings = terms.couplings(batch)
            gradient[:covariates] += terms.residual @ batch.covariates
            others[:, :covariates] += couplings @ batch.covariates
            if terms.ties:
                gradient[-1] += terms.ties.residual.sum()
                others[-1, -1] += terms.ties.curvature.sum()
            return [terms.curvature, terms.residual, *couplings]

        left, right = votes.left, votes.right
        parts: Iterable[tuple[Ints, Ints, Floats | list[Floats]]]
        if size <= MOST_DENSE_ITEMS and votes.has_few_pairings:
            # One sum by pairing is quicker than two by item, while the table of pairings fits in the cache.
            left, right, summed = votes.sum_by_pairing(map(add_batch, votes.batches()))
            parts = [(left, right, summed)]
        else:
            parts = ((batch.left, batch.right, add_batch(batch)) for batch in votes.batches())
        per_item, curvatures = np.zeros((1 + len(ridge), size)), []
        for on_left, on_right, (curvature, *rows) in parts:
            for sums, values in zip(per_item, rows, strict=True):
                sums += np.bincount(on_left, values, size) - np.bincount(on_right, values, size)
            curvatures.append(curvature)
        others[:covariates, covariates:] = others[covariates:, :covariates].T
        laplacian = Laplacian.of(left, right, np.concatenate(curvatures), self.component, has_chains)
        return np.concatenate([per_item[0], gradient]), Information(laplacian, per_item[1:].T, others)

    def at(self, parameters: Floats, *, converged: bool = False) -> "Fit":
        return Fit(parameters, self.component, self.has_ties, self.ridge, converged)


def fit(votes: Comparisons, *, ridge: float = 0.0, component: Ints | None = None, max_iter: int = _MAX_ITER) -> Fit:
    """Maximum likelihood, with an optional `ridge` on the coefficients alone. Give `component` if it is known.

    The result is not `converged` when no single finite maximum exists, as when an item never loses.
    """
    votes = votes.aggregated()
    votes = votes.take(votes.totals > 0)
    has_ties = bool(votes.counts[:, 2].any())
    component = linked_groups(votes.left, votes.right, votes.items) if component is None else component
    current = Fit(np.zeros(votes.items + votes.covariates.shape[1] + has_ties), component, has_ties, ridge)
    widest = np.maximum(votes.covariates.max(axis=0, initial=0), -votes.covariates.min(axis=0, initial=0))
    current = _warm_start(current, votes, widest)
    gradient, information = current.derivatives(votes)
    if not ridge and information.is_confounded():
        return current
    # Newton's steps change the weights but not the pairings, so one trial chooses the preconditioner for them all.
    has_chains, longest = information.items.has_chains, _LARGEST_GAP_STEP
    for _ in range(max_iter):
        try:
            step = information.solve(gradient[:, None])[:, 0]
        except (np.linalg.LinAlgError, RuntimeError):  # singular, in the dense and the sparse solver
            break
        if not np.isfinite(step).all():
            break
        length = _step_length(current.at(step), votes, widest)
        if length < _TOL:
            return current.at(current.parameters + step, converged=True)
        step /= max(1.0, length / longest)
        # One outlying covariate may have thousands of log-odds to go, so a limit that holds the fit back gives way.
        longest = 2 * longest if length > longest else longest
        previous, current = current, current.at(current.parameters + step)
        gradient, information = current.derivatives(votes, has_chains)
        # The objective is concave, so if it still rises at the end of the step, the step cannot have overshot.
        if length > _SAFE_GAP_STEP and gradient @ step < 0 and (share := _backtrack(previous, step, votes)) < 1:
            current, longest = current.at(previous.parameters + share * step), _LARGEST_GAP_STEP
            gradient, information = current.derivatives(votes, has_chains)
        if not ridge and np.abs(current.parameters[votes.items :]).max(initial=0) > _DIVERGED:
            break
    return current


def _warm_start(zero: Fit, votes: Comparisons, widest_covariates: Floats) -> Fit:
    """A fit to a sample saves the first steps over a long table. It changes the path, and not the maximum."""
    if len(votes.left) < _SAMPLE_EVERY * max(_LEAST_SAMPLE, votes.items**2):
        return zero
    sample = votes.take(np.arange(0, len(votes.left), _SAMPLE_EVERY))
    if distinct(linked_groups(sample.left, sample.right, votes.items)) != distinct(zero.component):
        return zero
    # No ridge: if the sample has a finite maximum without one, so has the whole.
    rough = fit(sample, component=zero.component, max_iter=_SAMPLE_MAX_ITER)
    if not rough.converged or rough.has_ties != zero.has_ties:
        return zero
    return zero.at(rough.parameters) if _gap_bound(rough, widest_covariates) < _LARGEST_STARTING_GAP else zero


def _gap_bound(model: Fit, widest_covariates: Floats) -> float:
    return float(np.ptp(model.scores) + np.abs(model.coefficients) @ widest_covariates)


def _step_length(step: Fit, votes: Comparisons, widest_covariates: Floats) -> float:
    """The most that a step moves any gap, or log nu. For a short step, a bound that takes no pass over the votes."""
    gaps = _gap_bound(step, widest_covariates)
    if gaps > _SAFE_GAP_STEP:
        gaps = max(np.abs(step.gaps(batch)).max(initial=0) for batch in votes.batches())
    return float(max(gaps, abs(step.parameters[-1]) * step.has_ties))


def _backtrack(start: Fit, step: Floats, votes: Comparisons) -> float:
    """The share of the step to take: it is halved until the objective no longer falls."""
    floor, share = start.objective(votes), 1.0
    floor -= 1e-10 * abs(floor)
    while start.at(start.parameters + share * step).objective(votes) < floor:
        share /= 2
    return share
