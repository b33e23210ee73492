"""A guideline's effect on sharpness, from what it does to accuracy on gold."""

import math

import numpy as np
from scipy.stats import norm

from prefaudit.ranking.davidson import davidson_strengths
from prefaudit.simulator.schema import Effects, Scenario
from prefaudit.studies.compare_logs import compare_logs
from prefaudit.studies.fit.pilot import LEAST_CONTROLS, PilotLog
from prefaudit.votes.arrays import Floats
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog

_NORMAL = norm.ppf((np.arange(1000) + 0.5) / 1000)
_SHIFTS = np.linspace(-3, 3, 61)
"""The logs of the factors that are tried."""
_PAIRS = 4000


def gold_gains(pilot: PilotLog) -> dict[str, Floats]:
    """Draws of each arm's lead on gold over the first, as `compare` measures it, where they saw the same gold."""
    gains, is_gold = {}, pilot.log.gold & ~pilot.log.twin
    for arm, name in enumerate(pilot.arms[1:], 1):
        sides = [is_gold & (pilot.arm == each) for each in (0, arm)]
        if min(rows.sum() for rows in sides) < LEAST_CONTROLS:
            continue
        table = pilot.log.table[sides[0] | sides[1]].reset_index(drop=True)
        comparison = compare_logs(VoteLog(table.astype({"guideline": TEXT})), simulated=False)
        (gap,) = comparison.differences
        if (lead := gap.metrics.get("gold_accuracy")) and math.isfinite(lead.margin):
            se = lead.margin / norm.isf((1 - comparison.level) / 2)
            gains[name] = (lead.value if gap.arm == name else -lead.value) + se * _NORMAL
    return gains


def sharpness_for(gains: Floats, pilot: PilotLog, scenario: Scenario, others: Effects) -> Floats:
    """The log of the factor at which, with the other effects, the simulated panel's accuracy gains as much."""
    world, noise = scenario.world, np.random.default_rng(0).normal(size=(5, _PAIRS))
    spread = math.hypot(world.response_sd, world.item_sd * (world.kind == "arena"))
    is_benchmark, votes = pilot.work.gold.any(), np.bincount(pilot.groups[1][pilot.log.annotator])
    gaps = math.sqrt(2) * spread * np.abs(noise[0]) if is_benchmark else np.full(_PAIRS, scenario.protocol.gold_gap)

    def accuracy(effects: Effects, shifts: Floats) -> Floats:
        by_group = []
        for group in scenario.annotators:
            habits = (group.position_bias + effects.position_bias) * np.sign(noise[1])
            habits += math.sqrt(2) * (
                (group.length_cue + effects.length_cue) * noise[2] + group.taste * noise[3] * is_benchmark
            )
            sharpness = group.sharpness * np.exp(shifts[:, None] + group.sharpness_sd * noise[4])
            right = np.exp(np.clip(sharpness * gaps + habits, -60, 60) / 2)
            nu = 2 * effects.tie_odds * group.tie_rate / (1 - group.tie_rate)
            wrong, total = davidson_strengths(right, np.full(right.shape, nu))
            by_group.append((1 - group.spammers - group.side_clickers) * ((right - wrong) / total).mean(axis=1) / 2)
        return np.asarray(np.average(by_group, axis=0, weights=votes))

    return np.interp(accuracy(Effects(), np.zeros(1)) + gains, accuracy(others, _SHIFTS), _SHIFTS)
