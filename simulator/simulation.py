"""Run a scenario, and split what happened into a vote log and the truth."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import pandas as pd

from prefaudit.progress import Progress, silent
from prefaudit.simulator.campaign import Campaign, Record, stream
from prefaudit.simulator.responses import Response
from prefaudit.simulator.schema import RewardModel, Scenario
from prefaudit.simulator.truth import Truth
from prefaudit.votes.schema import Provenance

_START = pd.Timestamp("2025-01-06 09:00", tz="UTC")


@dataclass(frozen=True, eq=False)
class Simulation:
    scenario: Scenario
    votes: pd.DataFrame
    truth: Truth
    record: Record = field(repr=False)


def run_scenario(scenario: Scenario, progress: Progress = silent) -> Simulation:
    progress("Simulating")
    record = Campaign(scenario, progress).run()
    return Simulation(scenario, vote_log(record), Truth.of(record), record)


def _score(model: RewardModel, rng: np.random.Generator, response: Response) -> float:
    overrated = response.quality < 0 and rng.random() < model.blind_spots
    return model.scale * (response.quality + rng.normal(0, model.noise) + overrated * model.blind_spot_bonus)


def vote_log(record: Record) -> pd.DataFrame:
    scenario, votes = record.scenario, record.votes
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
        "gold": [task.side_of_first("gold") for task in tasks],
        "padded": [task.side_of_first("twin") for task in tasks],
    }
    log = pd.DataFrame(texts, dtype="str").assign(
        left_length=[task.left.length for task in tasks],
        right_length=[task.right.length for task in tasks],
        seconds=np.round([vote.seconds for vote in votes], 2),
        time=_START + pd.to_timedelta([round(vote.finished * 1000) for vote in votes], unit="ms"),
        display_order="randomised" if scenario.protocol.order == "random" else "shown",
    )
    if scenario.guideline:
        log["guideline"] = scenario.guideline.name
    if scenario.reward_model:
        score = cache(partial(_score, scenario.reward_model, stream(scenario, "scores")))
        log["left_score"] = [score(task.left) for task in tasks]
        log["right_score"] = [score(task.right) for task in tasks]
    return Provenance(simulated=True).attach(log)
