"""What can be measured in one arm of a real log. Each measure is a ratio of sums over votes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prefaudit.stats.agreement import answers, comparisons, from_others, repeated_votes
from prefaudit.stats.length import longer_wins
from prefaudit.studies.outcomes import OUTCOMES, Outcome
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.log import VoteLog


@dataclass(frozen=True)
class Tally:
    rows: Ints
    """Places in the log of all arms."""
    value: Floats
    weight: Floats
    of_vote_pairs: bool = False
    """Each comparison of two votes is listed under both."""

    @property
    def mean(self) -> float:
        return float(np.average(self.value, weights=self.weight))


def _tally(log: VoteLog, rows: Mask | Ints, value: Floats | Mask) -> Tally:
    return Tally(log.numbering[rows], value[rows].astype(float), log.weight[rows])


def _gold_accuracy(log: VoteLog) -> Tally:
    names_a_side = log.gold_side != 0
    right = np.where(names_a_side, log.credit_of(log.equals("gold", "left")), ~log.decisive)
    return _tally(log, log.gold & ~log.twin, right)


def _gold_picks(log: VoteLog) -> Tally:
    return _gold_accuracy(log.select(log.decisive))


def _agreement(log: VoteLog) -> Tally:
    log = log.informative
    own = answers(log)[:, :2]
    agreeing, compared = comparisons(own, from_others(log, own))
    rows = (compared > 0) & (log.has("annotator") and log.knows_responses)
    return Tally(log.numbering[rows], agreeing[rows] / compared[rows], compared[rows], True)


def _consistency(log: VoteLog) -> Tally:
    log = log.informative
    earlier, later = repeated_votes(log)
    same = np.zeros(len(log))
    same[later] = log.first_credit[earlier] == log.first_credit[later]
    return _tally(log, later if log.has("annotator") and log.knows_responses else later[:0], same)


def _ties(log: VoteLog) -> Tally:
    return _tally(log.ordinary, ~log.ordinary.identical, ~log.ordinary.decisive)


def _left_share(log: VoteLog) -> Tally:
    log = log.informative
    return _tally(log, ~log.equals("display_order", "unknown"), log.left_credit)


def _longer_share(log: VoteLog) -> Tally:
    log = log.informative
    wins = longer_wins(log)
    return _tally(log, ~np.isnan(wins), wins)


def _padded_share(log: VoteLog) -> Tally:
    return _tally(log, log.twin, log.credit_of(log.equals("padded", "left")))


def _seconds(log: VoteLog) -> Tally:
    seconds = log.seconds
    timed = seconds > 0
    return _tally(log, timed, np.minimum(seconds, np.quantile(seconds[timed], 0.95)) if timed.any() else seconds)


LOG_MEASURES: dict[str, tuple[Outcome, Callable[[VoteLog], Tally]]] = {
    "gold_accuracy": (
        Outcome("Gold accuracy", "share", "On the same gold pairs in the same mix, with a tie as half right.", 1),
        _gold_accuracy,
    ),
    "gold_picks": (
        Outcome("Gold accuracy without ties", "share", "The same, where a side was picked.", 1),
        _gold_picks,
    ),
    "agreement": (OUTCOMES["agreement"], _agreement),
    "consistency": (
        Outcome("Self-consistency", "share", "Of an annotator's two decisive votes on a pair."),
        _consistency,
    ),
    "tie_share": (OUTCOMES["tie_share"], _ties),
    "left_share": (Outcome("Left wins", "share", "Position bias, if sides were assigned at random."), _left_share),
    "longer_share": (Outcome("Longer response wins", "share", "An association: longer may be better."), _longer_share),
    "padded_share": (Outcome("Padded twin wins", "share", "Length bias; 50% is fair."), _padded_share),
    "seconds": (
        Outcome("Time per vote", "amount", "The mean, with the slowest 5% capped.", quantity="second"),
        _seconds,
    ),
}
