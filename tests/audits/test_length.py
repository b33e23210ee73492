import numpy as np
import pandas as pd
import pytest
from planted import cast, finding, recovers, rlhf, with_gold


def twins(seed, n=1500, pull=0.0, position=0.0, padded_left=0.5):
    rng = np.random.default_rng(seed)
    on_left = rng.random(n) < padded_left
    log = pd.DataFrame({"prompt": [f"t{i}" for i in range(n)], "annotator": rng.integers(30, size=n)})
    return log.assign(
        left=log["prompt"] + "a",
        right=log["prompt"] + "b",
        padded=np.where(on_left, "left", "right"),
        left_length=np.where(on_left, 800, 400),
        right_length=np.where(on_left, 400, 800),
        winner=cast(rng, np.where(on_left, pull, -pull) + position),
    )


def test_votes_alone_give_an_association_and_no_verdict():
    log = rlhf(0, cue=1.0)
    found = finding("length", log)
    differ = log[log["left_length"] != log["right_length"]]
    longer_won = (differ["left_length"] > differ["right_length"]) == (differ["winner"] == "left")
    assert found.verdict == "inconclusive"
    assert found.metrics["longer_share"].value == pytest.approx(longer_won.mean())
    assert "twins" in found.advice


def test_no_lengths_is_not_measurable():
    assert finding("length", rlhf(0).drop(columns=["left_length", "right_length"])).verdict == "not_measurable"


@pytest.mark.parametrize("cue", [0.3, -0.3])
def test_twins_recover_the_cue_when_longer_is_also_better(cue):
    log = pd.concat([rlhf(0, cue=cue, correlation=0.5), twins(0, pull=cue * np.log(2) / 0.4, position=0.3)])
    found = finding("length", log)
    assert found.verdict == "flag"
    assert recovers(found.metrics["effect"], cue, at_worst=0.2)


def test_fair_twins_clear_a_strong_association():
    found = finding("length", pd.concat([rlhf(0, correlation=0.7), twins(0, n=4000)]))
    assert found.verdict == "clear"
    assert found.metrics["longer_share"].low > 0.57


@pytest.mark.parametrize("padded_left", [0.85, 1.0])
def test_position_bias_does_not_pass_for_length_bias(padded_left):
    assert finding("length", twins(0, position=1.0, padded_left=padded_left)).verdict != "flag"


def test_gold_shows_a_bias():
    found = finding("length", with_gold(rlhf(0, cue=0.8)))
    assert found.verdict == "flag"
    assert "longer side is favoured on gold" in found.summary


def test_gold_does_not_accuse_when_longer_right_answers_are_easier():
    found = finding("length", with_gold(rlhf(0, prompts=6000, correlation=0.7)))
    assert found.metrics["gold_accuracy_gap"].low > 0.05
    assert found.verdict == "inconclusive"


def test_opposite_subsets_are_both_reported():
    log = rlhf(0).query("left_length != right_length")
    in_x, longer_left = log["prompt"] % 2 == 0, log["left_length"] > log["right_length"]
    log = log.assign(subset=np.where(in_x, "X", "Y"), winner=np.where(in_x == longer_left, "left", "right"))
    found = finding("length", log)
    assert found.verdict != "clear"
    assert {row.name: row.metrics["longer_share"].value for row in found.tables["subsets"]} == {"X": 1, "Y": 0}
    assert "100.0% for subset X and 0.0% for subset Y" in found.summary


def test_the_extremes_of_many_like_subsets_are_not_quoted():
    log = rlhf(0, prompts=1200, repeats=1).drop(columns="annotator")
    assert "for subset" not in finding("length", log.assign(subset=log["prompt"] % 20)).summary
