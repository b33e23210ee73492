import choix
import evalica
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from planted import arena, votes
from scipy.optimize import minimize
from scipy.special import expit
from zermelo import zermelo

import prefaudit
from prefaudit.ranking.bradley_terry import fit
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.votes.log import VoteLog


def comparisons(table, covariates=None):
    log = VoteLog(table)
    return Comparisons.of(log.left_credit, log.weight, items=log.items, covariates=covariates)


def test_three_teams():
    games = [("A", "B", 3, 1), ("A", "C", 2, 2), ("B", "C", 3, 2)]
    rows = [
        (a, b, side, count) for a, b, *counts in games for side, count in zip(("left", "right"), counts, strict=True)
    ]
    scores = prefaudit.rank(votes(*rows))["score"]
    assert expit(scores["A"] - scores["B"]) == pytest.approx(0.625)
    assert scores["B"] == pytest.approx(scores["C"])
    assert scores.sum() == pytest.approx(0, abs=1e-9)


def test_three_to_one_is_ln_three():
    scores = prefaudit.rank(votes(("A", "B", "left", 3), ("A", "B", "right", 1)))["score"]
    assert scores["A"] - scores["B"] == pytest.approx(np.log(3))


@pytest.mark.parametrize(("items", "n"), [(12, 2000), (400, 30_000)], ids=["dense", "sparse"])
def test_scores_agree_with_choix(items, n):
    table, _ = arena(0, items=items, n=n)
    left, right = VoteLog(table).items
    pairs = np.where((table["winner"] == "left").to_numpy()[:, None], np.c_[left, right], np.c_[right, left])
    expected = choix.ilsr_pairwise(items, pairs.tolist(), tol=1e-11)
    assert prefaudit.rank(table, intervals=False)["score"].sort_index().to_numpy() == pytest.approx(expected, abs=1e-6)


