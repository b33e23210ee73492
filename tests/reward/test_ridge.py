import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from prefaudit.reward.ridge import Outcomes, RewardModel, difference
from prefaudit.stats.grades import Grades


def untrained(block, weights, rng, **options):
    won = (rng.random(len(block) // 2) < expit(difference(block) @ weights)).astype(float)
    outcomes = Outcomes(won, np.ones(len(won)), np.arange(len(won)))
    return RewardModel(outcomes, np.ones(len(won), dtype=bool), **options)


def test_a_smooth_penalty_follows_the_true_weights_where_a_plain_one_jumps():
    def scales(is_smooth):
        for true_sd in np.geomspace(0.07, 0.2, 6):
            rng = np.random.default_rng(0)
            block, weights = rng.normal(size=(8000, 60)), rng.choice([-true_sd, true_sd], 60)
            yield untrained(block, weights, rng, is_smooth=is_smooth).with_block("words", block).scales["words"]

    plain, smooth = (np.log(list(scales(is_smooth))) for is_smooth in (False, True))
    assert len(set(plain)) <= 3
    assert len(set(smooth)) == 6
    assert smooth[:3].mean() < smooth[3:].mean()
    assert np.abs(smooth - np.log(np.geomspace(0.07, 0.2, 6))).max() < np.log(4)


def test_a_block_that_adds_nothing_is_left_out_and_new_responses_get_their_true_rewards():
    rng = np.random.default_rng(0)
    block, weights = rng.normal(size=(8000, 3)), np.array([1.0, -0.5, 0.0])
    model = untrained(block, weights, rng).with_block("signal", block)
    model = model.with_block("noise", rng.normal(size=(8000, 20)), least_gain=8).with_block("flat", np.ones((8000, 2)))
    assert list(model.scales) == ["signal"]
    assert model.rewards({"signal": sparse.eye_array(3, format="csr")}) == pytest.approx(weights, abs=0.15)


def graded_model(rng, regrade=lambda strength, annotator: strength):
    """With the true weights. Grades cut the same noisy margin whose sign is the vote."""
    block, weights, annotator = rng.normal(size=(4000, 80)), rng.normal(0, 0.15, 80), rng.integers(10, size=2000)
    margin = difference(block) @ weights + rng.logistic(size=2000)
    grades = Grades.of(regrade(1.0 + np.digitize(np.abs(margin), [1.2, 2.8]), annotator), annotator, np.ones(2000))
    outcomes = Outcomes(1.0 * (margin > 0), np.ones(2000), np.arange(2000), grades)
    return RewardModel(outcomes, np.ones(2000, dtype=bool)).with_fixed_block("words", block, 0.15), weights


def error(model, weights):
    return np.square(model.rewards({"words": sparse.eye_array(80, format="csr")}) - weights).sum()


@pytest.mark.parametrize(
    "regrade", [lambda strength, who: strength, lambda strength, who: np.where(who < 2, 3.0, strength)]
)
def test_grades_bring_the_weights_nearer_the_truth_even_if_some_people_always_give_the_top_one(regrade):
    models = [graded_model(np.random.default_rng(seed), regrade) for seed in range(3)]
    assert sum(error(model.with_grades(), truth) for model, truth in models) < 0.95 * sum(error(*it) for it in models)


def test_shuffled_grades_leave_the_model_as_it_was():
    rng = np.random.default_rng(0)
    model, weights = graded_model(rng, lambda strength, _: rng.permutation(strength))
    assert error(model.with_grades(), weights) == pytest.approx(error(model, weights), rel=0.05)
