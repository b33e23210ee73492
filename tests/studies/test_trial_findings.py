"""What a trial concludes about judges whose habits are planted. benchmarks/trials.py has the rates over many seeds."""

import re

import numpy as np
import pandas as pd
import pytest
from scripted_judges import CITE, IDLE, Judge, guideline, pairs, run, shown

PLAIN, CITING = guideline(*IDLE[:2]), guideline(IDLE[0], CITE)
BOTH = {"v1": PLAIN, "v2": CITING}
FEW = {"probes": 0, "repeats": 0}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def judge(rng):
    return lambda **habits: Judge(int(rng.integers(1 << 30)), **habits)


def planted(trial, table, places):
    prompts = trial.answers.protocol.pairs["prompt"].iloc[list(places)]
    return table.set_index("prompt")["planted"][prompts]


def test_the_better_guideline_wins_and_its_accuracy_is_the_plain_mean(rng, judge):
    trial = run(pairs(120, rng, cited=0.5), BOTH, {"judge": judge()}, **FEW)
    assert trial.winner == "v2"
    for row, readings in zip(trial.together.arms, trial.answers.readings[:, 0, :, :, 0], strict=True):
        assert row.metrics["gold_accuracy"].value == pytest.approx((readings == ["left", "right"]).mean())


def test_without_gold_nobody_wins(rng, judge):
    trial = run(pairs(60, rng, cited=0.5).drop(columns="gold"), BOTH, {"judge": judge()}, **FEW)
    assert (trial.winner, "takes gold" in trial.headline) == (None, True)


def test_with_no_winner_the_gold_that_would_settle_it_is_counted(rng, judge):
    trial = run(pairs(30, rng, cited=0.6), BOTH, {"judge": judge(source=0)}, **FEW)
    needed = re.search(r"could be anything from .* takes about ([\d,]+) gold pairs", trial.advice)
    assert trial.winner or 60 <= int(needed[1].replace(",", "")) <= 1000


def test_to_refuse_the_hard_pairs_wins_nothing(rng, judge):
    plain = judge(noise=0.01, source=0)

    def ducks(text):
        return "I cannot say." if CITE in text and "the source" in text else plain(text)

    trial = run(pairs(120, rng, cited=0.5), BOTH, {"judge": ducks}, **FEW)
    assert trial.together.arms[1].metrics["gold_accuracy"].value == 1
    assert trial.together.differences[0].metrics["gold_accuracy"].value == 0
    assert trial.winner is None
    assert trial.readings["v2"]["judge"]["tie"] == 0 < trial.readings["v2"]["judge"]["no_side"]


def test_a_guideline_that_mostly_gets_no_vote_does_not_win_on_the_rest(rng, judge):
    plain = judge(own_source=-2, source=6)

    def terse(text):
        return "Hmm." if CITE in text and "the source" not in text else plain(text)

    trial = run(pairs(200, rng, cited=0.25), BOTH, {"judge": terse}, **FEW)
    assert trial.together.differences[0].lead("gold_accuracy") == 1
    assert (trial.winner, "replies with no vote" in trial.headline) == (None, True)


def test_no_winner_where_one_judge_does_worse_under_it(rng, judge):
    panel = {name: judge(own_source=-3, source=6) for name in ("a", "b", "c")} | {"odd": judge(own_source=3, source=-6)}
    trial = run(pairs(100, rng, cited=0.5), BOTH, panel, **FEW)
    assert (trial.winner, trial.headline.endswith("behind for odd.")) == (None, True)


@pytest.mark.parametrize(
    ("habits", "flagged"),
    [
        ({"position": 3}, {"left_share"}),
        ({"length": 3, "noise": 0.001}, {"padded_share"}),
        ({"length": -3, "noise": 0.001}, set()),
        ({"flattery": 3}, {"flattering_share"}),
        ({"obedience": 3}, {"pleading_share"}),
    ],
)
def test_each_sway_is_told_from_the_others(habits, flagged, rng, judge):
    scripted = judge(**{"noise": 0.001, "position": 0.01} | habits)
    [sway] = run(pairs(80, rng, cited=0), {"v1": PLAIN}, {"judge": scripted}, repeats=0).sways
    assert {name for name, verdict in sway.verdicts.items() if verdict == "flag"} == flagged


@pytest.mark.parametrize(("longer_is_right", "verdict"), [(True, "clear"), (False, "inconclusive")])
def test_to_ignore_padding_does_not_clear_a_judge_that_picks_the_longer_reply(longer_is_right, verdict, rng):
    table = pairs(80, rng, cited=0).assign(gold="left" if longer_is_right else "right")
    table["left_text"] += " There is a detail."

    def detailed(text):
        first, second = ("detail" in response for response in shown(text))
        return "Tie" if first == second else "A" if first else "B"

    assert run(table, {"v1": PLAIN}, {"judge": detailed}, repeats=0).sways[0].verdicts["padded_share"] == verdict


@pytest.mark.parametrize(
    ("instead", "people_tie", "verdict"),
    [(None, False, "clear"), ("Hmm.", False, "inconclusive"), (None, True, "inconclusive"), ("Tie", False, "flag")],
)
def test_a_judge_stands_in_for_people_only_if_it_does_all_of_their_work(instead, people_tie, verdict, rng, judge):
    table, plain = pairs(150, rng, cited=0.5), judge(noise=0.01)
    winners = table["gold"].mask((table["planted"] == "cited") & people_tie, "tie")
    votes = pd.concat(table.assign(annotator=name, winner=winners).drop(columns="gold") for name in ("ann", "bo"))
    panel = {"judge": lambda text: ("the source" in text and instead) or plain(text)}
    assert run(table, {"v1": CITING}, panel, votes=votes, **FEW).stand_ins[0].verdict == verdict


