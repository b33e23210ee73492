"""What is measured alike in a pilot and in the campaigns simulated from it. NaN is what a log cannot show."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.ranking.leaderboard import leaderboard
from prefaudit.stats.agreement import answers, comparisons, from_others
from prefaudit.stats.length import longer_wins
from prefaudit.stats.metric import Metric, Quantity, Unit
from prefaudit.studies.fit.form import skips_in
from prefaudit.studies.fit.grades import MOST_GRADES, grades_of
from prefaudit.studies.fit.pilot import days_spanned
from prefaudit.studies.log_measures import LOG_MEASURES
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct
from prefaudit.votes.log import FEW_VOTERS, VoteLog

_LEAST_VOTES = 30


@dataclass(frozen=True, eq=False)
class _Log:
    log: VoteLog

    @cached_property
    def scores(self) -> pd.DataFrame | None:
        if self.log.ordinary.regime != "arena":
            return None
        try:
            table = leaderboard(self.log).table
        except InputError:  # no finite scores
            return None
        scored = table[table["status"] == "ok"]
        return scored if len(scored) > 2 else None

    def measure(self, name: str) -> float:
        tally = LOG_MEASURES[name][1](self.log)
        return tally.mean if len(tally.rows) >= _LEAST_VOTES else math.nan

    def seconds(self, share: float) -> float:
        seconds = self.log.seconds
        return float(np.quantile(seconds[seconds > 0], share)) if (seconds > 0).sum() >= _LEAST_VOTES else math.nan

    def annotators(self) -> float:
        return distinct(self.log.annotator) if self.log.has("annotator") else math.nan

    def busiest_fifth(self) -> float:
        workloads = np.sort(np.bincount(self.log.annotator))[::-1]
        return workloads[: len(workloads) // 5].sum() / len(self.log) if len(workloads) > FEW_VOTERS else math.nan

    def days(self) -> float:
        return days_spanned(self.log)

    def score_spread(self) -> float:
        return math.nan if self.scores is None else self.scores["score"].std()

    def margin(self) -> float:
        return math.nan if self.scores is None else (self.scores["high"] - self.scores["score"]).median()

    def shared_ties(self) -> float:
        log = self.log.ordinary
        others = from_others(log, answers(log))[~log.decisive]
        enough = log.knows_responses and others.sum() >= _LEAST_VOTES
        return others[:, 2].sum() / others.sum() if enough else math.nan

    def both_bad(self) -> float:
        return _mean(self.log.ordinary.both_bad, ~self.log.ordinary.identical)

    def skips(self) -> float:
        return skips_in(self.log) / (skips_in(self.log) + self.log.votes)

    @cached_property
    def _grades(self) -> Ints:
        return grades_of(self.log.informative)

    def top_grade(self) -> float:
        top = self._grades.max(initial=0)
        return _mean(self._grades == top, self._grades > 0) if top > 1 else math.nan

    def middle_grade(self) -> float:
        return _mean(self._grades == 2, self._grades > 0) if self._grades.max(initial=0) == MOST_GRADES else math.nan

    def top_grades_agreement(self) -> float:
        """How much more often others pick the same side after the top grade than after the lowest."""
        log, top = self.log.informative, self._grades.max(initial=0)
        if top < 2 or not (log.has("annotator") and log.knows_responses):
            return math.nan
        own = answers(log)[:, :2]
        agreeing, compared = comparisons(own, from_others(log, own))
        share = agreeing / np.maximum(compared, 1e-9)
        return _mean(share, (self._grades == top) & (compared > 0)) - _mean(share, (self._grades == 1) & (compared > 0))

    def much_longer_wins(self) -> float:
        log = self.log.informative
        left, right = np.log(np.maximum(log.numbers("length"), 1))
        gaps = np.nan_to_num(np.abs(left - right))
        return _mean(longer_wins(log), gaps > np.quantile(gaps, 0.8))

    def ties_among_the_weak(self) -> float:
        log = self.log.ordinary
        if self.scores is None or log.decisive.all():
            return math.nan
        strength = self.scores["score"].reindex(log.item_names).to_numpy()[log.items].sum(axis=0)
        middle = np.nanmedian(strength)
        return _mean(~log.decisive, strength < middle) - _mean(~log.decisive, strength > middle)

    def later_ties(self) -> float:
        log = self.log.ordinary
        if not log.has("time") or log.decisive.all():
            return math.nan
        time = log.table["time"]
        return _mean(~log.decisive, (time > time.median()).to_numpy()) - _mean(
            ~log.decisive, (time < time.median()).to_numpy()
        )


def _mean(values: Floats | Mask, rows: Mask) -> float:
    return float(values[rows].mean()) if rows.sum() >= _LEAST_VOTES else math.nan


@dataclass(frozen=True)
class Statistic:
    label: str
    unit: Unit
    of: Callable[[_Log], float]
    is_fitted: bool
    """Whether some value of the scenario was aimed at it."""
    if_missed: str
    """What the simulator leaves out that could cause it, or what it puts in doubt."""
    quantity: Quantity | None = None

    def metric(self, value: float, low: float | None = None, high: float | None = None) -> Metric:
        return Metric(self.label, self.unit, value, low, high, quantity=self.quantity)


def _measured(name: str, is_fitted: bool, if_missed: str) -> Statistic:
    outcome = LOG_MEASURES[name][0]
    return Statistic(outcome.label, outcome.unit, partial(_Log.measure, name=name), is_fitted, if_missed)


_PANEL, _TIME = "Plans for the panel's size are in doubt.", "Days and hourly costs are in doubt."
_SCALE = "The worth of a graded scale is in doubt."
STATISTICS = {
    "tie_share": _measured("tie_share", True, "Plans for the tie rule are in doubt."),
    "both_bad_share": Statistic(
        '"Both bad"', "share", _Log.both_bad, True, "The votes that name a side are miscounted."
    ),
    "skip_share": Statistic("Tasks skipped", "share", _Log.skips, True, _TIME),
    "top_grade_share": Statistic("Wins with the top grade", "share", _Log.top_grade, True, _SCALE),
    "middle_grade_share": Statistic("Wins with the middle grade", "share", _Log.middle_grade, True, _SCALE),
    "agreement": _measured("agreement", True, "The worth of a second vote on a pair is misjudged."),
    "left_share": _measured("left_share", True, "The better response may have been on one side more often."),
    "longer_share": _measured("longer_share", True, "Length may go with the item, or not pull in a straight line."),
    "gold_accuracy": _measured("gold_accuracy", True, "Plans for a firing rule are in doubt."),
    "padded_share": _measured("padded_share", True, "Padding does not pull as ordinary length does."),
    "score_spread": Statistic(
        "SD of the items' scores", "amount", _Log.score_spread, True, "Plans for a ranking are in doubt."
    ),
    "seconds": Statistic("Median time per vote", "amount", partial(_Log.seconds, share=0.5), True, _TIME, "second"),
    "annotators": Statistic("Annotators who voted", "count", _Log.annotators, True, _PANEL),
    "busiest_fifth": Statistic("Votes by the busiest fifth", "share", _Log.busiest_fifth, True, _PANEL),
    "days": Statistic("Time taken", "amount", _Log.days, True, _TIME, "day"),
    "margin": Statistic("Median margin of a score", "amount", _Log.margin, False, "Plans for a ranking are in doubt."),
    "consistency": _measured("consistency", False, "People may remember their answers: set `memory`."),
    "shared_ties": Statistic(
        "Ties that a second annotator shares",
        "share",
        _Log.shared_ties,
        True,
        "Some pairs invite ties for a reason other than being close.",
    ),
    "top_grade_agreement": Statistic(
        "Extra agreement with the top grade", "points", _Log.top_grades_agreement, False, _SCALE
    ),
    "weak_ties": Statistic(
        "Extra ties between weak items",
        "points",
        _Log.ties_among_the_weak,
        False,
        'A tie may also mean that both are bad, or both good. The simulator has only an answer "Both bad" for that.',
    ),
    "much_longer_share": Statistic(
        "Longer wins, where lengths differ most",
        "share",
        _Log.much_longer_wins,
        False,
        "Length may go with the item, or not pull in a straight line.",
    ),
    "later_ties": Statistic(
        "Extra ties in the second half",
        "points",
        _Log.later_ties,
        False,
        "Habits, the panel or the pairs changed during the pilot.",
    ),
    "slow_seconds": Statistic(
        "Time per vote, slowest 5%", "amount", partial(_Log.seconds, share=0.95), False, _TIME, "second"
    ),
}


def statistics(log: VoteLog) -> dict[str, float]:
    measured = _Log(log)
    return {name: float(statistic.of(measured)) for name, statistic in STATISTICS.items()}
