"""Ridge logistic regression on differences between two responses, which is Bradley-Terry on their features."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from prefaudit.stats.grades import Grades
from prefaudit.votes.arrays import Floats

_TOL, _MAX_ITER = 1e-5, 2000
_MANY_COLUMNS, _MANY_ENTRIES = 10_000, 500_000
"""Beside so many words, strong surface features cost L-BFGS hundreds of steps. Newton's method takes about seven."""


def fit_logistic(design: Any, left_credit: Floats, weight: Floats, prior_sd: float = 1.0) -> Floats:
    """Coefficients from decisive votes. There is no intercept, which would stand for the side and not the response."""
    if len(weight) < 2:
        return np.zeros(design.shape[1])
    if not np.ptp(left_credit):
        # In a chosen/rejected file one side always wins. A classifier needs both, and a vote is the same turned round.
        is_turned = np.arange(len(weight)) == 0
        design, left_credit = sparse.diags_array(1 - 2.0 * is_turned) @ design, np.abs(left_credit - is_turned)
    is_large = sparse.issparse(design) and design.shape[1] > _MANY_COLUMNS and design.nnz > _MANY_ENTRIES
    solver = "newton-cg" if is_large else "lbfgs"
    model = LogisticRegression(C=prior_sd**2, fit_intercept=False, solver=solver, tol=_TOL, max_iter=_MAX_ITER)
    with config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings():
        # A fit that stops short is still judged on held-out votes, and the user could do nothing about it.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "(?i).*line search")
        return model.fit(design, left_credit > 0.5, weight).coef_[0]


def fit_graded(design: Any, left_credit: Floats, weight: Floats, grades: Grades, slope: float) -> Floats:
    """The same with a prior standard deviation of 1, where each grade is further evidence of the winner's lead."""
    size, sign = design.shape[1], 2 * left_credit - 1
    if len(weight) < 2:
        return np.zeros(size)

    def objective(parameters: Floats) -> tuple[float, Floats]:
        coefficients, habits = parameters[:size], parameters[size:]
        lead = sign * (design @ coefficients)
        loss, by_tilt, by_habit = grades.loss(slope * lead, habits)
        loss += weight @ np.logaddexp(0, -lead) + coefficients @ coefficients / 2
        by_lead = slope * by_tilt - weight * expit(-lead)
        return loss, np.append((sign * by_lead) @ design + coefficients, by_habit)

    options = {"gtol": _TOL * weight.sum(), "maxiter": _MAX_ITER}
    return minimize(objective, np.zeros(size + grades.habits), jac=True, method="L-BFGS-B", options=options).x[:size]
