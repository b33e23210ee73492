"""Ridge logistic regression on differences between two responses, by scikit-learn."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from prefaudit.votes.arrays import Floats


def fit_logistic(design: Any, left_credit: Floats, weight: Floats, prior_sd: float = 1.0) -> Floats:
    """Coefficients from decisive votes, with no intercept."""
    if len(weight) < 2:
        return np.zeros(design.shape[1])
    # Turning a row round leaves the loss as it is. Turning every other one makes sure of two classes,
    # which a chosen/rejected file lacks.
    target = np.resize([1.0, -1.0], len(weight))
    turned = sparse.diags_array((2 * left_credit - 1) * target) @ design
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = LogisticRegression(C=prior_sd**2, fit_intercept=False, max_iter=2000, tol=1e-5)
        return model.fit(turned, target, sample_weight=weight).coef_[0]
