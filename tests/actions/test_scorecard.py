import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import cast, flip, mirrored, rlhf, with_gold
from scipy.stats import beta

import prefaudit


def card(log, only="repeats", **options):
    return prefaudit.audit(log, only=only, **options).annotators.set_index("annotator")


@settings(max_examples=3)
@given(st.integers(0, 10_000))
def test_agreement_is_what_counting_by_hand_gives(seed):
    log = rlhf(seed, prompts=30, repeats=4, annotators=5)
    log["pick"] = log["left"].where(log["winner"] == "left", log["right"])
    picks = {prompt: dict(votes[["annotator", "pick"]].values) for prompt, votes in log.groupby("prompt")}
    for name, row in card(log.drop(columns="pick")).iterrows():
        theirs = [
            (on[int(name)], [on[who] for who in on if who != int(name)]) for on in picks.values() if int(name) in on
        ]
        assert row["agreement"] == pytest.approx(np.mean([others.count(own) / 3 for own, others in theirs]))
        among = [one == other for _, others in theirs for one, other in combinations(others, 2)]
        assert row["peers_agreement"] == pytest.approx(np.mean(among))


def test_each_figure_has_its_interval_and_the_unmeasured_are_empty():
    log = pd.DataFrame({"prompt": range(20), "left": "a", "right": "b", "annotator": "ann", "seconds": range(1, 21)})
    log = log.assign(winner=["left"] * 15 + ["right"] * 5, gold=["left"] * 8 + [None] * 12)
    rows = card(pd.concat([log, log.head(3).assign(annotator="bo")]))
    ann = rows.loc["ann"]
    assert (ann["votes"], ann["gold_answers"], ann["gold_accuracy"], ann["left_share"]) == (20, 8, 1, 0.75)
    assert [ann["left_share_low"], ann["left_share_high"]] == pytest.approx(beta.interval(0.95, 15.5, 5.5))
    assert ann[["median_seconds_low", "median_seconds", "median_seconds_high"]].tolist() == [6, 10.5, 15]
    assert ann[["skips", "consistency", "agreement", "peers_gold_accuracy", "verdict", "seat"]].isna().all()
    assert rows.loc["bo", ["gold_accuracy", "left_share", "median_seconds"]].isna().all()


def test_harder_pairs_show_in_what_peers_managed():
    rng = np.random.default_rng(0)
    pair = np.repeat(np.arange(3000), 3)
    is_hard = pair < 1000
    who = np.tile(np.arange(3), 3000) + np.where(is_hard, 0, 3 + 3 * (pair % 3))
    log = pd.DataFrame({"prompt": pair, "left": "a", "right": "b", "annotator": who})
    log["winner"] = cast(rng, rng.normal(size=3000)[pair] * np.where(is_hard, 0.3, 5))
    rows = card(log)
    specialists = rows.loc[["0", "1", "2"]]
    assert (specialists["agreement_high"] < specialists["panel_agreement"] - 0.15).all()
    assert (rows["agreement"] - rows["peers_agreement"]).abs().max() < 0.08
    two_a_pair = card(log[log.index % 3 > 0])
    assert two_a_pair["peers_agreement"].isna().all()
    assert two_a_pair.loc[["1", "2"], "note"].str.contains("may be harder").all()


def test_a_lean_that_placement_explains_shows_in_what_peers_picked():
    rows = card(rlhf(0, prompts=2000, annotators=6, better_left=1))
    assert (rows["left_share_low"] > 0.6).all()
    assert (rows["left_share"] - rows["peers_left_share"]).abs().max() < 0.08


def test_judges_and_other_criteria_change_nothing_for_people():
    log = rlhf(0, prompts=100, annotators=6).assign(criterion="helpful")
    judge = log.drop_duplicates("prompt").assign(annotator="gpt-4", winner="left")
    other = log.assign(criterion="safe", winner=np.random.default_rng(1).permutation(log["winner"]))
    rows = card(pd.concat([log, judge, other]).astype({"annotator": str}))
    assert rows.loc["gpt-4", ["kind", "left_share", "panel_left_share"]].tolist() == ["llm_judge", 1, 1]
    pd.testing.assert_frame_equal(rows.drop("gpt-4").query("criterion == 'helpful'"), card(log))


@pytest.mark.slow
def test_row_order_and_mirroring_change_only_the_side():
    log = rlhf(0, prompts=100, annotators=6)
    log = pd.concat([log, mirrored(log.head(90))], ignore_index=True)
    rows, turned = card(log), card(mirrored(log).sample(frac=1, random_state=0))
    assert rows["consistency"].tolist() == [1] * 6
    assert turned["left_share"].tolist() == pytest.approx((1 - rows["left_share"]).tolist())
    pd.testing.assert_frame_equal(*(each.filter(regex="^(?!.*left)") for each in (rows, turned)))


@pytest.mark.slow
def test_the_accused_come_first_and_lower_nobody_else():
    log = with_gold(rlhf(0, prompts=900, annotators=8))
    log["gold"] = log["gold"].where((log["left_quality"] - log["right_quality"]).abs() > 2)
    log["winner"] = log["winner"].mask(log["annotator"] == 3, flip(log["winner"]))
    rows = card(log, ["annotators", "controls"])
    assert (rows.index[0], rows["verdict"].iloc[0]) == ("3", "flag")
    assert "annotators: flag, contrarian" in rows.loc["3", "note"]
    without = card(log[log["annotator"] != 3])["agreement"]
    assert rows["agreement"][without.index].tolist() == pytest.approx(without.tolist())


def test_a_log_that_names_nobody_has_no_scorecard_and_a_report_still_pickles():
    report = prefaudit.audit(rlhf(0, prompts=20).drop(columns="annotator"), only="repeats")
    assert report.annotators.empty
    assert pickle.loads(pickle.dumps(report)).review.equals(report.review)