def test_half_ties_agree_with_evalica():
    table, _ = arena(1, ties=0.3)
    winners = table["winner"].map({"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw})
    expected = np.log(evalica.bradley_terry(table["left"], table["right"], winners, tolerance=1e-12, limit=5000).scores)
    found = prefaudit.rank(table, ties="half")["score"]
    assert found.to_numpy() == pytest.approx((expected - expected.mean())[found.index].to_numpy(), abs=1e-6)


def test_dropping_ties_is_deleting_their_rows():
    table, _ = arena(2, ties=0.3)
    dropped, deleted = prefaudit.rank(table, ties="drop"), prefaudit.rank(table[table["winner"] != "tie"])
    pd.testing.assert_frame_equal(dropped.drop(columns=["votes", "ties"]), deleted.drop(columns=["votes", "ties"]))


def test_davidson_with_a_covariate_agrees_with_a_general_optimiser():
    table, _ = arena(3, items=5, n=800, ties=0.3, position=0.4)
    (left, right), outcome = VoteLog(table).items, table["winner"].map({"left": 0, "right": 1, "tie": 2}).to_numpy()

    def loss(x):
        a, b = np.exp(x[left] + x[5]), np.exp(x[right])
        odds = np.array([a, b, np.exp(x[6]) * np.sqrt(a * b)])
        return -np.log(odds[outcome, np.arange(800)] / odds.sum(axis=0)).sum() + x[:5].sum() ** 2

    expected = minimize(loss, np.zeros(7), jac="3-point", tol=1e-10).x
    assert fit(comparisons(table, np.ones((800, 1)))).parameters == pytest.approx(expected, abs=1e-5)


def test_covariates_and_their_errors_agree_with_statsmodels():
    table, _ = arena(4, items=6, position=0.3)
    covariates = np.c_[np.ones(len(table)), np.random.default_rng(0).normal(size=len(table))]
    data = comparisons(table, covariates)
    design = np.c_[(np.eye(6)[data.left] - np.eye(6)[data.right])[:, 1:], covariates]
    expected = sm.Logit(data.counts[:, 0], design).fit(disp=0)
    found = fit(data)
    assert found.coefficients == pytest.approx(expected.params[-2:])
    assert np.sqrt(found.derivatives(data)[1].variances()[-2:]) == pytest.approx(expected.bse[-2:])


@given(st.integers(2, 8), st.integers(0, 10**6))
def test_solver_agrees_with_zermelo(items, seed):
    rng = np.random.default_rng(seed)
    ring = np.arange(items)
    left = np.append(ring, rng.integers(items, size=10))
    right = (left + np.append(np.ones(items, dtype=int), rng.integers(1, items, 10))) % items
    counts = rng.integers(0, 30, (len(left), 3)).astype(float)
    counts[:items, 0] += 1
    data = Comparisons(left, right, counts, np.empty((len(left), 0)), items)
    assert fit(data.under("half")).scores == pytest.approx(zermelo(data), abs=1e-7)


def test_a_long_chain_has_its_known_gaps():
    rows = [(f"{i:04}", f"{i + 1:04}", side, count) for i in range(1500) for side, count in (("left", 3), ("right", 2))]
    scores = prefaudit.rank(votes(*rows), intervals=False)["score"].sort_index()
    assert -np.diff(scores) == pytest.approx(np.log(1.5), abs=1e-6)


def test_a_fit_without_a_maximum_says_so():
    assert not fit(comparisons(votes(("A", "B", "left", 5)))).converged


@pytest.mark.parametrize("quirk", ["none", "ties", "unsampled ties", "unsampled item", "reversed sample", "outlier"])
def test_a_start_from_a_sample_leads_to_the_same_maximum(quirk, monkeypatch):
    rng, size = np.random.default_rng(0), 8000
    items, covariates = rng.integers(6, size=(2, size)), rng.normal(size=(size, 2))
    sampled = np.arange(size) % 16 == 0
    if quirk == "unsampled item":
        items[:, sampled] = np.maximum(items[:, sampled], 1)
    if quirk == "outlier":
        covariates[1, 0] = 80
    credit = (rng.random(size) < expit(0.3 * (items[0] - items[1]) + covariates @ [0.5, -0.2])).astype(float)
    if quirk == "reversed sample":
        credit[sampled] = 1 - credit[sampled]
    if quirk.endswith("ties"):
        credit[(rng.random(size) < 0.2) & (~sampled | (quirk == "ties"))] = 0.5
    table = Comparisons.of(credit, np.ones(size), items=items, covariates=covariates)
    from_zero = fit(table)
    monkeypatch.setattr("prefaudit.ranking.bradley_terry._LEAST_SAMPLE", 100)
    from_sample = fit(table)
    assert from_zero.converged
    assert from_sample.converged
    assert from_sample.parameters == pytest.approx(from_zero.parameters, abs=1e-10)


def test_sums_by_pairing_agree_with_pandas():
    rng, size, items = np.random.default_rng(0), 40_000, 150
    table = Comparisons.of(rng.choice([0, 0.5, 1], size), rng.random(size), items=rng.integers(items, size=(2, size)))
    left, right, sums = table.sum_by_pairing(batch.counts.T for batch in table.batches())
    expected = pd.DataFrame(table.counts).groupby([table.left, table.right]).sum()
    pd.testing.assert_frame_equal(pd.DataFrame(sums.T, [left, right]), expected)


@pytest.mark.parametrize("outlier", [1e4, 1e6])
def test_one_huge_covariate_does_not_stop_the_fit(outlier):
    rng = np.random.default_rng(0)
    lead = rng.normal(size=2000)
    left_wins = rng.random(len(lead)) < expit(0.3 + 0.8 * lead)
    table = pd.DataFrame({"left": "A", "right": "B", "winner": np.where(left_wins, "left", "right")})
    lead[np.flatnonzero(left_wins)[0]] = outlier
    found = fit(comparisons(table, lead[:, None]))
    # That vote is certain under any positive coefficient, so it has no say.
    usual = lead < outlier
    oracle = sm.Logit(left_wins[usual], sm.add_constant(lead[usual])).fit(disp=0).params
    assert found.converged
    assert [found.scores[0] - found.scores[1], *found.coefficients] == pytest.approx(oracle, abs=1e-5)
