"""A screen of pairs by the user's own scores, in terms that they can act on and check."""

import math

from scipy.stats import norm

from prefaudit.simulator.schema import Scenario


def gap_that_keeps(share: float, scenario: Scenario) -> float:
    """The `least_gap` that this share of candidate pairs reaches."""
    return float(f"{_sd_of_gaps(scenario) * norm.isf(share / 2):.3g}")


def share_kept(scenario: Scenario) -> float:
    protocol = scenario.protocol
    if protocol.selection == "closest":
        return protocol.keep_share
    return float(2 * norm.sf(protocol.least_gap / _sd_of_gaps(scenario)))


def screen_accuracy(scenario: Scenario) -> float:
    """The share of pairs that scores with the scenario's `screening_noise` put in their true order."""
    return 1 - math.atan2(scenario.protocol.screening_noise, _sd_of_quality(scenario)) / math.pi


def _sd_of_quality(scenario: Scenario) -> float:
    world = scenario.world
    return math.hypot(world.response_sd, world.item_sd * (world.kind == "arena"))


def _sd_of_gaps(scenario: Scenario) -> float:
    return math.sqrt(2) * math.hypot(_sd_of_quality(scenario), scenario.protocol.screening_noise) or 1.0
