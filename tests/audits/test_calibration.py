import numpy as np
import pytest
from planted import arena, finding, rlhf
from scipy.special import expit
from sklearn.metrics import brier_score_loss


def scored(log, factor=1.0):
    log = log.drop(columns=["left_length", "right_length"])
    return log.assign(left_score=factor * log["left_quality"], right_score=factor * log["right_quality"])


@pytest.mark.parametrize(("factor", "fault"), [(2.0, "overconfident"), (0.5, "underconfident")])
def test_rescaled_scores_are_flagged_with_the_repair(factor, fault):
    found = finding("calibration", scored(rlhf(0), factor))
    assert found.verdict == "flag"
    assert f"Your reward model is {fault}" in found.summary
    assert found.metrics["slope"].value == pytest.approx(1 / factor, rel=0.17)
    assert "Multiply the scores" in found.advice


def test_swapped_scores_are_called_so():
    assert "swapped" in finding("calibration", scored(rlhf(0), -1)).advice


def test_true_scores_are_clear_and_the_terms_sum():
    log = scored(rlhf(0, prompts=6000))
    found = finding("calibration", log)
    value = {name: metric.value for name, metric in found.metrics.items()}
    assert found.verdict == "clear"
    expected = brier_score_loss(log["winner"] == "left", expit(log["left_score"] - log["right_score"]))
    assert value["brier"] == pytest.approx(expected)
    assert value["corp_miscalibration"] - value["corp_discrimination"] + value["corp_uncertainty"] == pytest.approx(
        expected
    )
    gains = value["murphy_resolution"] + value["murphy_within_bin_covariance"]
    losses = value["murphy_reliability"] + value["murphy_uncertainty"] + value["murphy_within_bin_variance"]
    assert losses - gains == pytest.approx(expected)


@pytest.mark.slow
def test_the_noise_floor_is_what_a_perfect_model_shows():
    found = [finding("calibration", scored(rlhf(seed, prompts=200, repeats=1))) for seed in range(40)]
    ece, floor = (np.mean([each.metrics[name].value for each in found]) for name in ("ece", "ece_noise_floor"))
    assert floor == pytest.approx(ece, rel=0.3)
    assert sum(each.verdict != "inconclusive" for each in found) <= 2


def test_copies_of_a_vote_are_not_more_evidence():
    logs = (scored(rlhf(seed, prompts=300, repeats=1)) for seed in range(20))
    assert sum(finding("calibration", log.loc[log.index.repeat(10)]).verdict == "flag" for log in logs) <= 2


def test_errors_that_cancel_on_average_are_flagged():
    log = scored(rlhf(0, prompts=4000))
    gap = log["left_score"] - log["right_score"]
    found = finding("calibration", log.assign(left_score=np.sign(gap) * (1 + 0.01 * gap.abs()), right_score=0.0))
    assert abs(found.metrics["overconfidence"].value) < 0.03
    assert found.verdict == "flag"


def test_equal_scores_are_never_right():
    found = finding("calibration", scored(rlhf(0), 0).assign(winner="left"))
    assert (found.metrics["accuracy"].value, found.verdict) == (0.5, "not_measurable")


def test_the_fitted_model_is_judged_on_votes_it_did_not_see():
    log, _ = arena(0, items=150, n=600)
    log["winner"] = np.random.default_rng(0).choice(["left", "right"], 600)
    found = finding("calibration", log)
    assert found.metrics["accuracy"].value < 0.6
    assert found.verdict != "flag"


def test_nothing_to_predict_from_is_not_measurable():
    assert finding("calibration", rlhf(0).drop(columns=["left_length", "right_length"])).verdict == "not_measurable"


def test_scores_that_predict_nothing_are_never_clear():
    log = rlhf(0, prompts=20_000, repeats=1)
    log["left_score"], log["right_score"] = np.random.default_rng(1).normal(0, 0.01, (2, 20_000))
    found = finding("calibration", log)
    assert found.metrics["ece"].high < 0.03
    assert found.verdict == "inconclusive"
    assert "Do not rely on it" in found.advice
