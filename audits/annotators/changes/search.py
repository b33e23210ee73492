"""Who changed, and when.

People's Bayes factors are multiplied to ask whether anyone did. Names then follow with false discoveries controlled,
by the Benjamini-Hochberg rule on their inverses.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from prefaudit.audits.annotators.changes.forecasts import Forecaster, Forecasts
from prefaudit.audits.annotators.changes.scan import Scanner, Stretch
from prefaudit.audits.annotators.changes.witnesses import Witnesses
from prefaudit.audits.annotators.changes.workdays import Workdays
from prefaudit.audits.core.context import Context
from prefaudit.stats.multiplicity import FALSE_DISCOVERY_RATE, adjusted
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct
from prefaudit.votes.log import VoteLog

Status = Literal["changed", "improved", "in doubt"]

PART_OF_ALPHA = 0.25
"""Of an audit's false-alarm budget, where the log can show a change."""
CARELESS_FALLS = ("chance", "left", "right")
_MOST_ROUNDS = 5
_BORNE_OUT, _FOR_CHOOSING_THE_SET = 1.0, 2.0
"""Log-likelihood ratios."""
_DOUBT = 2.0
"""A Bayes factor for each person who is followed."""


@dataclass(frozen=True, eq=False)
class Change:
    stretch: Stretch
    status: Status
    """`improved` is a proven poor start. `in doubt` is a fall that is too short, or that may not be their own."""
    usual: Ints
    """Their votes outside any stretch."""
    share: Floats
    """Of everyone's votes, on each date."""


@dataclass(frozen=True, eq=False)
class _Case:
    stretch: Stretch
    usual: Ints
    began_well: bool
    borne_out: float
    """The log-likelihood ratio against harder pairs; 0 where something else could explain the fall."""
    witnesses_kept_up: bool


class Changes:
    """All that does not depend on how strictly it is judged."""

    def __init__(self, context: Context, days: Workdays) -> None:
        self.days, self._people = days, distinct(days.owner[days.followed])
        self.forecasts, stretches, self._unsettled = _search(days, context, self._people)
        self._votes_by_date = np.bincount(days.date, days.log.weight)
        self._witnesses = Witnesses(context, days, self.forecasts) if stretches else None
        self._cases = _hear(self._witnesses, days, stretches) if self._witnesses else []

    def decide(self, alpha: float, falls: Collection[str] = CARELESS_FALLS) -> list[Change]:
        """The strongest evidence first. Only these `falls` are faults, and others can do no more than raise a doubt.

        Where nobody changed, someone is named with a chance of at most `alpha`.
        """
        # Harder pairs for a few people are themselves rare, so this second test is held to about the root of `alpha`.
        strong = _BORNE_OUT - np.log(alpha) / 2
        cases = [
            case
            for case in self._cases
            if case.stretch.fall in falls and case.borne_out >= (_BORNE_OUT if case.witnesses_kept_up else strong)
        ]
        p_values = np.exp(-np.array([max(case.stretch.evidence, 0) for case in cases]))
        rates = adjusted(np.pad(p_values, (0, max(0, self._people - len(cases))), constant_values=1))
        cases = [case for case, rate in zip(cases, rates, strict=False) if rate <= FALSE_DISCOVERY_RATE]
        fell = [case for case in cases if case.began_well]
        # A poor start is no accusation, and must not open the way to one.
        proven = fell if self._prove(fell, alpha, strong) else []
        proven = proven + ([case for case in cases if not case.began_well] if self._prove(cases, alpha, strong) else [])
        found = []
        for case in self._cases:
            if case in proven:
                found.append(self._change(case, "changed" if case.began_well else "improved"))
            elif self._is_in_doubt(case.stretch, is_explained=bool(proven)):
                found.append(self._change(case, "in doubt"))
        return found

    def _prove(self, cases: list[_Case], alpha: float, strong: float) -> bool:
        if not cases or not self._witnesses:
            return False
        # Each person has changed with a prior chance of 1 in one more than their number.
        best = {case.stretch.annotator: case.stretch.evidence for case in reversed(cases)}
        if np.logaddexp(0, np.array(list(best.values())) - np.log(self._people)).sum() - 1 < -np.log(alpha):
            return False
        if max(case.borne_out for case in cases) >= strong:
            return True
        stretches = [case.stretch for case in cases]
        together = sum(self._witnesses.against(stretches, on_gold=on_gold)[0] for on_gold in (False, True))
        return together >= strong + _FOR_CHOOSING_THE_SET

    def _is_in_doubt(self, stretch: Stretch, *, is_explained: bool) -> bool:
        # Suspects who only ever met each other are left with no forecasts, and so with no evidence either way.
        evidence = max(stretch.evidence, -np.inf if is_explained else self._unsettled.get(stretch, -np.inf))
        is_a_bad_day = stretch.days == 1 and not stretch.is_ongoing
        return not is_a_bad_day and bool(evidence >= np.log(_DOUBT * self._people))

    def _change(self, case: _Case, status: Status) -> Change:
        date, weight, rows = self.days.date, self.days.log.weight, case.stretch.rows
        share = np.bincount(date[rows], weight[rows], len(self._votes_by_date)) / np.maximum(self._votes_by_date, 1)
        return Change(case.stretch, status, case.usual, share)


