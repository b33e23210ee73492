"""What a plan can aim at, and how one simulated campaign is scored on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.runner import run_audits
from prefaudit.audits.core.thresholds import choose_thresholds
from prefaudit.errors import InputError, require_choice
from prefaudit.simulator.campaign import Campaign, Record
from prefaudit.simulator.schema import Guideline, Scenario
from prefaudit.simulator.simulation import vote_log
from prefaudit.stats.metric import Metric
from prefaudit.studies.compare_logs import compare_logs
from prefaudit.studies.labels import Labels
from prefaudit.studies.plan.delivery import Delivery
from prefaudit.studies.trained_model import trained_model_scores
from prefaudit.votes.log import VoteLog

_OVERWHELMING = 4.0
"""The cap on evidence, which is an estimate's distance from no effect in margins of error."""


class Score(NamedTuple):
    quality: float
    """From 0 to 1. For a power, whether this campaign showed the effect."""
    surrogate: float
    """What the search maximises. It rises with the quality, and is less noisy."""
    delivery: Delivery


@dataclass(frozen=True)
class Goal:
    name: str
    label: str
    meaning: str
    score: Callable[[Scenario], Score]
    is_power: bool = False
    twins: tuple[float, ...] = (0.0,)
    """The shares of padded twins worth trying."""

    def metric(self, *numbers: float) -> Metric:
        """From a value and its interval."""
        return Metric(self.label, "share", *(min(1.0, max(0.0, float(number))) for number in numbers))


def _labels(record: Record) -> Labels:
    if not (labels := Labels(record)).votes:
        raise InputError("Every vote was on a control.")
    return labels


def _accuracy(scenario: Scenario) -> Score:
    record = Campaign(scenario).run()
    scores = trained_model_scores(_labels(record))
    return Score(scores["accuracy"], scores.get("spearman", 0.0), Delivery.of(record))


def _ranking(scenario: Scenario) -> Score:
    record = Campaign(scenario).run()
    # With few items, the share of their pairs in the right order is very noisy. Its expectation is used in its place,
    # which for jointly normal scores and truths with correlation r is 1 - arccos(r) / pi.
    share = 1 - math.acos(min(1.0, np.nan_to_num(_labels(record).leaderboard()["correlation"]))) / math.pi
    return Score(share, share, Delivery.of(record))


def _bias_is_flagged(audit: str, metric: str, scenario: Scenario) -> Score:
    record = Campaign(scenario).run()
    context = Context(VoteLog(vote_log(record, with_texts=False)))
    finding = run_audits(context, choose_thresholds([audit], {}))[audit]
    evidence = _evidence(finding.metrics[metric], 0.5) if metric in finding.metrics else 0.0
    return Score(float(finding.verdict == "flag"), evidence, Delivery.of(record))


def _told_apart(guidelines: Sequence[Guideline], scenario: Scenario) -> Score:
    """Each arm has half the money and half the people, and both work on the same pairs."""
    halves = {
        "annotators": [group.model_copy(update={"size": math.ceil(group.size / 2)}) for group in scenario.annotators],
        "protocol": scenario.protocol.model_copy(update={"budget": scenario.protocol.budget / 2}),
    }
    records, logs = [], []
    for arm, guideline in enumerate(guidelines):
        changes = halves | {"guideline": guideline, "seed": 2 * scenario.seed + arm}
        records.append(Campaign(scenario.model_copy(update=changes), world_seed=scenario.seed).run())
        votes = vote_log(records[-1], with_texts=False)
        logs.append(votes.assign(guideline=str(arm), annotator=f"{arm}/" + votes["annotator"]))
    (difference,) = compare_logs(VoteLog(pd.concat(logs, ignore_index=True)), simulated=True).differences
    evidence = max(
        (_evidence(metric, 0) for name, metric in difference.metrics.items() if name != "seconds"), default=0
    )
    return Score(float(evidence > 1), evidence, Delivery.of(*records))


def _evidence(metric: Metric, null: float) -> float:
    return min(_OVERWHELMING, abs(metric.value - null) / max(metric.margin, 1e-9))


GOALS = {
    goal.name: goal
    for goal in (
        Goal("accuracy", "Reward-model accuracy", "New pairs that it puts in their true order.", _accuracy),
        Goal(
            "ranking",
            "Ranking precision",
            "The chance that the leaderboard puts two items like these in their true order.",
            _ranking,
        ),
        Goal(
            "position",
            "Power to detect position bias",
            "Campaigns in which the audit flags the scenario's position_bias.",
            partial(_bias_is_flagged, "position", "left_share"),
            is_power=True,
        ),
        Goal(
            "length",
            "Power to detect length bias",
            "Campaigns in which the audit flags the scenario's length_cue.",
            partial(_bias_is_flagged, "length", "padded_share"),
            is_power=True,
            twins=(0.1, 0.25, 0.4),
        ),
        Goal(
            "guidelines",
            "Power to tell the guidelines apart",
            "Trials, with half the money and the panel for each, in which compare shows a difference besides time.",
            partial(_told_apart, ()),
            is_power=True,
            twins=(0.0, 0.1, 0.25),
        ),
    )
}


def choose_goal(name: str | None, scenario: Scenario, guidelines: Sequence[Guideline]) -> Goal:
    """By default, what such a campaign is usually for."""
    is_arena = scenario.world.kind == "arena"
    name = name or ("guidelines" if guidelines else "ranking" if is_arena else "accuracy")
    require_choice("goal", name, GOALS)
    if name == "ranking" and not (is_arena and scenario.world.item_sd and scenario.world.items > 2):
        raise InputError("A ranking takes an arena of three or more items that differ. Try --goal accuracy.")
    if len(guidelines) != (2 if name == "guidelines" else 0):
        raise InputError("The goal 'guidelines' takes --guideline FILE twice, and no other goal takes it.")
    for guideline in guidelines:
        if guideline.priority and not scenario.world.objective:
            raise InputError(f"The priority of guideline {guideline.name} needs world.objective in the scenario.")
    return replace(GOALS[name], score=partial(_told_apart, guidelines)) if guidelines else GOALS[name]
