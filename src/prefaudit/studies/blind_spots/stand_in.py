"""A real log's design, with simulated votes in place of its own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from prefaudit.simulator.campaign import stream
from prefaudit.simulator.replay import ReplayDesign, replay
from prefaudit.simulator.scenario_file import validate
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.simulation import ready_made_scores
from prefaudit.studies.blind_spots.nameless import nameless_design
from prefaudit.studies.fit.pilot import PilotLog, response_codes
from prefaudit.studies.fit.settings import Settings
from prefaudit.studies.trained_model import calibration_slope
from prefaudit.votes.arrays import Floats, Ints, first_rows
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog

_NOISE = (
    "sharpness_sd",
    "taste_sd",
    "position_bias_sd",
    "length_cue_sd",
    "tie_rate",
    "tie_sd",
    "seconds",
    "seconds_sd",
    "pace_sd",
)
_WORLD = ("kind", "item_sd", "response_sd", "tie_pull_sd", "length.spread", "length.median")
_SMALLER_CAMP = 0.3


@dataclass(frozen=True, eq=False)
class StandIn:
    """This is what a cluster is sent, so it holds no name, text or real vote."""

    table: pd.DataFrame
    design: ReplayDesign
    group: Ints | None
    """1 for annotators outside the largest group; None where the log names no groups."""
    clean: Scenario
    """As noisy as the log, with individual habits and tastes but no shared fault."""

    @classmethod
    def of(cls, pilot: PilotLog, draws: dict[str, Floats]) -> "StandIn":
        log, values = pilot.log, Settings(pilot, draws).values()
        keys = {f"world.{key}": f"world.{key}" for key in _WORLD} | {"protocol.gold_gap": "protocol.gold_gap"}
        keys |= {f"annotators.*.{key}": f"annotators.0.{key}" for key in _NOISE}
        fair = {"position_bias": 0, "length_cue": 0, "spammers": 0}
        base = {"version": 2, "annotators": [fair | {"name": name} for name in ("larger", "smaller")]}
        clean = validate(
            base | ({"reward_model": {}} if log.has("left_score") else {}),
            {key: values[source].value for key, source in keys.items() if source in values},
        )
        has_groups = log.has("group") and len(pilot.groups[0]) > 1
        return cls(nameless_design(log), _design(pilot), np.minimum(pilot.groups[1], 1) if has_groups else None, clean)

    def voted(self, scenario: Scenario) -> VoteLog:
        people = int(self.design.annotator.max()) + 1
        hidden = stream(scenario, "arrivals").permutation(people) < _SMALLER_CAMP * people
        votes = replay(self.design, scenario, hidden.astype(np.int64) if self.group is None else self.group)
        table = self.table.assign(winner=pd.array([vote.winner for vote in votes], dtype=TEXT))
        if "seconds" in table:
            table["seconds"] = table["seconds"] + [vote.seconds for vote in votes]
        gaps = np.array([vote.task.question.gaps[0] for vote in votes])
        if "gold" in table:
            # A benchmark's pairs have new qualities, and so new right answers.
            sided = table["gold"].isin(["left", "right"]) & (gaps != 0)
            table["gold"] = table["gold"].astype(TEXT).mask(sided, np.where(gaps > 0, "left", "right"))
        if scenario.reward_model:
            sides = [response for vote in votes for response in vote.task.question.pair]
            # Habits and tastes flatten the votes, so a calibrated model's scores are flatter than the truth.
            slope = np.nan_to_num(calibration_slope(gaps, expit([vote.log_odds for vote in votes])), nan=1.0)
            table["left_score"], table["right_score"] = slope * ready_made_scores(scenario, sides).reshape(-1, 2).T
        return VoteLog(table)


def _design(pilot: PilotLog) -> ReplayDesign:
    log = pilot.log
    sides = response_codes(log)
    rows = first_rows(sides.ravel())
    lengths = log.numbers("length").ravel()[rows]
    usual = np.exp(pilot.length_scale[0]) if pilot.length_scale else 1
    seconds = np.zeros(len(log))
    if log.has("time"):
        seconds = (log.table["time"] - log.table["time"].min()).dt.total_seconds().fillna(0).to_numpy()
    return ReplayDesign(
        log.annotator,
        sides,
        pilot.gold_side,
        log.twin | log.identical | log.equals("gold", "tie") | log.equals("gold", "both_bad"),
        seconds,
        log.items.ravel()[rows],
        np.where((lengths > 0) & bool(pilot.length_scale), lengths, usual).clip(1).astype(np.int64),
    )
