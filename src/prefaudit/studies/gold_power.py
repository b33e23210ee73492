"""The gap in gold accuracy that a pilot can detect, and how much larger it must be to detect a smaller one.

These are the usual power formulas for a cluster-randomised trial (Hayes and Bennett, 1999), with people and gold pairs
as crossed clusters. `benchmarks/pilot_power.py` checks them against `compare`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import ndtri, stdtrit

from prefaudit.stats.metric import Metric

FALSE_ALARM_RATE, POWER = 0.05, 0.8
ACCURACY, PERSON_SD, PAIR_SD = 0.8, 0.08, 0.15
"""Assumed before any vote: the mean accuracy, its SD between people, and the SD of the gap between gold pairs."""
LARGEST_GAP = 2 * (1 - ACCURACY)
_MOST_TIMES, _LEAST_PEOPLE, _LEAST_PAIRS, _MOST_VOTES_EACH = 100, 20, 100, 50


@dataclass(frozen=True)
class GoldVotes:
    """Of one arm."""

    by_person: Sequence[int]
    by_judges: int = 0

    @property
    def total(self) -> int:
        return sum(self.by_person) + self.by_judges


@dataclass(frozen=True)
class Size:
    """Of each arm."""

    votes: int
    people: int
    pairs: int

    def __str__(self) -> str:
        return f"about {self.votes:,} gold votes by {self.people:,} people in each arm, on {self.pairs:,} gold pairs"


def detectable_gap(arms: Sequence[GoldVotes], pairs: int) -> float:
    """The least true gap between any two arms at which `compare` tells them apart with chance `POWER`."""
    if not pairs or not all(arm.total for arm in arms):
        return math.inf
    variances, dfs = [], []
    for arm in arms:
        # As in `compare`, a judge or an arm's only voter is not a sample, and each of their votes is a cluster.
        people = [votes for votes in arm.by_person if votes]
        people = people if len(people) > 1 else []
        squares = sum(votes**2 for votes in people)
        variances.append(ACCURACY * (1 - ACCURACY) / arm.total + PERSON_SD**2 * squares / arm.total**2)
        dfs.append(arm.total**2 / (squares + arm.total - sum(people)) - 1)
    variance = sum(sorted(variances)[-2:]) + PAIR_SD**2 / pairs
    return _standard_errors(len(arms), min(*dfs, pairs - 1)) * math.sqrt(variance)


def size_to_detect(gap: float, arms: int, people: int, pairs: int) -> Size:
    """With at least these people in an arm and these pairs, and more people until none has too many votes."""
    pairs = max(pairs, _LEAST_PAIRS, math.ceil(2 * (PAIR_SD * _standard_errors(arms, _LEAST_PAIRS) / gap) ** 2))
    people = max(people, _LEAST_PEOPLE)
    while True:
        variance = (gap / _standard_errors(arms, min(people, pairs) - 1)) ** 2
        left = variance - 2 * PERSON_SD**2 / people - PAIR_SD**2 / pairs
        if left > 0 and (votes := 2 * ACCURACY * (1 - ACCURACY) / left) <= _MOST_VOTES_EACH * people:
            return Size(10 * math.ceil(votes / 10), people, pairs)
        people += 1


def times_as_large(found: Metric, alpha: float, gap: float) -> int | None:
    """How much a study must grow to detect `gap`, given the difference that it `found` at level `alpha`."""
    if not found.se or not math.isfinite(found.se):
        return None
    normal = -ndtri(alpha / 2)
    # What Student's quantile adds to the normal one shrinks about as the number of clusters grows.
    excess = max(0.0, found.margin / found.se - normal)
    for times in range(1, _MOST_TIMES + 1):
        if (normal + excess / times + ndtri(POWER)) * found.se / math.sqrt(times) <= gap:
            return times
    return None


def _standard_errors(arms: int, df: float) -> float:
    # It brings scikit-learn, which a design of one guideline has no other use for.
    from prefaudit.studies.log_measures import LOG_MEASURES

    alpha, df = FALSE_ALARM_RATE / (len(LOG_MEASURES) * math.comb(arms, 2)), max(df, 1)
    return float(stdtrit(df, 1 - alpha / 2) + stdtrit(df, POWER))
