"""Run a scenario, and split what happened into a vote log and the truth."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from prefaudit.progress import Progress, silent
from prefaudit.simulator.annotators import hire
from prefaudit.simulator.campaign import Campaign, Vote
from prefaudit.simulator.protocol import plan_tasks
from prefaudit.simulator.responses import Response
from prefaudit.simulator.schema import RewardModel, Scenario
from prefaudit.simulator.truth import Truth
from prefaudit.simulator.worlds import WORLDS
from prefaudit.votes.schema import Provenance

_START = pd.Timestamp("2025-01-06 09:00", tz="UTC")


@dataclass(frozen=True, eq=False)
class Simulation:
    scenario: Scenario
    votes: pd.DataFrame
    truth: Truth


def run_scenario(scenario: Scenario, progress: Progress = silent) -> Simulation:
    progress(f"Simulating {scenario.protocol.votes:,} votes")
    # Separate streams, so that changing the panel leaves the world and the tasks as they were.
    world_rng, panel_rng, protocol_rng, scorer_rng = np.random.default_rng(scenario.seed).spawn(4)
    world = WORLDS[scenario.world.kind](scenario, world_rng)
    annotators = hire(scenario.annotators, scenario.world, panel_rng)
    votes = Campaign(plan_tasks(scenario.protocol, world, protocol_rng), annotators, progress).run()
    log = _vote_log(votes, scenario)
    if scenario.reward_model:
        score = cache(partial(_score, scenario.reward_model, scorer_rng))
        log["left_score"] = [score(vote.task.left) for vote in votes]
        log["right_score"] = [score(vote.task.right) for vote in votes]
    return Simulation(scenario, log, Truth.of(world, annotators, votes))


def _score(model: RewardModel, rng: np.random.Generator, response: Response) -> float:
    overrated = response.quality < 0 and rng.random() < model.blind_spots
    return model.scale * (response.quality + rng.normal(0, model.noise) + overrated * model.blind_spot_bonus)


def _vote_log(votes: list[Vote], scenario: Scenario) -> pd.DataFrame:
    tasks = [vote.task for vote in votes]
    texts = {
        "left": [task.left.item for task in tasks],
        "right": [task.right.item for task in tasks],
        "winner": [vote.winner for vote in votes],
        "annotator": [vote.annotator.traits.name for vote in votes],
        "group": [vote.annotator.traits.group for vote in votes],
        "prompt": [task.left.prompt for task in tasks],
        "left_text": [task.left.text for task in tasks],
        "right_text": [task.right.text for task in tasks],
        "gold": [task.gold for task in tasks],
        "padded": [task.padded for task in tasks],
    }
    log = pd.DataFrame(texts, dtype="str").assign(
        left_length=[task.left.length for task in tasks],
        right_length=[task.right.length for task in tasks],
        seconds=np.round([vote.seconds for vote in votes], 2),
        time=_START + pd.to_timedelta([round(vote.finished * 1000) for vote in votes], unit="ms"),
        display_order="randomised" if scenario.protocol.order == "random" else "shown",
    )
    return Provenance(simulated=True).attach(log)
