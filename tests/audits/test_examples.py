"""The pairs that a flag shows must really show its fault."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from outside.worded import pairs, scored
from planted import arena, finding, rlhf, votes, with_gold

import prefaudit
from prefaudit.votes.examples import example, typical_rows
from prefaudit.votes.log import VoteLog

OTHER = {"left": "right", "right": "left"}


def shown(name, log, **options):
    """The rows of the log behind a flag's first examples, with their notes and their winner's and loser's columns."""
    found = finding(name, log, **options)
    assert (found.verdict, found.gauge is not None) == ("flag", True)
    examples = next(iter(found.examples.values()))
    assert 2 <= len({each["vote"] for each in examples}) == len(examples) <= 3
    rows = log.iloc[[each["vote"] - 1 for each in examples]].assign(note=[each.get("note") for each in examples])
    for end in ("", "_length", "_score"):
        if f"left{end}" in rows:
            left, right, left_won = rows[f"left{end}"], rows[f"right{end}"], rows["winner"] == "left"
            rows[f"won{end}"], rows[f"lost{end}"] = left.where(left_won, right), right.where(left_won, left)
    return rows


@settings(max_examples=4)
@given(st.integers(0, 10_000), st.booleans())
def test_typical_rows_are_distinct_near_the_median_and_free_of_the_order(seed, by_size):
    table, picks = rlhf(seed, prompts=300), []
    for each in (table, table.sample(frac=1, random_state=seed)):
        log = VoteLog(prefaudit.read_votes(each))
        size = log.numbers("length").sum(axis=0) if by_size else None
        picks.append(each.iloc[typical_rows(log, log.left_credit == 1, size)])
    assert picks[0].equals(picks[1])
    assert (picks[0]["prompt"].nunique(), set(picks[0]["winner"])) == (3, {"left"})
    size = (table["left_length"] + table["right_length"])[table["winner"] == "left"]
    assert not by_size or size[picks[0].index].between(*size.quantile([0.45, 0.55])).all()


def test_texts_that_open_alike_are_shown_from_where_they_part():
    opening = "The same words. " * 40
    table = pd.DataFrame({"left_text": [opening], "right_text": [opening + "And padding."], "winner": "right"})
    vote = example(VoteLog(prefaudit.read_votes(table)), 0)
    assert (vote["left_text"][-6:], vote["right_text"][-12:]) == ("words.", "And padding.")


@pytest.mark.parametrize("side", OTHER)
def test_position_shows_one_pair_won_by_one_side_in_both_orders(side):
    rows = shown("position", rlhf(0, prompts=300, position=1.5 if side == "left" else -1.5))
    assert rows["winner"].tolist() == [side, side]
    assert rows["left"].tolist() == rows["right"].tolist()[::-1]


def test_position_shows_nothing_where_no_pair_was_swapped():
    found = finding("position", rlhf(0, prompts=300, repeats=1, position=1.5), order="randomised")
    assert (found.verdict, found.examples) == ("flag", {})


@pytest.mark.parametrize("cue", [1.5, -1.5])
def test_length_shows_wrong_answers_on_gold_that_have_the_favoured_length(cue):
    rows = shown("length", with_gold(rlhf(0, prompts=400, cue=cue)))
    assert (rows["winner"] != rows["gold"]).all()
    assert ((rows["won_length"] - rows["lost_length"]) * cue > 0).all()
    assert all(f"Gold says {row.gold}." in row.note for row in rows.itertuples())


def test_surface_shows_winners_with_the_feature_and_says_by_how_much():
    for row in shown("surface", rlhf(0, prompts=400, repeats=1, cue=-2)).itertuples():
        assert row.note == f"The winner is {1 - row.won_length / row.lost_length:.0%} shorter."


def test_integrity_shows_each_kind_and_names_the_row_that_was_copied():
    log = rlhf(0, prompts=100, repeats=1).assign(seconds=range(100))
    log.loc[:1, "left_length"] = 0
    rows = shown("integrity", pd.concat([log, log.loc[[50]]], ignore_index=True))
    assert dict(rows["note"]) == dict.fromkeys([0, 1], "It has an empty response.") | {
        100: "Vote 51 has the same pair and the same winner."
    }


@pytest.mark.slow
def test_leakage_names_the_test_row():
    training = pairs(np.random.default_rng(0), 40).filter(regex="prompt|text|winner")
    for row in shown("leakage", training, test=training[30:]).itertuples():
        assert row.note.startswith(f"Row {row.Index - 29} of")


def test_a_cycle_is_shown_step_by_step_on_one_prompt():
    log = votes(
        *[(*pair, "left", 30) for pair in ("ab", "bc", "ca")], *[(*pair, "right", 3) for pair in ("ab", "bc", "ca")]
    )
    rows = shown("cycles", pd.concat([log.assign(prompt=prompt) for prompt in range(25)]))
    assert (set(rows["won"] + rows["lost"]), rows["prompt"].nunique()) == ({"ab", "bc", "ca"}, 1)


def test_graph_shows_the_votes_of_an_item_that_never_lost():
    log = pd.concat([arena(0, n=300)[0], votes(*[("new", f"m0000{n}", "left") for n in range(4)])])
    assert set(shown("graph", log)["won"]) == {"new"}


@pytest.mark.slow
def test_a_model_is_shown_following_what_it_overrates():
    rows = shown("reward_model", scored(rlhf(0, prompts=800), lambda side: side.quality + 2.5 * np.log(side.length)))
    assert ((rows["lost_score"] > rows["won_score"]) & (rows["lost_length"] > rows["won_length"])).all()


@pytest.mark.slow
@pytest.mark.parametrize("factor", [4, 0.2])
def test_calibration_shows_the_way_in_which_the_model_is_out(factor):
    rows = shown("calibration", scored(rlhf(0, prompts=600), lambda side: factor * side.quality))
    assert ((rows["lost_score"] > rows["won_score"]) == (factor > 1)).all()


@pytest.mark.slow
def test_goodhart_shows_favourites_that_lost():
    log = scored(rlhf(0, prompts=5000, repeats=1), lambda side: -side.quality)
    rows = shown("goodhart", log.drop(columns=["left_length", "right_length"]))
    assert (rows["lost_score"] > rows["won_score"]).all()


@pytest.mark.parametrize(
    ("name", "null", "both_sides"), [("position", 0.5, True), ("surface", 0.5, False), ("integrity", 0, False)]
)
def test_a_threshold_moves_the_limits(name, null, both_sides):
    gauge = finding(name, rlhf(0, prompts=150), thresholds={name: 0.2}).gauge
    assert (gauge.least, gauge.most) == (null - 0.2 if both_sides else None, null + 0.2)
