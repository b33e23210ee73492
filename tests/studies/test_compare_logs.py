import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from campaigns import scenario

import prefaudit
from prefaudit import InputError

HABITS = {
    "position_bias_sd": 0.7,
    "length_cue_sd": 0.5,
    "taste_sd": 0.7,
    "tie_rate": 0.3,
    "workload_sd": 1.5,
    "rest": 5,
}


def arm(name, seed, group=None, **protocol):
    source = scenario(HABITS | {"name": name, "size": 12} | (group or {}), **{"gold": 0.15, "gold_gap": 2} | protocol)
    return prefaudit.simulate(source, seed).votes


def two_teams(seed, second=None):
    """Two teams share the pairs and the gold, and each is an arm."""
    teams = [HABITS | {"name": "a", "size": 12}, HABITS | {"name": "b", "size": 12} | (second or {})]
    source = scenario(teams, budget=1500, gold=0.2, gold_gap=2, gold_pairs=20, twins=0.1, repeats=0.1, votes_per_pair=4)
    votes = prefaudit.simulate(source, seed).votes
    return votes.drop(columns=["left_text", "right_text"]).rename(columns={"group": "guideline"})


def differing(report):
    return [name for name, metric in report.result.differences[0].metrics.items() if metric.excludes(0)]


@pytest.mark.slow
def test_teams_with_habits_but_one_guideline_seldom_differ():
    # At a 5% rate, 20 logs give five or more about once in 400 tries.
    assert sum(bool(differing(prefaudit.compare(two_teams(seed)))) for seed in range(20)) <= 4


def test_planted_differences_are_found():
    report = prefaudit.compare(two_teams(0, {"sharpness": -2, "seconds": 74, "tie_rate": 0.8}))
    assert report.winner == "a"
    assert {"gold_accuracy", "seconds", "tie_share"} <= set(differing(report))


def test_the_standard_error_is_that_of_a_clustered_regression():
    rng = np.random.default_rng(0)
    person, in_b = np.repeat(np.arange(60), 40), np.tile([0, 1], 1200)
    left_wins = rng.random(2400) < rng.uniform(0.1, 0.9, (60, 2))[person, in_b]
    votes = pd.DataFrame(
        {"left": "x", "right": "y", "winner": np.where(left_wins, "left", "right"), "annotator": person}
    )
    votes = votes.assign(prompt=np.arange(2400), guideline=np.where(in_b, "b", "a"))
    fit = sm.OLS(left_wins * 1.0, sm.add_constant(1 - in_b)).fit(cov_type="cluster", cov_kwds={"groups": person})
    found = prefaudit.compare(votes).result.differences[0].metrics["left_share"]
    assert (found.value, found.se) == (pytest.approx(fit.params[1]), pytest.approx(fit.bse[1], rel=0.03))


def test_easier_gold_does_not_win():
    report = prefaudit.compare(arm("a", 1, gold_gap=6), arm("b", 2, gold_gap=0.5))
    assert (report.winner, report.result.by) == (None, None)


def test_agreement_alone_names_no_winner():
    report = prefaudit.compare(arm("a", 1, gold=0), arm("b", 1, {"length_cue": 10}, gold=0))
    assert "agreement" in differing(report)
    assert (report.winner, "same gold pairs" in report.result.advice) == (None, True)


def test_two_files_are_two_arms_and_one_file_needs_the_column(cli, tmp_path):
    for name, votes in two_teams(0).groupby("guideline"):
        votes.drop(columns="guideline").to_csv(tmp_path / f"{name}.csv", index=False)
    assert cli("compare", "a.csv", "b.csv")[0] == 0
    result = json.loads((tmp_path / "prefaudit-out/compare.json").read_text(), parse_constant=pytest.fail)
    together = prefaudit.compare(two_teams(0)).to_dict()
    assert result["arms"]["a"]["agreement"] == pytest.approx(together["arms"]["a"]["agreement"])
    with pytest.raises(InputError, match="--map guideline=COLUMN"):
        prefaudit.compare(tmp_path / "a.csv")


def test_votes_without_a_guideline_are_counted():
    votes = two_teams(0)
    votes.loc[:9, "guideline"] = None
    votes.loc[10:12, "guideline"] = "test"
    assert prefaudit.compare(votes).result.notes[1].endswith("has them: 13 votes.")


def on_gold(name, easy_share, right=(0.98, 0.55), ties=0.0):
    rng = np.random.default_rng(len(name))
    easy = rng.random(1500) < easy_share
    winner = np.where(rng.random(1500) < np.where(easy, *right), "left", "right")
    votes = {
        "prompt": rng.integers(30, size=1500) + 30 * easy,
        "annotator": rng.integers(20, size=1500),
        "guideline": name,
    }
    return pd.DataFrame(
        votes | {"left": "x", "right": "y", "gold": "left", "winner": np.where(rng.random(1500) < ties, "tie", winner)}
    )


def test_an_easier_mix_of_the_same_gold_does_not_win():
    report = prefaudit.compare(on_gold("easier", 0.85), on_gold("hard", 0.15))
    assert report.winner is None
    assert abs(report.result.differences[0].metrics["gold_accuracy"].value) < 0.07


def test_no_winner_hangs_on_how_ties_are_scored():
    report = prefaudit.compare(on_gold("forced", 1, (0.86, 0)), on_gold("ties", 1, (0.99, 0), ties=0.5))
    assert report.headline == "No winner: which arm is ahead on gold depends on how ties are counted."
    assert "same rule on ties" in report.result.advice


def test_guidelines_with_their_own_pairs_are_not_told_as_deliveries():
    own = on_gold("bb", 0.5).assign(prompt=lambda votes: votes["prompt"] + 50)
    report = prefaudit.compare(pd.concat([on_gold("a", 0.5), own], ignore_index=True))
    assert (report.result.deliveries.overlap.pairs, "removed" in report.result.summary) == (10, False)


def test_no_winner_comes_with_the_possible_gap_and_what_would_settle_it(cli, tmp_path):
    pd.concat([on_gold("a", 1, (0.8, 0)).head(150), on_gold("bb", 1, (0.8, 0)).head(150)]).to_csv(tmp_path / "v.csv")
    said = " ".join(cli("compare", "v.csv")[1].split())
    result = json.loads((tmp_path / "prefaudit-out/compare.json").read_text())
    gap = result["differences"][0]["metrics"]["gold_accuracy"]
    assert f"{100 * gap['high']:.1f}" in result["advice"].partition("anything from")[2]
    assert f"{-100 * gap['low']:.1f}" in result["advice"].partition("anything from")[2]
    assert "a gap of 10 points four times in five takes a new pilot" in said
    assert result["advice"] in (tmp_path / "prefaudit-out/compare.html").read_text()


@pytest.mark.parametrize(("right", "copies", "advice"), [(0.99, 1, "harder gold"), (0.8, 10, "That is small")])
def test_more_votes_are_not_asked_for_where_they_would_not_help(right, copies, advice):
    votes = on_gold("a", 1, (right, 0)).drop(columns="annotator").assign(count=copies)
    assert advice in prefaudit.compare(votes, votes.assign(guideline="b")).result.advice
