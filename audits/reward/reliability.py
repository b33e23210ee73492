"""What a reliability diagram shows, as one figure and as single votes."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from prefaudit.stats.accuracy import credit
from prefaudit.stats.metric import Metric
from prefaudit.stats.reliability import Bin, Reliability
from prefaudit.votes.arrays import Floats
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog


def error_beyond_noise(found: Reliability) -> Metric:
    """A flag rests on its value, and a clear on the top of its interval."""
    low, high = found.ece_limits
    return Metric("Calibration error beyond noise", "share", found.size, min(low, found.size), high)


def favourite_wins(part: Bin) -> Metric:
    return Metric.of("Favourite wins", "share", replace(part.excess, value=part.confidence - part.excess.value))


def examples(found: Reliability, log: VoteLog, log_odds: Floats) -> dict[str, list[Example]]:
    """From the level of confidence at which the model is furthest out."""
    confidence = expit(np.abs(log_odds))
    place, worst = max(enumerate(found.bins), key=lambda each: abs(each[1].excess.value) * each[1].votes)
    is_modest = worst.excess.value < 0
    rows = (found.bin_of_vote == place) & (credit(log_odds, log.left_credit) == is_modest)

    def note(row: int) -> str:
        return (
            f"The model gives the {'winner' if is_modest else 'loser'} a chance of {confidence[row]:.0%}, "
            f"where such favourites win {favourite_wins(worst).value:.0%} of the time."
        )

    subject = "the model being too unsure" if is_modest else "the model being too sure"
    return {subject: typical_examples(log, rows, confidence, note)}
