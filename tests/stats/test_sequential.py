import numpy as np
import pytest
from scipy.stats import norm

from prefaudit.stats.sequential import level_at


@pytest.mark.parametrize("alpha", [0.05, 0.003, 1e-6])
def test_the_boundary_is_robbins_own(alpha):
    a = norm.isf(level_at(alpha, 1) / 2)
    assert 2 * (norm.sf(a) + a * norm.pdf(a)) == pytest.approx(alpha)
    assert norm.isf(level_at(alpha, 20) / 2) ** 2 == pytest.approx(a**2 + np.log(20))


def test_a_random_walk_seldom_crosses_it_however_often_it_is_watched():
    sizes = np.arange(1, 501)
    walks = np.random.default_rng(0).normal(size=(2000, len(sizes))).cumsum(axis=1)
    p_values = 2 * norm.sf(np.abs(walks) / np.sqrt(sizes))
    assert (p_values < 0.05).any(axis=1).mean() > 0.4
    assert 0.005 < (p_values < [level_at(0.05, size) for size in sizes]).any(axis=1).mean() < 0.05
