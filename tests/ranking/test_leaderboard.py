import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import arena, votes
from scipy.special import expit

import prefaudit


def test_an_item_that_won_its_only_vote_changes_nothing_else():
    table, _ = arena(0, ties=0.2)
    before = prefaudit.rank(table)
    after = prefaudit.rank(pd.concat([table, votes(("new", "m00003", "left")).assign(annotator=0)]))
    same = ["score", "se", "low", "high", "component", "status"]
    pd.testing.assert_frame_equal(after.drop(index="new")[same], before[same])
    new = after.loc["new"]
    assert new["status"] == "unbounded_above"
    assert np.isnan(new["score"])
    assert np.isnan(new["high"])
    assert expit(new["low"] - before.loc["m00003", "score"]) == pytest.approx(0.025)


def test_an_item_that_never_wins_has_an_upper_limit():
    ranking = prefaudit.rank(votes(("A", "B", "left", 2), ("A", "B", "right", 2), ("A", "C", "left", 10)))
    assert ranking.loc["C", "status"] == "unbounded_below"
    assert expit(-ranking.loc["C", "high"]) ** 10 == pytest.approx(0.025)


def test_a_chain_of_wins_has_no_finite_estimate():
    ranking = prefaudit.rank(votes(("A", "B", "left"), ("B", "C", "left")))
    assert ranking["score"].isna().all()
    assert ranking["status"].to_dict() == {"A": "unbounded_above", "B": "undetermined", "C": "unbounded_below"}
    assert "No finite estimate exists" in ranking.attrs["notes"][0]


def test_groups_never_compared_are_scored_apart():
    first, second = arena(0, items=5)[0], arena(1, items=3)[0].replace("^m", "x", regex=True)
    ranking = prefaudit.rank(pd.concat([second, first]))
    assert ranking.loc[ranking["component"] == 1, "score"].to_dict() == pytest.approx(
        prefaudit.rank(first)["score"].to_dict()
    )
    assert ranking.loc[ranking["component"] == 2, "score"].sum() == pytest.approx(0, abs=1e-9)
    assert "no order across them" in ranking.attrs["notes"][0]


def test_only_ties_says_so():
    ranking = prefaudit.rank(votes(("A", "B", "tie"), ("B", "C", "both_bad")))
    assert set(ranking["status"]) == {"only_ties"}
    assert "only ties" in ranking.attrs["notes"][0]


def test_ties_count_as_halves_where_davidson_has_no_fit():
    ranking = prefaudit.rank(votes(("A", "B", "left", 3), ("A", "B", "tie", 2)))
    assert ranking.loc["A", "score"] - ranking.loc["B", "score"] == pytest.approx(np.log(4))
    assert any("half a win" in note for note in ranking.attrs["notes"])


def test_an_item_against_itself_has_no_effect():
    table, _ = arena(0, ties=0.2)
    selves = votes(*[("m00001", "m00001", winner) for winner in ["left", "tie"] * 50]).assign(annotator=1)
    pd.testing.assert_frame_equal(prefaudit.rank(pd.concat([table, selves])), prefaudit.rank(table))


def test_controls_are_left_out_and_counted():
    table, _ = arena(0)
    ranking = prefaudit.rank(pd.concat([table, votes(("g1", "g2", "left")).assign(gold="left", annotator=1)]))
    assert "g1" not in ranking.index
    assert "1 control vote" in ranking.attrs["notes"][0]


@pytest.mark.parametrize(("items", "n", "tolerance"), [(8, 500, 1e-8), (350, 20_000, 1e-6), (1100, 60_000, 0.02)])
def test_independent_errors_are_the_laplacian_pseudo_inverse(items, n, tolerance):
    table = arena(0, items=items, n=n)[0].drop(columns="annotator")
    ranking = prefaudit.rank(table).sort_index()
    left, right = ranking.index.get_indexer(table["left"]), ranking.index.get_indexer(table["right"])
    p = expit(ranking["score"].to_numpy()[left] - ranking["score"].to_numpy()[right])
    weights = np.zeros((items, items))
    np.add.at(weights, (left, right), p * (1 - p))
    weights += weights.T
    expected = np.sqrt(np.diag(np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True, rtol=1e-10)))
    assert ranking["se"].to_numpy() == pytest.approx(expected, rel=tolerance)
    assert "optimistic" in ranking.attrs["notes"][-1]