def votes_in(log: VoteLog, changes: list[Change], status: Status) -> Mask:
    rows = np.zeros(len(log), dtype=bool)
    for change in changes:
        rows[change.stretch.rows] |= change.status == status
    return rows


def changes_in(context: Context) -> Changes | None:
    """None where nobody worked on enough days. Call it through `Context.once`."""
    log = context.log
    if context.role != "whole" or not (log.has("time") and log.has("annotator")):
        return None
    days = Workdays.of(log)
    return Changes(context, days) if days.followed.any() else None


def _search(days: Workdays, context: Context, people: int) -> tuple[Forecasts, list[Stretch], dict[Stretch, float]]:
    """Sets aside the most suspect stretches and looks again, since a guesser makes their teammates look bad too.

    Also returns, for a stretch whose forecasts were lost that way, its earlier evidence.
    """
    forecaster, scanner = Forecaster(days, context.model_lead), Scanner(days)
    least = max(0.5, np.log(people) - 2)
    suspects: list[Stretch] = []
    unsettled: dict[Stretch, float] = {}
    for _ in range(_MOST_ROUNDS):
        trusted = np.ones(len(days.log), dtype=bool)
        for stretch in suspects:
            trusted[stretch.rows] = False
        forecasts = forecaster.from_votes(trusted)
        found = [stretch for stretch in scanner.stretches(forecasts) if stretch.evidence > least]
        known, still = ({stretch.annotator for stretch in each} for each in (suspects, found))
        lost = [each for each in suspects if each.annotator not in still and not forecasts.margin[each.rows].any()]
        unsettled = {stretch: stretch.evidence for stretch in lost}
        bar = max((stretch.evidence for stretch in found if stretch.annotator not in known), default=0) / 2
        suspects = lost + [stretch for stretch in found if stretch.annotator in known or stretch.evidence >= bar]
        if sum(len(each.rows) for each in suspects) == np.sum(~trusted) and not any(
            trusted[each.rows].any() for each in suspects
        ):
            break
    return forecasts, sorted(found + lost, key=lambda stretch: -stretch.evidence), unsettled


def _hear(witnesses: Witnesses, days: Workdays, stretches: list[Stretch]) -> list[_Case]:
    cases, views = [], None
    for place, stretch in enumerate(stretches):
        usual = np.setdiff1d(witnesses.usual_work(stretch), stretch.rows)
        began_well = witnesses.shows_care(usual[days.workday[usual] < stretch.start], stretch)
        borne_out, kept_up = 0.0, False
        if stretch.days > 1 and (began_well or (not stretch.is_ongoing and witnesses.shows_care(usual, stretch))):
            (ordinary, agreed), (gold, passed) = (witnesses.against([stretch], on_gold=each) for each in (False, True))
            if stretch.fall in ("left", "right") and witnesses.clicks_one_side(stretch):
                borne_out, kept_up = np.inf, True
            elif gold >= _BORNE_OUT:
                borne_out, kept_up = gold + ordinary, passed
            elif ordinary + gold >= _BORNE_OUT and stretch.fall == "chance":
                views = witnesses.have_a_view(stretches) if views is None else views
                borne_out, kept_up = (0.0, False) if views[place] else (gold + ordinary, agreed)
        cases.append(_Case(stretch, usual, began_well, borne_out, kept_up))
    return cases
