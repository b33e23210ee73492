"""A finding says what it rests on, and its advice fits the log that produced it."""

import numpy as np
import pandas as pd
import pytest
from planted import cast, finding, mirrored, rlhf, with_gold


def with_seconds(log, rushed):
    return log.assign(seconds=np.where(rushed, 2.0, 30.0))


def test_checks_that_could_not_run_are_not_called_unsettled():
    found = finding("timing", with_seconds(rlhf(0), False))
    assert "Ruled out: rushing. Not tested: fatigue and drift, since the log does not say when" in found.summary
    assert found.advice.startswith("To test for fatigue and drift, add a column named time")


@pytest.mark.parametrize("has_gold", [False, True])
def test_open_rushing_comes_before_a_missing_column_and_names_who_rushes(has_gold):
    log = with_gold(rlhf(0, prompts=100, repeats=1, annotators=5))
    log["gold"] = log["gold"].where(has_gold & (log["prompt"] < 40))
    found = finding("timing", with_seconds(log, log["annotator"] == 3))
    assert found.advice.startswith("Read some of the votes that took under 10 seconds, most of them by 3,")
    assert ("mix in gold" in found.advice) != has_gold


def test_nobody_is_named_where_everyone_rushes_now_and_then():
    log, rng = rlhf(0, prompts=2000, repeats=6), np.random.default_rng(0)
    rushed = rng.random(len(log)) < 0.15
    log["winner"] = cast(rng, 3 * ~rushed * (log["left_quality"] - log["right_quality"]))
    found = finding("timing", with_seconds(log, rushed))
    assert found.advice.startswith("Leave out the votes that took under 10 seconds. If you collect")


def test_dates_without_a_time_of_day_are_not_mended_by_more_votes():
    found = finding("timing", with_seconds(rlhf(0), False).assign(time="2025-01-01"))
    assert "own time of day" in found.advice


def two_guidelines(seed):
    """The same pairs, first under a guideline with ties and then under one without."""
    first, rng = rlhf(seed, prompts=600).sample(frac=1, random_state=seed), np.random.default_rng(seed)
    second = first.assign(winner=cast(rng, first["left_quality"] - first["right_quality"]), guideline="v2")
    first = first.assign(winner=first["winner"].mask(rng.random(len(first)) < 0.3, "tie"), guideline="v1")
    log = pd.concat([first, second], ignore_index=True)
    return log.assign(time=pd.date_range("2025-01-01", periods=len(log), freq="min"))


def test_a_new_guideline_is_no_drift():
    log = two_guidelines(0)
    assert "ties fell" in finding("timing", log.drop(columns="guideline")).summary
    found = finding("timing", log)
    assert found.verdict != "flag"
    assert abs(found.metrics["drift_ties"].value) < 0.06


def test_drift_within_guidelines_is_still_flagged():
    log = two_guidelines(0)
    found = finding("timing", log.assign(winner=log["winner"].mask(log.index % 1800 >= 900, "left")))
    assert found.verdict == "flag"
    assert "of each guideline's votes" in found.summary


def test_a_guideline_without_ties_leaves_nothing_to_settle():
    log = two_guidelines(0)
    found = finding("ties", log)
    assert found.verdict == "clear"
    assert "no ties under guideline v2" in found.summary
    # A few votes can lack a tie by chance, and a source of data may have had its ties removed.
    assert "not settled for guideline v2" in finding("ties", log[:1805]).summary
    assert "not settled for subset v2" in finding("ties", log.rename(columns={"guideline": "subset"})).summary


@pytest.mark.parametrize(("agreement", "advice"), [(0.565, "would not clear it"), (0.61, "would settle it")])
def test_unsettled_agreement_is_drawn_against_what_a_clear_takes(agreement, advice):
    log = rlhf(0, prompts=1000, repeats=2, better_left=1.0)
    differs = (log.index % 2 == 1) & (log["prompt"] >= 1000 * agreement)
    found = finding("agreement", log.assign(winner=np.where(differs, "right", "left")))
    assert (found.verdict, found.gauge.least) == ("inconclusive", 0.6)
    assert "above 60%" in found.gauge.note
    assert "A clear takes the whole interval above 60%" in found.summary
    assert advice in found.advice


@pytest.mark.parametrize(("prompts", "position", "verdict"), [(100, 0.0, "inconclusive"), (2000, 1.0, "flag")])
def test_position_advice_offers_a_random_order_until_it_is_declared(prompts, position, verdict):
    log = rlhf(0, prompts=prompts, repeats=2, position=position)
    found = finding("position", log)
    assert found.verdict == verdict
    assert "--order randomised" in found.advice.split(". ")[0]
    assert "--order" not in finding("position", log, order="randomised").advice


def test_pairs_in_both_orders_gain_nothing_from_a_random_order():
    log = rlhf(0, prompts=60, repeats=1)
    swapped = mirrored(log).assign(winner=cast(np.random.default_rng(0), np.zeros(len(log))))
    assert "--order" not in finding("position", pd.concat([log, swapped])).advice
