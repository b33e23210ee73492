import numpy as np
import pytest
from campaigns import record, scenario

from prefaudit import InputError, simulate
from prefaudit.simulator.scenario_file import load_scenario

CRITERIA = {"objective": {"accuracy": 1}}


def follower(guideline, **group):
    return simulate(scenario(group, CRITERIA, guideline, budget=30)).truth.annotators.iloc[-1]


def test_a_priority_moves_weights_as_far_as_it_is_followed():
    def weights(degree):
        guideline = {"priority": ["safety", "accuracy"], "assumptions": {"follows_priority": degree}}
        return follower(guideline, weights={"style": 1}).filter(like="_weight").tolist()

    assert weights(0) == pytest.approx([0, 0, 0, 1])
    assert weights(1) == pytest.approx(np.array([1, 0, 2, 0]) / 5**0.5)
    assert weights(0.5) == pytest.approx(np.array([1, 0, 2, 5**0.5]) / 10**0.5)


def test_annotators_judge_by_their_own_weights():
    for vote in record(scenario({"weights": {"safety": 2}}, CRITERIA, budget=30)).votes:
        assert vote.log_odds == pytest.approx(vote.task.left.criteria[2] - vote.task.right.criteria[2])


@pytest.mark.parametrize(
    ("rule", "cue"), [("unspecified", 1), ("ignore", 0.3), ("prefer_longer", 2.4), ("prefer_shorter", -1.8)]
)
def test_an_instruction_on_length(rule, cue):
    assert follower({"length": rule}, length_cue=1)["length_cue"] == pytest.approx(cue)


def test_a_rationale_sharpens_and_slows_those_who_read():
    assert follower({"rationale": True})[["sharpness", "seconds"]].tolist() == pytest.approx([1.15, 57])
    assert follower({"rationale": True}, spammers=1)[["sharpness", "seconds"]].tolist() == pytest.approx([0, 7.4])


def test_measured_effects_change_those_who_read():
    effects = {"effects": {"sharpness": 2, "position_bias": -1, "length_cue": 0.5, "tie_odds": 3, "seconds": 0.5}}
    traits = ["sharpness", "position_bias", "length_cue", "tie_rate", "seconds"]
    habits = {"sharpness": 1.5, "position_bias": 0.2, "length_cue": 1, "tie_rate": 0.25}
    assert follower(effects, **habits)[traits].tolist() == pytest.approx([3, -0.8, 1.5, 0.5, 18.5])
    assert follower(effects, spammers=1)[traits].tolist() == pytest.approx([0, 0, 0, 0, 7.4])


@pytest.mark.parametrize(("rule", "share"), [("allow", 0.4), ("discourage", 0.12), ("encourage", 0.61), ("forbid", 0)])
def test_a_tie_rule(rule, share):
    votes = simulate(scenario({"tie_rate": 0.4, "sharpness": 0}, guideline={"ties": rule}, budget=4000)).votes
    assert (votes["winner"] == "tie").mean() == pytest.approx(share, abs=0.035 if share else 0)


@pytest.mark.parametrize("guessing", [0, 1])
def test_a_forced_choice_is_a_guess_as_often_as_assumed(guessing):
    rules = ({"ties": "allow"}, {"ties": "forbid", "assumptions": {"forced_guessing": guessing}})
    free, forced = (
        {
            v.task.question.number: v
            for v in record(scenario({"tie_rate": 0.6}, None, rule, votes_per_pair=1, budget=4000)).votes
        }
        for rule in rules
    )
    were_ties = [forced[number] for number, vote in free.items() if vote.winner == "tie"]
    expected = 0.5 if guessing else np.mean([1 / (1 + np.exp(-abs(vote.log_odds))) for vote in were_ties])
    assert np.mean([(v.winner == "left") == (v.log_odds > 0) for v in were_ties]) == pytest.approx(expected, abs=0.05)


def test_a_guideline_in_its_own_file_as_people_type_it(write, monkeypatch):
    write("Priority: Safety, accuracy\nlength: Prefer Shorter\nrationale: Required\n", "terse.yaml")
    path = write("version: 2\nworld: {objective: {safety: 1}}\nguideline: terse.yaml\n", "s.yaml")
    monkeypatch.chdir("/")
    guideline = load_scenario(path, {"guideline.ties": "forbid"}).guideline
    assert (guideline.name, guideline.priority, guideline.ties) == ("terse", ["safety", "accuracy"], "forbid")
    assert (guideline.length, guideline.rationale) == ("prefer_shorter", True)
    assert load_scenario(path, {"guideline": "none"}).guideline is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\npriorty: [safety]\n", "g.yaml, line 2: unknown key.*Did you mean 'priority'"),
        ("priority: [tone, Tone]\n", "g.yaml.*a criterion twice"),
        ("assumptions:\n  follows_length: 70\n", "g.yaml, line 2.*less than or equal to 1"),
        ("priority: [safety]\n", "needs world.objective"),
        ("effects: {}\npilot: {intervals: {effects.second: [1, 2, 3]}}\n", "Did you mean 'effects.seconds'"),
        ("version: 2\n", "format version 2"),
    ],
)
def test_a_mistake_in_a_guideline_is_named(write, text, message):
    write(text, "g.yaml")
    with pytest.raises(InputError, match=message):
        load_scenario(write("guideline: g.yaml\n", "s.yaml"))
