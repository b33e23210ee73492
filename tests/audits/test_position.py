import numpy as np
import pandas as pd
import pytest
from planted import arena, cast, finding, rlhf, votes

from prefaudit import InputError


@pytest.mark.parametrize("regime", ["arena", "rlhf"])
def test_a_planted_bias_is_found_without_bias_when_the_better_side_is_left(regime):
    def log(seed):
        planted = {"position": 0.35, "better_left": 0.7}
        return arena(seed, **planted)[0] if regime == "arena" else rlhf(seed, prompts=3000, **planted)

    found = [finding("position", log(seed)) for seed in range(10)]
    assert sum(each.verdict == "flag" for each in found) >= 9
    assert np.mean([each.metrics["effect"].value for each in found]) == pytest.approx(0.35, abs=0.08)


@pytest.mark.parametrize(("annotators", "habit_sd"), [(6, 0.1), (30, 0.5)])
@pytest.mark.slow
def test_habits_and_placement_are_not_called_bias(annotators, habit_sd):
    logs = (arena(seed, annotators=annotators, habit_sd=habit_sd, better_left=0.7)[0] for seed in range(40))
    assert sum(finding("position", log).verdict == "flag" for log in logs) <= 3


def test_a_large_fair_log_is_clear_but_not_from_a_small_panel():
    assert finding("position", arena(0, n=20_000)[0]).verdict == "clear"
    small = finding("position", arena(0, n=20_000, annotators=8)[0])
    assert small.verdict == "inconclusive"
    assert "annotators" in small.advice
    assert len(small.tables["annotators"]) == 8


def test_one_order_only_is_not_measurable():
    found = finding("position", rlhf(0, better_left=1.0))
    assert found.verdict == "not_measurable"
    assert "--order randomised" in found.advice


def test_single_votes_need_declared_randomisation():
    log = rlhf(0, prompts=4000, repeats=1, position=-0.5)
    assert finding("position", log).verdict == "not_measurable"
    assert finding("position", log, order="unknown").verdict == "not_measurable"
    found = finding("position", log, order="randomised")
    assert found.verdict == "flag"
    assert "right side is favoured" in found.summary
    assert found.metrics["left_share"].value == pytest.approx((log["winner"] == "left").mean())


def test_the_same_responses_outrank_the_same_items():
    log = rlhf(0, prompts=4000, better_left=0.8)
    log["left"], log["right"] = log["left"].str[-1], log["right"].str[-1]
    found = finding("position", log)
    assert "same two responses" in found.method
    assert found.verdict != "flag"


def test_judges_with_opposite_biases_are_each_flagged():
    leans = {"lefty": 1, "righty": -1, "fair": 0}
    log = pd.concat([rlhf(0, position=lean).assign(annotator=name) for name, lean in leans.items()])
    found = finding("position", log)
    assert {row.name for row in found.tables["judges"] if row.verdict == "flag"} == {"lefty", "righty"}
    assert "clustered by prompt" in found.method


def test_opposite_subsets_do_not_cancel():
    halves = [arena(0, n=8000, position=lean)[0].assign(subset=name) for name, lean in (("x", 0.6), ("y", -0.6))]
    found = finding("position", pd.concat(halves))
    assert found.verdict == "flag"
    assert all(f"subset {name}" in found.summary.lower() for name in "xy")


def test_an_item_against_itself_is_evidence():
    found = finding("position", votes(("A", "A", "left", 300), ("A", "A", "right", 100)))
    assert found.verdict == "flag"
    assert found.metrics["effect"].value == pytest.approx(np.log(3), abs=0.02)
    assert found.metrics["left_share"].value == pytest.approx(0.75)


def test_a_judge_who_always_picks_left_is_flagged_and_a_short_run_is_not():
    assert finding("position", rlhf(0, prompts=100).assign(winner="left", annotator="j")).verdict == "flag"
    assert finding("position", votes(("A", "B", "left", 2), ("B", "A", "left", 2))).verdict == "inconclusive"


def test_the_threshold_is_the_users():
    log, _ = arena(0, n=8000, position=0.35)
    assert finding("position", log, thresholds={"position": 0.2}).verdict == "clear"


def test_a_log_that_lists_the_winner_first_is_not_accused():
    log = arena(0)[0].assign(winner="left")
    assert "--order unknown" in finding("position", log).advice
    with pytest.raises(InputError, match="display order is lost"):
        finding("position", log.assign(display_order="unknown"), order="randomised")


def test_texts_that_move_between_named_slots_are_seen_in_both_orders():
    log = rlhf(0, position=0.6)
    assert (
        finding("position", log.assign(left_text=log["left"], right_text=log["right"], left="A", right="B")).verdict
        == "flag"
    )


def test_a_stated_order_outranks_the_guess_that_winners_come_first():
    for log in (arena(0)[0], rlhf(0, repeats=1)):
        assert finding("position", log.assign(winner="left")).verdict == "not_measurable"
        assert finding("position", log.assign(winner="left"), order="shown").verdict == "flag"


def test_a_random_order_lets_every_vote_count():
    log = rlhf(0, prompts=1500, repeats=2)
    assert finding("position", log).metrics["votes"].value < 0.6 * len(log)
    assert finding("position", log, order="randomised").metrics["votes"].value == len(log)


@pytest.mark.parametrize(("lean", "habit", "flagged"), [(0.0, 2.0, False), (0.6, 0.0, True)])
def test_identical_pairs_are_told_apart_and_decide_nothing(lean, habit, flagged):
    log = rlhf(0, position=lean).assign(left_text=lambda log: log["left"], right_text=lambda log: log["right"])
    same = log.assign(left_text="Hi", right_text="Hi", winner=cast(np.random.default_rng(1), np.full(3000, habit)))
    found = finding("position", pd.concat([log, same]))
    assert (found.verdict == "flag") == flagged
    assert found.metrics["left_share"] == finding("position", log).metrics["left_share"]
    assert found.metrics["identical_left_share"].value == pytest.approx((same["winner"] == "left").mean())
