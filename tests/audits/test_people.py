"""annotators and timing."""

import numpy as np
import pandas as pd
import pytest
from planted import cast, finding, flip, mirrored, rlhf, with_gold

import prefaudit
from prefaudit.audits.annotators.careless import minorities
from prefaudit.audits.annotators.careless.signal import PairVotes
from prefaudit.reward.options import RewardOptions
from prefaudit.votes.log import VoteLog

MINORITY, SPAMMERS, CLICKERS, CONTRARIANS = range(6), (6, 7), (8, 9), (10, 11)


def panel(seed, *, prompts=1400, careless=True, gold_splits_tastes=False):
    """The minority reverses 40% of prompts. The first 240 prompts are easy, and gold."""
    log, rng = with_gold(rlhf(seed, prompts=prompts, repeats=5, annotators=40)), np.random.default_rng(seed)
    who, is_gold = log["annotator"], log["prompt"] < 240
    gap = np.where(is_gold, np.where(log["gold"] == "left", 3, -3), 2 * (log["left_quality"] - log["right_quality"]))
    gap[who.isin(MINORITY) & (log["prompt"] % 5 < 2) & (~is_gold | gold_splits_tastes)] *= -1
    if careless:
        gap = np.select([who.isin(SPAMMERS), who.isin(CLICKERS), who.isin(CONTRARIANS)], [0, 2.2, -gap], gap)
    return log.assign(winner=cast(rng, gap), gold=log["gold"].where(is_gold)).drop(
        columns=["left_length", "right_length"]
    )


def accused(log):
    return {int(row.name): row.note for row in finding("annotators", log).tables["careless"]}


def test_each_kind_is_named_and_the_minority_is_not():
    truth = (
        dict.fromkeys(SPAMMERS, "spammer")
        | dict.fromkeys(CLICKERS, "side-clicker")
        | dict.fromkeys(CONTRARIANS, "contrarian")
    )
    found = [accused(panel(seed)) for seed in range(8)]
    assert all(set(names) <= set(truth) for names in found)
    assert np.mean([names.get(who) == kind for names in found for who, kind in truth.items()]) > 0.85


def test_a_minority_only_differs():
    found = finding("annotators", panel(0, careless=False))
    assert found.verdict == "clear"
    assert {int(row.name) for row in found.tables["differing"]} <= set(MINORITY)
    assert found.tables["differing"]


def test_gold_that_splits_tastes_does_not_turn_a_minority_into_spammers():
    assert sum(len(accused(panel(seed, careless=False, gold_splits_tastes=True))) for seed in range(8)) <= 1


def test_without_gold_spammers_are_uninformative_and_contrarians_only_differ():
    log = panel(0, prompts=4000).drop(columns="gold")
    tables = finding("annotators", log).tables
    assert accused(log) == dict.fromkeys(CLICKERS, "side-clicker")
    uninformative = {int(row.name) for row in tables["uninformative"]} - set(CLICKERS)
    # The list is held to a 5% rate of false discoveries, so it may have one of the minority.
    assert set(SPAMMERS) <= uninformative <= {*SPAMMERS, *MINORITY}
    assert len(uninformative) <= 3
    assert set(CONTRARIANS) <= {int(row.name) for row in tables["differing"]}


def test_an_inverted_gold_key_accuses_no_one():
    log = panel(0, careless=False)
    assert accused(log.assign(gold=flip(log["gold"]))) == {}


def test_no_one_is_a_side_clicker_when_the_better_response_is_always_left():
    log = rlhf(0, better_left=1.0)
    assert accused(log.assign(winner=cast(np.random.default_rng(0), np.full(len(log), 3.0)))) == {}


def test_one_vote_accuses_no_one():
    log = panel(0, careless=False)
    log.loc[0, ["annotator", "winner"]] = 99, flip(log["gold"])[0]
    assert accused(log) == {}


