"""Each quick routine against the plain or library version of the same thing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import rlhf
from scipy import sparse, stats

from prefaudit.audits.pairs.cycles.transitivity import Majorities
from prefaudit.ranking import bradley_terry
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.deletions import deletion_shifts
from prefaudit.ranking.laplacian import Laplacian
from prefaudit.stats.records import Records
from prefaudit.votes.arrays import distinct, first_rows, joint_codes
from prefaudit.votes.log import VoteLog


@given(
    st.integers(0, 10**6), st.integers(0, 60), st.lists(st.sampled_from([2, 50, 2**30, 2**60]), min_size=1, max_size=4)
)
def test_joint_codes_number_the_sorted_combinations(seed, rows, spans):
    rng = np.random.default_rng(seed)
    keys = [rng.choice(rng.integers(-span // 2, span // 2, 6), rows) for span in spans]
    assert list(joint_codes(*keys)) == list(np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel())


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 700, 6000]), st.sampled_from([0, 4095, 4096, 8999]))
def test_codes_that_first_appear_late_in_a_long_column_are_found(seed, size, late):
    rng = np.random.default_rng(seed)
    keys = 2 * rng.integers(size, size=9000)
    keys[late] = 2 * rng.integers(size) + 1
    for each in (keys, keys // 2):
        values, firsts, codes = np.unique(each, return_index=True, return_inverse=True)
        assert np.array_equal(joint_codes(each), codes)
        assert np.array_equal(first_rows(codes), firsts)
        assert distinct(each) == distinct(codes) == len(values)


def test_a_selection_has_the_codes_of_a_log_of_its_own():
    table = rlhf(0, prompts=50).assign(left_text=lambda t: t["left"].str[:1], right_text=lambda t: t["right"].str[-1:])
    part = VoteLog(table).select(np.arange(150) % 4 > 0).select(np.arange(100, 10, -1))
    alone = VoteLog(part.table)
    for name in ("items", "item_names", "annotator", "prompt", "responses", "response_pair", "identical", "numbering"):
        assert np.array_equal(getattr(part, name), getattr(alone, name)), name


def test_exact_tests_agree_with_scipy():
    hits = np.arange(41.0)
    p_values = Records(hits, np.full(41, 40.0)).below(0.7)
    assert p_values == pytest.approx(stats.binom.cdf(hits, 40, 0.7))


def pairings(rng, core, tail, votes):
    """A well-mixed core with a chain hanging from it."""
    first, links = rng.integers(core, size=votes), np.repeat(np.arange(core - 1, core + tail - 1), 60)
    return np.array([np.append(first, links), np.append((first + rng.integers(1, core, votes)) % core, links + 1)])


@pytest.mark.parametrize(("core", "tail"), [(8, 0), (310, 0), (10, 300)], ids=["dense", "mixed", "chain"])
def test_deletions_agree_with_solving_for_each_cluster(core, tail):
    rng = np.random.default_rng(0)
    items = pairings(rng, core, tail, 30 * core)
    size, rows = core + tail, items.shape[1]
    credit, covariates = rng.choice([0, 0.5, 1], rows), rng.normal(size=(rows, 2))
    votes = Comparisons.of(credit, np.ones(rows), items=items, covariates=covariates)
    fit, cluster = bradley_terry.fit(votes), rng.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05])
    found = deletion_shifts(votes, fit.terms(votes), fit.derivatives(votes)[1], cluster)
    for deleted in range(4):
        gradient, rest = fit.derivatives(votes.take(cluster != deleted))
        laplacian = sparse.csr_array(rest.items.matrix).toarray() + 1 / size
        expected = np.linalg.solve(np.block([[laplacian, rest.cross], [rest.cross.T, rest.others]]), gradient)
        assert found[deleted] == pytest.approx(expected, abs=1e-4 * np.abs(expected).max())


def test_a_chain_on_a_mixed_core_is_solved_without_filling_in():
    rng = np.random.default_rng(0)
    left, right = pairings(rng, 1000, 300, 10_000)
    laplacian = Laplacian.of(left, right, rng.random(len(left)) + 0.1, np.zeros(1300, dtype=np.int64))
    expected = laplacian.centre(rng.normal(size=(1300, 2)))
    assert laplacian.solve(laplacian.matrix @ expected) == pytest.approx(expected, abs=1e-3)
    assert laplacian._factor.nnz < 10 * 1300


@pytest.mark.parametrize("items", [20, 320], ids=["dense", "sparse"])
def test_cycles_of_three_are_the_closed_walks_of_three(items):
    rng = np.random.default_rng(0)
    first, second = np.nonzero(np.triu(rng.random((items, items)) < 0.3, k=1))
    share, unused = rng.choice([0.2, 0.5, 0.8], len(first)), np.ones(len(first))
    pairs = Majorities(first, second, unused, share, unused, unused, items)
    assert pairs.triangles(share) == np.trace(np.linalg.matrix_power(pairs.arrows(share).toarray(), 3)) / 3
