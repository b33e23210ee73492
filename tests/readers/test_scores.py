"""A reward model's scores beside chosen and rejected, and the ratings that look like them."""

import numpy as np
import pandas as pd
import pytest
from planted import finding, votes

from prefaudit import read_votes

MODEL = np.random.default_rng(0).normal([1, 0], size=(150, 2))
MADE_THE_LABEL = -np.sort(-MODEL)


def pairs(name, numbers):
    texts = {field: [f"{field} {row}" for row in range(len(numbers))] for field in ("chosen", "rejected")}
    return pd.DataFrame(texts | {name.format(field): numbers[:, side] for side, field in enumerate(texts)})


@pytest.mark.parametrize("name", ["{}_score", "{}_reward", "reward_{}", "rewards/{}"])
def test_a_models_scores_are_read_with_chosen_on_the_left(name):
    assert read_votes(pairs(name, MODEL))[["left_score", "right_score"]].to_numpy() == pytest.approx(MODEL)
    assert "left_score" not in read_votes(pairs(name, MODEL), columns={"left_score": "", "right_score": ""})


@pytest.mark.parametrize(
    ("name", "numbers"), [("score_{}", MODEL.round()), ("{}_reward", MADE_THE_LABEL), ("{}_rating", MODEL)]
)
def test_what_may_be_ratings_is_offered_and_not_read(name, numbers):
    log = read_votes(pairs(name, numbers))
    assert "left_score" not in log
    options = f"--map left_score={name.format('chosen')} --map right_score={name.format('rejected')}"
    assert options in finding("calibration", log.head(5)).advice


def test_scores_of_sides_a_and_b_are_offered():
    log = votes(("x", "y", "a", 1, 2), columns=("model_a", "model_b", "winner", "score_a", "score_b"))
    assert "--map left_score=score_a --map right_score=score_b" in finding("calibration", log).advice