def test_errors_agree_with_refitting_without_each_annotator():
    table, _ = arena(0, n=6000, annotators=15, taste_sd=0.8, ties=0.2)
    ranking = prefaudit.rank(table)
    refits = pd.DataFrame([prefaudit.rank(table[table["annotator"] != g], intervals=False)["score"] for g in range(15)])
    expected = np.sqrt(14 / 15 * ((refits - ranking["score"]) ** 2).sum())
    assert ranking["se"].to_dict() == pytest.approx(expected.to_dict(), rel=0.03)


@pytest.mark.parametrize("annotators", [6, 30])
@pytest.mark.slow
def test_intervals_cover_when_annotators_have_tastes(annotators):
    covered = []
    for seed in range(60):
        table, truth = arena(seed, annotators=annotators, taste_sd=0.4)
        ranking = prefaudit.rank(table)
        covered += list(truth[ranking.index].between(ranking["low"], ranking["high"]))
    assert 0.9 < np.mean(covered) < 0.99


tiny_logs = st.lists(
    st.tuples(st.sampled_from("ABCDE"), st.sampled_from("ABCDE"), st.sampled_from(["left", "right", "tie"])),
    min_size=1,
    max_size=14,
)


@given(tiny_logs, st.sampled_from(["davidson", "half", "drop"]))
def test_any_tiny_log_ranks_the_same_reversed_and_mirrored(rows, ties):
    mirror = {"left": "right", "right": "left", "tie": "tie"}
    ranking = prefaudit.rank(votes(*rows), ties)
    mirrored = prefaudit.rank(votes(*[(b, a, mirror[winner]) for a, b, winner in reversed(rows)]), ties)
    pd.testing.assert_frame_equal(ranking.sort_index(), mirrored.sort_index(), atol=1e-8)
    scored = ranking[ranking["status"] == "ok"]
    assert np.isfinite(scored[["score", "se", "low", "high"]]).all(axis=None)
    assert scored.groupby("component")["score"].sum().to_numpy() == pytest.approx(0, abs=1e-8)


def test_the_precision_of_the_rest_is_what_it_was_without_the_newcomer():
    log = arena(0, n=6000)[0].drop(columns="annotator")
    before = prefaudit.rank(log)
    after = prefaudit.rank(pd.concat([log, log.head(3).assign(left="new", winner=["left", "left", "right"])]))
    assert after["score"].sum() == pytest.approx(0, abs=1e-9)
    assert after.attrs["notes"][0].startswith("Barely measured: new (3 votes). Among the other 12 items")
    assert f"known to ±{(before['high'] - before['score']).median():.2f}." in after.attrs["notes"][0]


@pytest.mark.parametrize("features", [[], ["--feature", "length"]])
def test_responses_that_meet_once_get_one_line(cli, write, features):
    rows = "".join(f"good answer {row},bad {row}\n" for row in range(30))
    status, out, err = cli("rank", write("chosen,rejected\n" + rows), *features)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "no common scale" in err


def test_a_vote_against_itself_is_no_win_where_the_fit_has_covariates():
    log = pd.concat([arena(0, items=4, n=300)[0], votes(("new", "m00001", "right"), ("new", "new", "left"))])
    log["left_length"], log["right_length"] = np.random.default_rng(1).integers(50, 900, (2, len(log)))
    assert prefaudit.rank(log, intervals=False, features=["length"]).loc["new", "status"] == "unbounded_below"
