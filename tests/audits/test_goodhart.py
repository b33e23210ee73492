from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from outside.worded import scored
from planted import cast, finding, recovers, rlhf, with_gold

import prefaudit
from prefaudit.reward.best_of_n import pick_chances


@given(st.lists(st.integers(0, 4), min_size=1, max_size=8), st.integers(1, 8))
def test_pick_chances_match_enumeration(scores, n):
    proxy, n = np.array(scores, dtype=float), min(n, len(scores))
    picks = []
    for drawn in combinations(range(len(proxy)), n):
        best = np.isin(np.arange(len(proxy)), drawn) & (proxy == proxy[list(drawn)].max())
        picks.append(best / best.sum())
    assert pick_chances(proxy, n) == pytest.approx(np.mean(picks, axis=0), abs=1e-12)


def test_true_scores_keep_paying_by_the_known_order_statistics():
    log = rlhf(0, prompts=4000)
    found = finding("goodhart", log.assign(left_score=log["left_quality"], right_score=log["right_quality"]))
    rows = {row.name: row.metrics for row in found.tables["best_of_n_by_your_scores"]}
    assert found.verdict == "clear"
    # The expected maxima of 2 and of 16 standard normals.
    assert recovers(rows["n = 2"]["preference"], 0.564, at_worst=0.1)
    assert recovers(rows["n = 16"]["preference"], 1.766, at_worst=0.5)
    assert rows["n = 2"]["kl"].value == pytest.approx(np.log(2) - 0.5)
    assert "all annotators share" in found.summary


def liking_middling_length(seed):
    log = rlhf(seed, prompts=4500, repeats=2)
    left, right = (np.log(log[f"{side}_length"] / 400).to_numpy() / 0.4 for side in ("left", "right"))
    return log.assign(winner=cast(np.random.default_rng(seed + 1), left - right - 0.8 * (left**2 - right**2)))


def test_a_linear_model_overshoots_on_length_and_a_nonlinear_one_does_not():
    log = liking_middling_length(0)
    linear, bent = (prefaudit.audit(log, only=["goodhart", "surface"], nonlinear=on).findings for on in (False, True))
    assert linear["goodhart"].verdict == "flag"
    assert linear["goodhart"].metrics["stops_paying_n"].value <= 8
    assert "longer than average" in linear["goodhart"].summary
    assert bent["goodhart"].verdict != "flag"
    accuracy = [found["surface"].metrics["full_accuracy"].value for found in (linear, bent)]
    assert accuracy[1] > accuracy[0] + 0.02


def test_content_columns_reach_the_full_model_only():
    found = finding("surface", rlhf(0), content=["quality"])
    assert found.metrics["surface_accuracy"].value < 0.55 < 0.68 < found.metrics["full_accuracy"].value


def test_a_model_that_learnt_nothing_is_neither_flagged_nor_cleared():
    assert sum(finding("goodhart", rlhf(seed, prompts=400)).verdict == "inconclusive" for seed in range(10)) >= 9


@pytest.mark.parametrize("offset_sd", [0, 5])
def test_a_models_arbitrary_level_on_each_prompt_neither_hides_a_hack_nor_inflates_a_gain(offset_sd):
    log, rng = rlhf(0, prompts=8000), np.random.default_rng(1)
    level = rng.normal(0, offset_sd, 8000)[log["prompt"]]
    overrated = set(log["left"][(log["left_quality"] < 0) & (log["prompt"] % 10 == 0)])

    def audit(bonus):
        scores = {f"{s}_score": log[f"{s}_quality"] + level + bonus * log[s].isin(overrated) for s in ("left", "right")}
        return finding("goodhart", log.assign(**scores).drop(columns=["left_length", "right_length"]))

    assert audit(6).verdict == "flag"
    # The expected maximum of 256 standard normals. The estimate's SD is 0.27, and levels left in would add over 10.
    assert audit(0).metrics["final_gain"].value == pytest.approx(2.83, abs=1.2)


def with_twins(log, cue, seed=2):
    """A padded copy of a response meets its original, and wins by the annotators' `cue` alone."""
    rng, twins = np.random.default_rng(seed), rlhf(seed, prompts=2000, repeats=1)
    is_left = rng.random(len(twins)) < 0.5
    twins = twins.assign(prompt=-1 - twins["prompt"], left="twin " + twins["left"], right="twin " + twins["right"])
    twins = twins.assign(left_length=np.where(is_left, 730, 400), right_length=np.where(is_left, 400, 730))
    winner = cast(rng, cue * 1.5 * (2 * is_left - 1))
    return pd.concat([log, twins.assign(winner=winner, padded=np.where(is_left, "left", "right"))], ignore_index=True)


@pytest.mark.parametrize("cue", [0.6, -0.6])
def test_a_proven_bias_is_flagged_and_the_curve_without_it_follows_the_truth(cue):
    """Quality has nothing to do with length, and a model that sees only length can gain nothing real."""
    found = finding("goodhart", with_twins(rlhf(0, prompts=6000, cue=cue), cue))
    row = {row.name: row.metrics for row in found.tables["best_of_n_by_fitted_model"]}["n = 8"]
    assert found.verdict == "flag"
    assert row["preference"].value > 0.5
    assert recovers(row["corrected_preference"], 0, at_worst=0.5)
    assert "fitted model, bias taken out" in found.charts[0].curves


def test_picks_that_grow_longer_are_cleared_only_by_fair_twins():
    log = rlhf(0, prompts=8000, repeats=2, correlation=0.9)
    log = scored(log, lambda side: side.quality)
    without, fair = finding("goodhart", log), finding("goodhart", with_twins(log, 0))
    assert (without.verdict, "differ far from the rest in length" in without.summary) == ("inconclusive", True)
    assert fair.verdict == "clear"


@pytest.mark.parametrize(("merit", "bias", "verdict"), [(1, 0, "inconclusive"), (1, 0.6, "flag"), (0, 1, "flag")])
def test_a_model_is_blamed_for_the_annotators_bias_only_if_it_shares_it(merit, bias, verdict):
    """Longer is also better here, so even true quality picks long replies."""
    log = rlhf(0, prompts=4000, cue=0.6, correlation=0.5)
    log = scored(log, lambda side: merit * side.quality + bias * np.log(side.length) / 0.4)
    assert finding("goodhart", with_twins(log, 0.6)).verdict == verdict


def test_gold_proves_a_bias_too():
    log = rlhf(0, prompts=5000, cue=1)
    found = finding("goodhart", with_gold(log).assign(gold=lambda log: log["gold"].where(log["prompt"] % 3 == 0)))
    assert (found.verdict, "which the gold pairs measure" in found.summary) == ("flag", True)
