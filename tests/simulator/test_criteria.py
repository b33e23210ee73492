import numpy as np
import pytest
from campaigns import record, scenario

from prefaudit import InputError, simulate
from prefaudit.simulator.scenario_file import dump_scenario, load_scenario, open_scenario

OWN = """version: 2
world:
  objective: {Factual accuracy: 3, "<b>Ton, höflich</b>": 1, direction: 0}
annotators:
  - weights: {factual-accuracy: 1, style: 1}
guideline:
  priority: [Direction, "<b>Ton, höflich</b>"]
  assumptions: {follows_priority: 1}
protocol: {budget: 30}
"""


def test_a_scenario_names_its_own_criteria_and_keeps_them_when_saved(write):
    made = simulate(write(OWN, "own.yaml"))
    weights = made.truth.annotators.iloc[-1].filter(like="_weight").to_dict()
    expected = {"direction": 2, "<b>ton_höflich</b>": 1, "factual_accuracy": 0, "style": 0}
    assert weights == pytest.approx({f"{name}_weight": weight / 5**0.5 for name, weight in expected.items()})
    assert load_scenario(write(dump_scenario(made.scenario), "again.yaml")) == made.scenario


@pytest.mark.parametrize("number", [1, 7, 30])
def test_quality_is_the_weighted_sum_of_any_number_of_independent_criteria(number):
    objective = {f"c{place:02}": place + 1 for place in reversed(range(number))}
    votes = record(scenario(world={"objective": objective}, votes_per_pair=1, budget=1500)).votes
    criteria = np.array([response.criteria for vote in votes for response in vote.task.question.pair])
    quality = [response.quality for vote in votes for response in vote.task.question.pair]
    weights = np.append(np.arange(1, number + 1), 0)
    assert quality == pytest.approx(criteria @ weights / np.linalg.norm(weights))
    assert np.cov(criteria.T / 1.7) == pytest.approx(np.eye(number + 1), abs=0.13)


def test_the_usual_four_are_there_unless_another_is_named():
    short, full = (
        open_scenario(scenario({"weights": {"helpfulness": 1}}, {"objective": {"accuracy": 1} | rest}))
        for rest in ({}, {"safety": 0, "style": 0})
    )
    assert short.world.criteria == ("accuracy", "helpfulness", "safety", "style")
    assert len({short.world, full.world}) == 1
    with pytest.raises(InputError, match=r"'helpfulness', which world\.objective does not name"):
        open_scenario(short, {"world.objective.tone": 1})


@pytest.mark.parametrize(
    ("old", "new", "overrides", "message"),
    [
        ("factual-accuracy", "factual-acuracy", {}, "line 4.*`weights` of crowd.*Did you mean 'factual_accuracy'"),
        ("[Direction", "[Directon", {}, "line 6.*`priority`.*Did you mean 'direction'"),
        ("direction: 0", "direction: much", {}, "line 3.*objective.direction is 'much'"),
        ("direction: 0", "direction: .nan", {}, "line 3.*objective.direction"),
        ("direction: 0", "factual.accuracy: 0", {}, "line 3.*given twice"),
        ("direction: 0", "'': 0", {}, "needs a name"),
        ("direction: 0", ", ".join(f"c{n}: 1" for n in range(29)), {}, "31 criteria, and the limit is 30"),
        ("", "", {"world.objective.directon": 1}, "--set world.objective.directon.*Did you mean 'direction'"),
        ("", "", {"world.objective.direction": float("nan")}, "--set world.objective.direction"),
        ("", "", {"annotators.0.weights.stlye": 1}, "--set annotators.0.weights.stlye.*Did you mean 'style'"),
    ],
)
def test_a_mistake_in_a_criterion_is_named(write, old, new, overrides, message):
    with pytest.raises(InputError, match=message):
        load_scenario(write(OWN.replace(old, new), "own.yaml"), overrides)
