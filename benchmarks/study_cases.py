"""The simulated logs on which the audits' error rates are measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Case:
    scenario: str | Mapping[str, Any]
    present: tuple[str, ...] = ()
    """The audits whose fault is really there."""
    alter: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame.copy
    truths: Mapping[str, float] = field(default_factory=dict)
    """Planted values, by `audit.metric`."""


def _campaign(kind: str, groups: list[dict[str, Any]], correlation: float = 0.0, **protocol: Any) -> dict[str, Any]:
    """4,500 votes, a quarter of them ties between equals, with every kind of control."""
    return {
        "world": {
            "kind": kind,
            "response_sd": 0.6 if kind == "arena" else 1.0,
            "length": {"quality_correlation": correlation},
        },
        "annotators": [{"name": f"team-{number}", **group} for number, group in enumerate(groups)],
        "protocol": {"budget": 4500, "pay_per_vote": 1, "repeats": 0.05, "gold": 0.12, "twins": 0.08, "gold_gap": 3.0}
        | protocol,
    }


def _without_groups(votes: pd.DataFrame) -> pd.DataFrame:
    return votes.drop(columns="group")


def _without_texts(votes: pd.DataFrame) -> pd.DataFrame:
    """For speed, where the audit under test needs only the lengths or the scores."""
    return votes.drop(columns=["left_text", "right_text"])


def _with_copies(votes: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([votes, votes.iloc[::30]], ignore_index=True)


_HABITS = {"position_bias_sd": 0.5, "taste_sd": 0.5, "length_cue_sd": 0.2}
_HEAVY = _HABITS | {"workload_sd": 1.5}
_SIX = [_HABITS | {"size": 3}] * 2
_WORKING_LIFE = {
    "position_bias": 0,
    "length_cue": 0,
    "spammers": 0,
    "position_bias_sd": 0.5,
    "taste_sd": 0.5,
    "length_cue_sd": 0.2,
    "arrivals_per_day": 20,
    "stay_days": 2,
    "memory": 0.3,
}

CLEAN = {
    "arena, habits and tastes": Case(_campaign("arena", [_HABITS | {"size": 30}]), alter=_without_groups),
    "arena, heavy workloads, better left, longer better": Case(
        _campaign("arena", [_HEAVY | {"size": 12}, _HEAVY | {"size": 28}], 0.5, order="better_left"), ("surface",)
    ),
    "arena, six annotators": Case(_campaign("arena", _SIX)),
    "RLHF, one group noisier, true scores": Case(
        _campaign("rlhf", [{"size": 10, "sharpness": 0.7}, {"size": 30, "sharpness": 1.1}]) | {"reward_model": {}}
    ),
    "RLHF, heavy workloads, better left, longer better": Case(
        _campaign("rlhf", [_HEAVY | {"size": 12}, _HEAVY | {"size": 28}], 0.5, order="better_left"), ("surface",)
    ),
    "RLHF, six annotators": Case(_campaign("rlhf", _SIX)),
    "RLHF, shifts, churn, very heavy workloads": Case(
        _campaign("rlhf", [_WORKING_LIFE, _WORKING_LIFE | {"size": 20}], gold_gap=4.0) | {"version": 2}
    ),
}

FAULTY = {
    "position-bias": Case("position-bias", ("position",), truths={"position.effect": 0.35}),
    "length-bias": Case("length-bias", ("length", "surface"), _without_texts, truths={"length.effect": 0.4}),
    "two-tastes": Case("two-tastes", ("groups",)),
    "two-tastes, groups not given": Case("two-tastes", ("groups",), _without_groups),
    "sharp camps of 36 and 84, groups not given": Case(
        _campaign("arena", [{"size": 36, "taste": 1.5}, {"size": 84, "taste": -1.0}], budget=12_000, gold=0, twins=0),
        ("groups",),
        _without_groups,
    ),
    "spammers": Case("spammers", ("annotators", "controls", "timing")),
    "cycles": Case("cycles", ("cycles",)),
    "thin-bridge": Case("thin-bridge", ("graph",)),
    "goodhart": Case("goodhart", ("goodhart",), _without_texts),
    "overconfident": Case("overconfident", ("calibration",), _without_texts, truths={"calibration.slope": 1 / 1.6}),
    "60% ties between equals": Case(_campaign("arena", [{"tie_rate": 0.6, "sharpness": 2}]), ("ties",)),
    "guessing, 3% of rows copied": Case(
        _campaign("rlhf", [{"sharpness": 0}], budget=12_000, repeats=0.45, gold=0, twins=0, votes_per_pair=3),
        ("agreement", "integrity"),
        _with_copies,
    ),
    "guessing, many repeats": Case(
        _campaign("rlhf", [{"sharpness": 0, "tie_rate": 0}], budget=12_000, repeats=0.5, gold=0, twins=0), ("repeats",)
    ),
}
