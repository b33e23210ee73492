import pytest

from prefaudit import InputError
from prefaudit.scenarios import bundled
from prefaudit.simulator.scenario_file import dump_scenario, load_scenario, locate, open_scenario

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "annotators:\n  - size: 5\n    postion_bias: 1\n",
            "s.yaml, line 3: unknown key.*Did you mean 'position_bias'",
        ),
        ("\nprotocol:\n  order: randm\n", "s.yaml, line 3: protocol.order .*Did you mean 'random'"),
        ("wrld: {}\n", "line 1.*Did you mean 'world'"),
        ("world:\n  items: many\n", "line 2: world.items is 'many'"),
        ("protocol:\n  gold: 1.5\n", "line 2.*less than or equal to 1"),
        ("protocol:\n  budget: .nan\n", "line 2"),
        ("protocol:\n  budget: 0.1\n", "buys no vote"),
        ("protocol:\n  budget: 1e12\n", "limit"),
        ("annotators:\n  - size: 2\n", "votes_per_pair is 3, with 2"),
        ("annotators: []\n", "line 1"),
        ("annotators:\n  size: 5\n", "must be a list"),
        ("seed: 1\nseed: 2\n", "line 2: 'seed' is given twice"),
        ("seed:\n", "seed has no value"),
        ("version: 3\n", "format version 3"),
        ("world: [\n", "not valid YAML"),
        ("- a\n", "key: value"),
        ("", "empty"),
        pytest.param(ALIAS_BOMB, "aliases expanded", id="alias bomb"),
        ("a: &a [*a]\n", "aliases expanded"),
        pytest.param("a: " + "[" * 5000, "nested|not valid", id="deep"),
    ],
)
def test_a_mistake_is_named_with_its_place(write, text, message):
    with pytest.raises(InputError, match=message):
        load_scenario(write(text, "s.yaml"))


def test_yaml_as_people_type_it(write):
    text = "World:\n  Kind: RLHF\nprotocol:\n  votes-per-pair: '2'\n  budget: 1e3\nannotators:\n"
    scenario = load_scenario(write(text + "  - &base {name: no, size: 7}\n  - {<<: *base, name: 007}\n", "s.yaml"))
    assert (scenario.world.kind, scenario.protocol.votes_per_pair, scenario.protocol.budget) == ("rlhf", 2, 1000)
    assert [(group.name, group.size) for group in scenario.annotators] == [("no", 7), ("007", 7)]


def test_overrides():
    changes = {"annotators.*.size": "5", "annotators.specialists.taste": "2", "annotators.0.spammers": 0.2}
    groups = load_scenario(locate("quickstart"), changes).annotators
    assert [(group.size, group.taste, group.spammers) for group in groups] == [(5, 0.2, 0.2), (5, 2, 0)]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("protocol.budgt", "--set protocol.budgt: .*Did you mean 'budget'"),
        ("annotators.specialist.size", "Did you mean 'specialists'"),
        ("protocol.budget.x", "single value"),
    ],
)
def test_a_wrong_override_is_named(key, message):
    with pytest.raises(InputError, match=message):
        load_scenario(locate("quickstart"), {key: "1"})


@pytest.mark.parametrize("name", bundled())
def test_a_resolved_scenario_loads_as_itself(write, name):
    scenario = load_scenario(locate(name))
    assert scenario.description
    assert load_scenario(write(dump_scenario(scenario), "resolved.yaml")) == scenario


@pytest.mark.parametrize("opening", ["", "version: 1\n"])
def test_version_1_keeps_its_unbiased_defaults(write, opening):
    scenario = load_scenario(write(f"{opening}annotators: [{{length_cue: 0.5}}]\n", "s.yaml"))
    (group,) = scenario.annotators
    assert (group.position_bias, group.spammers, group.length_cue, scenario.world.response_sd) == (0, 0, 0.5, 0.6)


def test_an_llm_judge_has_its_own_defaults(write):
    path = write("annotators: [{kind: LLM judge, position_bias: -0.4}]\nprotocol: {votes_per_pair: 1}\n", "s.yaml")
    (judge,) = load_scenario(path, {"annotators.judge.sharpness": 2}).annotators
    assert (judge.size, judge.position_bias, judge.length_cue, judge.sharpness) == (1, -0.4, 0.6, 2)


def test_overrides_leave_the_callers_values_alone():
    test = {"tasks": 5}
    scenario = open_scenario({"version": 2}, {"protocol.qualification": test, "protocol.qualification.tasks": 9})
    assert (scenario.protocol.qualification.tasks, test) == (9, {"tasks": 5})
