"""A model is tested on votes that share no prompt with those it learnt from."""

import numpy as np
import pandas as pd
import pytest
from planted import arena, rlhf, votes
from sklearn.linear_model import LogisticRegression

from prefaudit.audits import Context
from prefaudit.reward.folds import BUCKETS, split
from prefaudit.reward.options import RewardOptions
from prefaudit.reward.ridge import Outcomes
from prefaudit.votes.log import VoteLog


@pytest.mark.parametrize(
    ("table", "unit", "column"),
    [
        (rlhf(0, prompts=100), "prompt", "prompt"),
        (rlhf(0, prompts=100).rename(columns={"prompt": "unread"}), "set of responses", "unread"),
        (arena(0, n=500)[0], "annotator", "annotator"),
    ],
    ids=["prompts", "responses", "annotators"],
)
def test_what_will_be_new_in_use_is_never_in_two_folds(table, unit, column):
    folds = split(VoteLog(table))
    assert (folds.unit, len(set(folds.bucket))) == (unit, BUCKETS)
    assert folds.log.table.assign(bucket=folds.bucket).groupby(column)["bucket"].nunique().max() == 1


def test_counted_rows_are_shared_between_folds():
    folds = split(VoteLog(votes(("A", "B", "left", 700), ("A", "B", "right", 300))))
    assert folds.log.votes == 1000
    assert len(folds.log) == 20


def test_no_vote_is_predicted_by_a_model_that_saw_its_bucket():
    bucket = np.random.default_rng(0).integers(BUCKETS, size=200)

    def recogniser(seen, left_credit, weight):
        return lambda buckets: np.where(np.isin(buckets, seen), -1, 1)

    assert set(Outcomes(np.ones(200), np.ones(200), bucket).cross_fit(bucket, 5, recogniser)) == {1}


@pytest.mark.parametrize("estimator", [None, LogisticRegression()], ids=["built in", "the user's"])
def test_words_that_only_tell_prompts_apart_predict_nothing(estimator):
    """One word wins every vote on its prompt, so a model that had seen one of them would get the others right."""
    rng, prompt = np.random.default_rng(0), np.arange(400).repeat(5)
    table = pd.DataFrame({"prompt": prompt, "annotator": np.tile(list("vwxyz"), 400)})
    for side in ("left", "right"):
        table[side] = table[f"{side}_text"] = [f"{side}{p:03} draft{row % 5}" for row, p in enumerate(prompt)]
        table[f"{side}_length"] = rng.integers(50, 500, 400)[prompt]
    table["winner"] = rng.choice(["left", "right"], 400)[prompt]
    models = Context(VoteLog(table), RewardOptions(estimator=estimator)).reward_models
    won = models.log.left_credit == 1
    assert "words" in models.full_inputs
    assert np.mean((models.full.cross_fitted > 0) == won) < 0.7
    assert np.mean(((models.full.log_odds > 0) == won)[models.in_holdout]) < 0.7
    assert not set(prompt[models.in_holdout]) & set(prompt[~models.in_holdout])