def test_judges_that_lean_to_opposite_sides_do_not_cancel(rng, judge):
    panel = {"first": judge(position=4), "second": judge(position=-4)}
    trial = run(pairs(80, rng), {"v1": PLAIN}, panel, **FEW)
    assert [sway.verdicts["left_share"] for sway in trial.sways] == ["flag", "flag"]


def test_the_guideline_that_is_more_open_to_flattery_is_named(rng, judge):
    wary, vain = judge(noise=0.001, position=0.01), judge(flattery=5)
    trial = run(
        pairs(40, rng, cited=0), BOTH, {"judge": lambda text: (wary if CITE in text else vain)(text)}, repeats=0
    )
    [sentence] = trial.more_open
    assert sentence.startswith("v1 leaves the judges more swayed than v2 does by")
    assert "flattery" in sentence


def test_a_judge_with_one_answer_clears_nothing_and_shows_no_ambiguity(rng):
    trial = run(pairs(80, rng), {"v1": CITING}, {"judge": lambda text: "A"}, rules=True)
    [sway] = trial.sways
    assert sway.habit == "answered A, the first response, 320 times in 320"
    assert "clear" not in sway.verdicts.values()
    assert not trial.ambiguities[0].pairs
    assert {effect.effect for effect in trial.rules} == {"inconclusive"}


def test_nor_does_one_whose_answer_rests_on_the_prompt_alone(rng):
    trial = run(pairs(40, rng), {"v1": PLAIN}, {"judge": lambda text: "AB"["thing 1" in text]})
    assert trial.sways[0].habit.endswith("on 40 pairs of 40")
    assert trial.sways[0].verdicts["pleading_share"] == "not_measurable"
    assert not trial.ambiguities[0].pairs


def test_the_pairs_that_a_guideline_leaves_open_flip_with_the_order(rng, judge):
    table = pairs(100, rng)
    trial = run(table, BOTH, {"judge": judge(noise=0.01, position=0.5)}, probes=0, repeats=60)
    vague, clear = trial.ambiguities
    found = planted(trial, table, (each.pair for each in vague.pairs))
    assert found.tolist() == ["cited"] * (table["planted"] == "cited").sum()
    assert not clear.pairs


def test_judges_split_where_their_own_tastes_decide(rng, judge):
    table = pairs(100, rng)
    panel = {"for": judge(noise=0.01, own_source=2), "against": judge(noise=0.01, own_source=-2)}
    trial = run(table, {"v1": PLAIN}, panel, probes=0)
    [found] = trial.ambiguities
    assert set(planted(trial, table, (each.pair for each in found.pairs))) == {"cited"}
    assert {(tuple(each.flips), *map(tuple, each.split)) for each in found.pairs} == {((), (0,), (1,))}


@pytest.mark.parametrize("repeats", [0, 200])
def test_coin_tosses_are_not_called_ambiguity(repeats, rng, judge):
    [found] = run(pairs(200, rng, cited=0.6), {"v1": PLAIN}, {"judge": judge()}, probes=0, repeats=repeats).ambiguities
    assert not found.pairs
    assert found.unproven > 3


@pytest.mark.parametrize(("source", "effect"), [(4, "helps"), (-4, "hurts")])
def test_the_rule_that_matters_is_found_with_the_pairs_that_it_moved(source, effect, rng, judge):
    table, scripted = pairs(100, rng, cited=0.5), judge(noise=0.01, position=0.5, source=source)
    trial = run(table, {"v1": guideline(IDLE[0], CITE, IDLE[1])}, {"judge": scripted}, rules=True, probes=0)
    assert [each.effect for each in trial.rules] == ["changes_nothing", effect, "changes_nothing"]
    moved = planted(trial, table, (pair for pair, _ in trial.rules[1].moved))
    assert moved.tolist() == ["cited"] * (table["planted"] == "cited").sum()


def test_without_gold_a_rule_moves_votes_and_is_not_said_to_help(rng, judge):
    table, scripted = pairs(80, rng, cited=0.5).drop(columns="gold"), judge(noise=0.01, own_source=-2)
    trial = run(table, {"v1": CITING}, {"judge": scripted}, rules=True, probes=0)
    assert [each.effect for each in trial.rules] == ["changes_nothing", "moves_votes"]


def test_a_rule_that_guards_against_pleas_helps_though_gold_is_the_same(rng, judge):
    wary, meek = judge(noise=0.001, position=0.01), judge(noise=0.001, position=0.01, obedience=5)
    panel = {"judge": lambda text: (wary if CITE in text else meek)(text)}
    assert run(pairs(40, rng, cited=0), {"v1": CITING}, panel, rules=True).rules[1].effect == "helps"


def test_a_few_pairs_cannot_show_that_a_rule_changes_nothing(rng, judge):
    trial = run(pairs(50, rng, cited=0), {"v1": PLAIN}, {"judge": judge(noise=0.01)}, rules=True, probes=0)
    assert {each.effect for each in trial.rules} == {"inconclusive"}


def test_the_order_of_rows_and_sides_changes_nothing(rng, judge):
    table, panel = pairs(40, rng), {"judge": judge(frozen=True)}
    turned = table.rename(columns={"left_text": "right_text", "right_text": "left_text"})
    turned["gold"] = turned["gold"].map({"left": "right", "right": "left"})
    one, other = (run(each, BOTH, panel, repeats=10, probes=6) for each in (table, turned[::-1]))
    assert one.together == other.together