def timed(seed, sharpness=lambda log: 2, prompts=3000):
    """Forty annotators vote once a minute, in sittings of 50 votes a day apart."""
    log, rng = rlhf(seed, prompts=prompts, repeats=4, annotators=40), np.random.default_rng(seed)
    log["step"] = log.groupby("annotator").cumcount()
    log["time"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(
        log["step"] % 50 + 1440 * (log["step"] // 50), unit="min"
    )
    log["seconds"] = rng.lognormal(3.5, 0.4, len(log)) / np.where(rng.random(len(log)) < 0.1, 8, 1)
    return log.assign(winner=cast(rng, (sharpness(log) * (log["left_quality"] - log["right_quality"])).to_numpy()))


def test_fast_but_careful_votes_and_one_long_pause_are_no_fault():
    log = timed(0, lambda log: 4, prompts=9000)
    log.loc[5, "seconds"] = 3600
    found = finding("timing", log)
    assert found.verdict == "clear"
    assert found.metrics["median_seconds"].value == log["seconds"].median()


@pytest.mark.parametrize(
    ("sharpness", "words"),
    [
        (lambda log: np.where(log["seconds"] < 10, 0, 2), "took under"),
        (lambda log: np.where(log["step"] % 50 < 25, 2, 0.7), "late in a sitting"),
        (lambda log: np.where(log["step"] < 150, 2, 0.7), "agreement fell"),
    ],
    ids=["rushing", "fatigue", "drift"],
)
def test_each_lapse_is_flagged_as_itself(sharpness, words):
    found = finding("timing", timed(0, sharpness))
    assert found.verdict == "flag"
    assert [w for w in ("took under", "late in a sitting", "agreement fell") if w in found.summary] == [words]


def test_rushing_shows_when_most_annotators_rush():
    log = timed(0, lambda log: np.where(log["annotator"] < 24, 0, 3))
    assert "took under" in finding("timing", log.assign(seconds=np.where(log["annotator"] < 24, 1, 30))).summary


def test_pasted_rationales_are_flagged_but_a_menu_or_an_optional_box_is_not():
    log = rlhf(0, prompts=200)
    own = "because of " + log["left"]
    pasted = finding("timing", log.assign(rationale=own.mask(log["annotator"] < 6, "Better answer.")))
    assert pasted.verdict == "flag"
    assert pasted.metrics["pasted_rationales"].value == pytest.approx((log["annotator"] < 6).mean())
    assert finding("timing", log.assign(rationale=np.resize(["accuracy", "tone"], len(log)))).verdict != "flag"
    assert finding("timing", log.assign(rationale=own.where(log["prompt"] < 10))).verdict != "flag"


def test_which_order_of_a_repeated_pair_comes_first_in_the_file_has_no_say():
    log, rng = rlhf(0, prompts=400, repeats=4, annotators=15), np.random.default_rng(0)
    log["winner"] = log["winner"].mask(log["annotator"] < 3, cast(rng, np.full(len(log), 1.5)))
    again = mirrored(log[log["annotator"] < 3][::2]).assign(winner="left")

    def agreement(parts):
        read = VoteLog(prefaudit.read_votes(pd.concat(parts)))
        suspects = np.isin(read.annotator_names(), ["0", "1", "2"])
        votes = PairVotes.of(read, read.annotator)
        return minorities._on_features(read, votes, suspects, RewardOptions(), with_items=False)[0].total

    assert agreement([log, again]).any()
    assert agreement([log, again]) == pytest.approx(agreement([again, log]))


def pilot(seed, *, gold, repeats=3, coin=True):
    """Twelve people, who all answer all the gold rightly. Annotator 0 tosses a coin on every other pair."""
    rng, work = np.random.default_rng(seed), rlhf(seed, prompts=3600 // repeats, repeats=repeats, annotators=12)
    careful = ~(coin & (work["annotator"] == 0))
    work["winner"] = cast(rng, 2 * careful * (work["left_quality"] - work["right_quality"]))
    key = with_gold(rlhf(seed, prompts=gold, repeats=12, annotators=12))
    key = key.assign(winner=key["gold"], prompt=-1 - key["prompt"], left="g" + key["left"], right="g" + key["right"])
    return pd.concat([work, key], ignore_index=True).drop(columns=["left_length", "right_length"])


@pytest.mark.parametrize("gold", [8, 30])
def test_good_gold_does_not_clear_someone_who_guesses_elsewhere(gold):
    found = [finding("annotators", pilot(seed, gold=gold)) for seed in range(6)]
    doubted = [each for each in found if [row.name for row in each.tables["good_only_on_gold"]] == ["0"]]
    assert len(doubted) >= 4
    for each in doubted:
        assert each.verdict == "inconclusive"
        assert each.gauge.metric.high == pytest.approx(1 / 12, abs=0.02)
        assert each.advice.startswith("Read some ordinary votes by 0 ")
        assert not each.tables["differing"]


def test_a_clear_shows_no_interval_of_zero_width():
    found = finding("annotators", pilot(0, gold=8, coin=False))
    assert (found.verdict, str(found.gauge.metric)) == ("clear", "0.0%")
    assert found.gauge.note == "everyone does better than guessing"


def test_gold_alone_clears_only_if_there_is_enough_and_says_so():
    few, enough = (finding("annotators", pilot(0, gold=gold, repeats=1, coin=False)) for gold in (8, 20))
    assert (few.verdict, enough.verdict) == ("inconclusive", "clear")
    assert "20 or more gold pairs" in few.advice
    assert "For 12 annotators that rests on gold" in enough.summary
