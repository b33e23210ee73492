import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from prefaudit.stats.grades import Grades


def two_grades(rng, slope, votes=3000):
    annotator, lead = rng.integers(8, size=votes), rng.normal(0.5, 1, votes)
    strong = rng.random(votes) < expit(rng.normal(size=8)[annotator] + slope * lead)
    return 1.0 + 2 * strong, annotator, lead


def test_with_two_grades_the_slope_is_that_of_a_logistic_regression_with_a_term_for_each_annotator():
    rng = np.random.default_rng(0)
    strength, annotator, lead = two_grades(rng, 0.6)
    weight = rng.integers(1, 4, len(lead)).astype(float)
    oracle = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-8, max_iter=1000)
    oracle.fit(np.column_stack([lead, np.eye(8)[annotator]]), strength > 1, weight)
    slope = Grades.of(strength, annotator, weight).slope(lead)
    assert slope.value == pytest.approx(oracle.coef_[0, 0], abs=1e-3)
    assert slope.is_shown


@pytest.mark.parametrize("grade", [1, 2, 3])
def test_whoever_always_gives_one_grade_has_no_say(grade):
    rng = np.random.default_rng(0)
    annotator, lead = rng.integers(4, size=2000), rng.normal(size=2000)
    strength = np.where(annotator == 0, grade, 1.0 + np.digitize(lead + rng.logistic(size=2000), [-1, 1]))
    grades = Grades.of(strength, annotator, np.ones(2000))
    slope, others = grades.slope(lead), annotator > 0
    assert slope.value == pytest.approx(grades.take(others).slope(lead[others]).value, abs=1e-3)
    assert np.abs([slope.residual[~others], slope.variance[~others]]).max() < 1e-9


def test_grades_that_fall_as_the_lead_grows_have_no_slope():
    strength, annotator, lead = two_grades(np.random.default_rng(0), -0.6)
    slope = Grades.of(strength, annotator, np.ones(len(lead))).slope(lead)
    assert (slope.value, slope.is_shown) == (0, False)


def test_the_gradients_are_those_of_the_loss():
    rng = np.random.default_rng(0)
    grades = Grades.of(rng.integers(1, 4, 60).astype(float), np.arange(60) % 2, rng.integers(1, 3, 60).astype(float))
    point = rng.normal(size=60 + grades.habits)
    numeric = approx_fprime(point, lambda at: grades.loss(at[:60], at[60:])[0], 1e-6)
    assert np.append(*grades.loss(point[:60], point[60:])[1:]) == pytest.approx(numeric, abs=1e-4)


def test_only_the_order_of_strengths_counts_and_one_strength_is_no_scale():
    strength, nobody = np.random.default_rng(0).exponential(size=500), np.zeros(500, dtype=np.int64)
    as_given, stretched = (Grades.of(values, nobody, np.ones(500)) for values in (strength, np.exp(5 * strength)))
    assert (as_given.level == stretched.level).all()
    assert np.bincount(as_given.level) == pytest.approx([100] * 5, abs=1)
    assert Grades.of(np.array([1, 1, np.nan, 3]), nobody[:4], np.array([1.0, 1, 1, 0])) is None
