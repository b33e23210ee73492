"""A guideline's effect on sharpness, from what it does to accuracy on gold."""

import math

import numpy as np
from scipy.stats import norm

from prefaudit.ranking.davidson import davidson_strengths
from prefaudit.simulator.schema import Effects, Scenario
from prefaudit.stats.estimate import Estimate
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.votes.arrays import Floats

_NORMAL = norm.ppf((np.arange(1000) + 0.5) / 1000)
_SHIFTS = np.linspace(-3, 3, 61)
"""The logs of the factors that are tried."""
_PAIRS = 4000


def sharpness_for(gain: Estimate, pilot: PilotLog, scenario: Scenario, others: Effects) -> Floats:
    """Draws of the log of the factor at which, with the other effects, the simulated panel gains as much accuracy."""
    world, noise = scenario.world, np.random.default_rng(0).normal(size=(5, _PAIRS))
    spread = math.hypot(world.response_sd, world.item_sd * (world.kind == "arena"))
    is_benchmark, votes = pilot.work.gold.any(), np.bincount(pilot.groups[1][pilot.log.annotator])
    gaps = math.sqrt(2) * spread * np.abs(noise[0]) if is_benchmark else np.full(_PAIRS, scenario.protocol.gold_gap)

    def accuracy(effects: Effects, shifts: Floats) -> Floats:
        by_group = []
        for group in scenario.annotators:
            habits = (group.position_bias + effects.position_bias) * np.sign(noise[1])
            habits += math.sqrt(2) * (group.length_cue + effects.length_cue) * noise[2]
            habits += math.sqrt(2) * group.taste * noise[3] * is_benchmark  # hidden gold is neutral in style
            sharpness = group.sharpness * np.exp(shifts[:, None] + group.sharpness_sd * noise[4])
            right = np.exp(np.clip(sharpness * gaps + habits, -60, 60) / 2)
            nu = 2 * effects.tie_odds * group.tie_rate / (1 - group.tie_rate)
            wrong, total = davidson_strengths(right, np.full(right.shape, nu))
            by_group.append((1 - group.spammers - group.side_clickers) * ((right - wrong) / total).mean(axis=1) / 2)
        return np.asarray(np.average(by_group, axis=0, weights=votes))

    gains = gain.value + gain.se * _NORMAL
    return np.interp(accuracy(Effects(), np.zeros(1)) + gains, accuracy(others, _SHIFTS), _SHIFTS)
