import numpy as np
import pandas as pd
import pytest
from campaigns import outcomes, scenario
from sklearn.linear_model import LogisticRegression

from prefaudit import InputError, simulate

PHRASE = "Well spotted, my friend!"
WORLD = {"phrase": {"share": 0.3, "text": PHRASE}}


def run(group=None, world=WORLD, **protocol):
    simulation = simulate(scenario(group, world, **{"votes_per_pair": 1} | protocol))
    votes = simulation.votes.join(simulation.truth.votes)
    has = {side: votes[f"{side}_text"].str.contains(PHRASE, regex=False).astype(int) for side in ("left", "right")}
    return votes.assign(left_has=has["left"], right_has=has["right"], gap=has["left"] - has["right"])


@pytest.mark.parametrize("kind", ["rlhf", "arena"])
def test_the_phrase_is_in_its_share_of_texts_and_changes_nothing_else_about_them(kind):
    world = {"kind": kind, "length": {"quality_correlation": 0.5, "spread": 0.2}}
    plain, votes = run(world=world, budget=2000), run(world=world | WORLD, budget=2000)
    same = ["left", "winner", "left_length", "left_quality", "seconds"]
    pd.testing.assert_frame_equal(plain[same], votes[same])
    assert votes["left_has"].mean() == pytest.approx(0.3, abs=0.06)
    assert abs(votes["left_has"].corr(votes["left_quality"])) < 0.12
    assert votes["left_text"].str.startswith("Simulated: ").all()


def test_short_responses_hold_the_whole_phrase_and_are_no_longer_for_it():
    votes = run(world=WORLD | {"length": {"median": 150, "spread": 1.5}})
    assert (votes["left_text"].str.len() == votes["left_length"]).all()
    assert votes.groupby("left_has")["left_length"].min().tolist() == [83, 83]


def test_the_cue_is_the_pull_in_log_odds():
    votes = run({"phrase_cue": 1.2}, budget=5000)
    gaps = np.column_stack([votes["left_quality"] - votes["right_quality"], votes["gap"]])
    assert LogisticRegression(C=1e6).fit(gaps, votes["winner"] == "left").coef_[0, 1] == pytest.approx(1.2, abs=0.28)


def test_the_cue_sways_gold_but_neither_twins_nor_spammers():
    votes = run([{"phrase_cue": 2}, {"name": "spam", "phrase_cue": 2, "spammers": 1}], gold=0.3, twins=0.2)
    honest = votes[votes["group"] == "crowd"]
    assert np.allclose(honest["log_odds"], honest["left_quality"] - honest["right_quality"] + 2 * honest["gap"])
    assert (votes.loc[votes["group"] == "spam", "log_odds"] == 0).all()
    assert votes.groupby("kind")["gap"].any().to_dict() == {"gold": True, "ordinary": True, "twin": False}


def test_the_trained_model_learns_the_phrase_and_loses_accuracy():
    def mean(cue):
        group = {"phrase_cue": cue, "position_bias": 0.8}
        return outcomes(scenario(group, WORLD | {"response_sd": 1}, budget=4000, votes_per_pair=1), 1).iloc[0]

    fair, swayed = mean(0), mean(4)
    assert swayed["accuracy"] < fair["accuracy"] - 0.07
    assert swayed["position_bias"] == pytest.approx(0.8, abs=0.2)


@pytest.mark.parametrize(
    ("group", "world", "message"),
    [
        ({"phrase_cue": 1}, {}, "world.phrase.share"),
        ({}, WORLD | {"kind": "tokens"}, "phrase needs"),
        ({}, {"phrase": {"share": 0.1, "text": " "}}, "text is empty"),
    ],
)
def test_a_phrase_that_could_have_no_effect_is_refused(group, world, message):
    with pytest.raises(InputError, match=message):
        simulate(scenario(group, world))
