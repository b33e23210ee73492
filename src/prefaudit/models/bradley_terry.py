"""Bradley-Terry with covariates and Davidson's ties, fitted by Newton's method.

With `gap = score[left] - score[right] + covariates @ coefficients`,

    P(left) : P(right) : P(tie)  =  exp(gap / 2) : exp(-gap / 2) : nu

so the log-odds of left against right is the gap, and `nu = 0` where there are no ties.
"""

from dataclasses import dataclass

import numpy as np

from prefaudit.models.comparisons import Comparisons
from prefaudit.models.laplacian import Laplacian
from prefaudit.votes.arrays import Floats, Ints, sum_by
from prefaudit.votes.log import linked_groups

_MOST_STEPS = 60
_TOLERANCE = 1e-8
_LARGEST_GAP_STEP = 4.0
_DIVERGED = 15.0
"""A coefficient or log nu this large is on its way to infinity, where rounding would pass for convergence."""


@dataclass(frozen=True)
class Information:
    """The information matrix in blocks: items, the few other parameters, and the terms between them."""

    items: Laplacian
    cross: Floats
    others: Floats

    def without(self, part: "Information") -> "Information":
        # A trace of the part stays, so that items which only it connects keep a solution.
        share = 1 - 1e-6
        laplacian = Laplacian(self.items.matrix - share * part.items.matrix, self.items.component)
        return Information(laplacian, self.cross - share * part.cross, self.others - share * part.others)

    def solve(self, gradient: Floats) -> Floats:
        size = len(self.cross)
        solved = self.items.solve(np.column_stack([gradient[:size], self.cross]))
        schur = self.others - self.cross.T @ solved[:, 1:]
        others = np.linalg.solve(schur, gradient[size:] - self.cross.T @ solved[:, 0])
        return np.concatenate([solved[:, 0] - solved[:, 1:] @ others, others])

    def variances(self) -> Floats:
        """Of each parameter, were votes independent."""
        coupling = self.items.solve(self.cross)
        covariance = np.linalg.inv(self.others - self.cross.T @ coupling)
        scores = self.items.inverse_diagonal() + ((coupling @ covariance) * coupling).sum(axis=1)
        return np.concatenate([scores, np.diag(covariance)])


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
        return self.scores[votes.left] - self.scores[votes.right] + votes.covariates @ self.coefficients

    def probabilities(self, gaps: Floats) -> Floats:
        """Rows: left wins, right wins, tie."""
        half = np.abs(gaps) / 2
        odds = np.array([np.exp(gaps / 2 - half), np.exp(-gaps / 2 - half), self.nu * np.exp(-half)])
        return odds / odds.sum(axis=0)

    def objective(self, votes: Comparisons) -> float:
        """The log-likelihood, less the ridge penalty."""
        log_probabilities = np.log(np.maximum(self.probabilities(self.gaps(votes)), 1e-300))
        return float(np.sum(votes.counts.T * log_probabilities) - self.ridge * np.square(self.coefficients).sum() / 2)

    def derivatives(self, votes: Comparisons) -> tuple[Floats, Information]:
        """The gradient of the objective and its information matrix."""
        p_left, p_right, p_tie = self.probabilities(self.gaps(votes))
        wins, losses, ties = votes.counts.T
        total, lean, decided = wins + losses + ties, p_left - p_right, p_left + p_right
        # Written without `1 - p`, which rounds to zero and would pass a diverging fit as converged.
        residual = (wins * (2 * p_right + p_tie) - losses * (2 * p_left + p_tie) - ties * lean) / 2
        curvature = total * (p_left * p_right + p_tie * decided / 4)

        coupling = votes.covariates * curvature[:, None]
        gradient = votes.covariates.T @ residual - self.ridge * self.coefficients
        others = votes.covariates.T @ coupling + self.ridge * np.eye(len(gradient))
        if self.has_ties:
            tie_coupling = -total * lean * p_tie / 2
            edge = votes.covariates.T @ tie_coupling
            others = np.block([[others, edge[:, None]], [edge, np.sum(total * p_tie * decided)]])
            coupling = np.column_stack([coupling, tie_coupling])
            gradient = np.append(gradient, np.sum(ties * decided - (wins + losses) * p_tie))

        per_vote = np.column_stack([residual, coupling])
        per_item = sum_by(votes.left, per_vote, votes.items) - sum_by(votes.right, per_vote, votes.items)
        laplacian = Laplacian.of(votes.left, votes.right, curvature, self.component)
        return np.concatenate([per_item[:, 0], gradient]), Information(laplacian, per_item[:, 1:], others)

    def at(self, parameters: Floats, *, converged: bool = False) -> "Fit":
        return Fit(parameters, self.component, self.has_ties, self.ridge, converged)


def fit(votes: Comparisons, *, ridge: float = 0.0) -> Fit:
    """Maximum likelihood, with an optional `ridge` on the coefficients alone.

    The result is not `converged` when no finite maximum exists, as when an item never loses.
    """
    votes = votes.aggregated()
    votes = votes.take(votes.counts.sum(axis=1) > 0)
    has_ties = bool(votes.counts[:, 2].any())
    start = np.zeros(votes.items + votes.covariates.shape[1] + has_ties)
    current = Fit(start, linked_groups(votes.left, votes.right, votes.items), has_ties, ridge)
    for _ in range(_MOST_STEPS):
        gradient, information = current.derivatives(votes)
        try:
            step = information.solve(gradient)
        except (np.linalg.LinAlgError, RuntimeError):  # singular, in the dense and the sparse solver
            break
        if not np.isfinite(step).all():
            break
        if np.abs(step).max() < _TOLERANCE:
            return current.at(current.parameters + step, converged=True)
        current = _climb(current, step, votes)
        if not ridge and np.abs(current.parameters[votes.items :]).max(initial=0) > _DIVERGED:
            break
    return current


def _climb(current: Fit, step: Floats, votes: Comparisons) -> Fit:
    """Follow the Newton step as far as it improves the objective."""
    reach = max(np.abs(current.at(step).gaps(votes)).max(initial=0), abs(step[-1]) * current.has_ties)
    step = step / max(1.0, reach / _LARGEST_GAP_STEP)
    floor = current.objective(votes)
    floor -= 1e-10 * abs(floor)
    while (candidate := current.at(current.parameters + step)).objective(votes) < floor:
        step = step / 2
    return candidate
