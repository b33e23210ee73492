"""Each annotator's votes, day by day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prefaudit.stats.records import named, occasions
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

LEAST_DAYS = 3
"""One to show how someone works, and two to tell a change from a bad day."""
_LEAST_VOTES = 20
_REGULAR_HOURS = 0.5
"""The length of the mean of someone's times of day, on the unit circle."""


class Lookup:
    """The rows that have given codes, in a time that does not grow with the log."""

    def __init__(self, codes: Ints) -> None:
        self.codes = codes
        self._order, self._sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
        self._ends = np.cumsum(self._sizes)

    def rows(self, codes: Ints) -> Ints:
        codes = np.unique(codes)
        sizes = self._sizes[codes]
        return self._order[np.repeat(self._ends[codes] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())]


@dataclass(frozen=True, eq=False)
class Workdays:
    """A workday is one annotator's votes on one day. They are numbered by annotator, and then in order of time."""

    log: VoteLog
    time: Floats
    """For each vote, in days since 1970; NaN where it has none."""
    workday: Ints
    """For each vote. Someone's votes without a time have a number of their own."""
    weight: Floats
    """For each vote. Those of one ranking, or on one pair in one day, count once together. Twins count for nothing."""

    @classmethod
    def of(cls, log: VoteLog) -> "Workdays":
        time = log.column("time")
        days = (time - pd.Timestamp(0, tz=time.dt.tz)).dt.total_seconds().to_numpy(float) / 86_400
        workday = joint_codes(log.annotator, _whole(days - _start_of_day(log.annotator, days)[log.annotator]))
        weight = log.weight * (log.gold | ~log.identical) * ~log.twin
        if log.knows_responses or log.has("ballot"):
            occasion = joint_codes(workday, occasions(log, np.ones(len(log), dtype=bool)))
            weight = weight / np.maximum(np.bincount(occasion, weight), 1)[occasion]
        return cls(log, days, workday, weight)

    @cached_property
    def date(self) -> Ints:
        """A code for each vote's date in the calendar."""
        return joint_codes(_whole(self.time))

    @cached_property
    def task(self) -> Ints:
        """A code for each vote's subset and guideline."""
        return joint_codes(self.log.codes("subset"), self.log.codes("guideline"))

    @cached_property
    def owner(self) -> Ints:
        """For each workday, its annotator."""
        return self.log.annotator[first_rows(self.workday)]

    @cached_property
    def followed(self) -> Mask:
        """For each workday: it has a date, and its annotator worked enough to show a change."""
        dated = ~np.isnan(self.time[first_rows(self.workday)])
        days, votes = (np.bincount(self.owner, dated * each) for each in (1, np.bincount(self.workday, self.weight)))
        return dated & (named(self.log) & (days >= LEAST_DAYS) & (votes >= _LEAST_VOTES))[self.owner]

    @cached_property
    def people(self) -> int:
        """How many are followed."""
        return distinct(self.owner[self.followed])

    def rows_of(self, annotator: int) -> Ints:
        """Their votes that have a time."""
        rows = self._by_annotator.rows(np.array([annotator]))
        return rows[~np.isnan(self.time[rows])]

    @cached_property
    def _by_annotator(self) -> Lookup:
        return Lookup(self.log.annotator)


def _whole(days: Floats) -> Ints:
    return np.floor(np.where(np.isnan(days), np.nanmin(days) - 1, days)).astype(np.int64)


def _start_of_day(annotator: Ints, days: Floats) -> Floats:
    """Opposite each person's usual hour, so that a shift which crosses midnight in UTC is still one day."""
    dated = ~np.isnan(days)
    angle = 2 * np.pi * np.nan_to_num(days % 1)
    across, along = (np.bincount(annotator, dated * part(angle)) for part in (np.sin, np.cos))
    is_regular = np.hypot(across, along) > _REGULAR_HOURS * np.bincount(annotator, dated)
    return np.where(is_regular, np.arctan2(across, along) / (2 * np.pi) - 0.5, 0).round(6)
