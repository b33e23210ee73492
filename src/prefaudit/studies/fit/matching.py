"""Moving a scenario's estimates so that its votes look as they did before some other value was changed.

This is the method of moments. Each estimate answers for one statistic, such as `length_cue` for how often the longer
response wins. The statistics are expectations of the simulator's model of a vote, taken over Sobol' (1967) points that
stand for pairs and for people, so they are smooth and need no campaign.
"""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy.optimize import least_squares
from scipy.special import ndtri
from scipy.stats import qmc

from prefaudit.ranking.davidson import davidson_strengths
from prefaudit.simulator.responses import ITEM_STYLE_SD
from prefaudit.simulator.schema import Group, Protocol, World
from prefaudit.simulator.schema.section import Section, limits
from prefaudit.simulator.traits import SIDE_CLICKERS_SHARE
from prefaudit.votes.arrays import Floats

SHARED: dict[str, type[Section]] = {"item_sd": World, "response_sd": World, "gold_gap": Protocol}
OWN = ("position_bias", "length_cue", "tie_rate", "position_bias_sd", "length_cue_sd", "tie_sd")
_PAIRS, _PEOPLE = 512, 32
_TOLERANCE = 0.01
_CARELESS_TIME = 0.2

Numbers = Mapping[str, float]
"""The values of the world and of one group, by the last part of their keys, and `is_arena`."""


def rematched(before: Numbers, after: Numbers, free: list[str]) -> dict[str, float] | None:
    """Values for the `free` names that give `after` the statistics of `before`. None if there are none."""
    wanted = _statistics(before)

    def misses(values: Floats) -> Floats:
        found = _statistics({**after, **dict(zip(free, values.tolist(), strict=True))})
        return np.array([found[name] - wanted[name] for name in free])

    start = np.array([after[name] for name in free])
    if not free or np.abs(misses(start)).max() < 1e-9:
        return {}
    least, most = np.array([limits(SHARED.get(name, Group), name) for name in free]).T
    # An SD's statistic has no slope at 0, so the search starts just inside the limits.
    solution = least_squares(misses, np.clip(start, least + 0.05, most - 0.05), bounds=(least, most), max_nfev=30)
    # How far people differ is known too loosely to rule a value out.
    if any(abs(miss) > _TOLERANCE for name, miss in zip(free, solution.fun, strict=True) if name not in OWN[3:]):
        return None
    return dict(zip(free, solution.x.tolist(), strict=True))


@cache
def _normal_points(count: int, dimensions: int) -> Floats:
    """A row for each dimension, with mean 0, variance 1 and no correlation."""
    points = ndtri(qmc.Sobol(dimensions, scramble=False).random(count) + 0.5 / count)
    left, _, right = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.asarray(math.sqrt(count) * (left @ right).T)


def _statistics(given: Numbers) -> dict[str, float]:
    """Each under the name of the estimate that answers for it. Arrays have a row a pair and a column a person."""
    item, response, noise, item_style, own_style, tie_pull = math.sqrt(2) * _normal_points(_PAIRS, 6)[..., None]
    people = dict(
        zip(("sharpness", "taste", "position_bias", "length_cue", "tie"), _normal_points(_PEOPLE, 5), strict=True)
    )
    taste, position, cue = (
        given[name] + given[f"{name}_sd"] * people[name] for name in ("taste", "position_bias", "length_cue")
    )
    sharpness = given["sharpness"] * np.exp(given["sharpness_sd"] * people["sharpness"])
    nu = 2 * given["tie_rate"] / (1 - given["tie_rate"]) * np.exp(given["tie_sd"] * people["tie"])

    item_sd = given["item_sd"] * given["is_arena"]
    quality, spread = item_sd * item + given["response_sd"] * response, math.hypot(item_sd, given["response_sd"])
    correlation = given["quality_correlation"] if spread else 0.0
    length = correlation * quality / (spread or 1) + math.sqrt(1 - correlation**2) * noise
    style = ITEM_STYLE_SD * (item_style + own_style) if given["is_arena"] else own_style

    # The careless vote faster, which gives them more of the votes where breaks are short.
    haste = (1 + given["rest"]) / (_CARELESS_TIME + given["rest"])
    pace = 1 + (haste - 1) * (given["spammers"] + given["side_clickers"])
    honest, clicking = (1 - given["spammers"] - given["side_clickers"]) / pace, haste * given["side_clickers"] / pace
    habits = position + cue * length
    lean, tie = _vote(habits + sharpness * quality + taste * style, nu * np.exp(given["tie_pull_sd"] * tie_pull))
    on_gold = _vote(habits + sharpness * given["gold_gap"], nu)[0]
    by_pair = honest * lean.mean(axis=1, keepdims=True)
    return {
        "item_sd": math.hypot((by_pair * item).mean(), (by_pair * item_style).mean()),
        "response_sd": float(np.square(by_pair).mean()),  # agreement
        "gold_gap": honest * on_gold.mean(),
        "position_bias": by_pair.mean() + clicking * (2 * SIDE_CLICKERS_SHARE - 1),
        "length_cue": (by_pair * length).mean(),
        "tie_rate": honest * tie.mean(),
        "position_bias_sd": lean.mean(axis=0).std(),
        "length_cue_sd": (lean * length).mean(axis=0).std(),
        "tie_sd": tie.mean(axis=0).std(),
    }


def _vote(log_odds: Floats, nu: Floats) -> tuple[Floats, Floats]:
    """The chance of left less that of right, and the chance of a tie."""
    left = np.exp(np.clip(log_odds, -60, 60) / 2)
    right, total = davidson_strengths(left, nu)
    return (left - right) / total, nu / total
