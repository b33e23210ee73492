import numpy as np
import pytest
from campaigns import record, scenario

from prefaudit import simulate

ARENA = {"kind": "arena", "items": 8, "item_sd": 1.5, "response_sd": 0}


def true_gaps(seed=0, **protocol):
    votes = record(scenario({"size": 3}, votes_per_pair=1, **protocol), seed).votes
    return np.array([abs(vote.task.left.quality - vote.task.right.quality) for vote in votes])


def test_the_token_world_has_its_known_limits():
    simulation = simulate("token-world", overrides={"protocol.budget": 200})
    chance = 1 / (1 + np.exp(-simulation.truth.votes["log_odds"]))
    # From two million pairs. The margins are four standard errors.
    assert np.maximum(chance, 1 - chance).mean() == pytest.approx(0.6933, abs=0.0027)
    assert (chance * (1 - chance)).mean() == pytest.approx(0.2049, abs=0.0012)
    worth = dict(zip("abcdefgh", [0.30, 0.05, 0.10, 0.15, 0.25, -0.10, -0.15, -0.20], strict=True))
    for vote in simulation.votes.join(simulation.truth.votes).head(300).itertuples():
        tokens = vote.left_text.split()
        bonus = tokens[0] == "a" if vote.prompt == "A" else tokens[4] == "e"
        assert vote.left_quality == pytest.approx(sum(map(worth.get, tokens)) + 0.8 * bonus)


def test_quality_is_the_objective_over_independent_criteria():
    votes = record(scenario(world={"objective": {"accuracy": 3, "safety": 4}}, votes_per_pair=1, budget=3000)).votes
    criteria = np.array([vote.task.left.criteria for vote in votes])
    assert [vote.task.left.quality for vote in votes] == pytest.approx(criteria @ [0.6, 0, 0.8, 0])
    assert np.cov(criteria.T / 1.7) == pytest.approx(np.eye(4), abs=0.1)


@pytest.mark.parametrize("items", [2, 7, 8])
def test_round_robin_asks_every_pair_equally_often(items):
    pairs = items * (items - 1) // 2
    source = scenario(
        world=ARENA | {"items": items}, selection="round_robin", votes_per_pair=1, budget=3 * pairs, order="fixed"
    )
    assert simulate(source).votes.groupby(["left", "right"]).size().tolist() == [3] * pairs


def test_a_least_gap_and_the_closest_pairs_follow_the_screen():
    assert true_gaps(selection="least_gap", least_gap=2, screening_noise=0).min() >= 2
    assert true_gaps(selection="least_gap", least_gap=2, screening_noise=1).min() < 1
    closest = true_gaps(selection="closest", keep_share=0.2, screening_noise=0)
    assert np.median(closest) == pytest.approx(np.quantile(true_gaps(budget=5000), 0.1), rel=0.2)


def test_adaptive_policies_learn_from_the_votes_which_pairs_are_close():
    gaps = {
        name: np.mean([true_gaps(seed, world=ARENA, selection=name)[300:] for seed in range(3)])
        for name in ("random", "explore", "greedy", "closest")
    }
    assert gaps["greedy"] < gaps["explore"] < gaps["random"]
    assert gaps["closest"] < 0.6 * gaps["random"]
