"""Who changed, and when.

People's Bayes factors are multiplied to ask whether anyone did. Names then follow with false discoveries controlled,
by the Benjamini-Hochberg rule on their inverses.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from scipy.special import logit, logsumexp

from prefaudit.audits.annotators.changes.scan import Stretch
from prefaudit.audits.annotators.changes.suspects import find_suspects
from prefaudit.audits.annotators.changes.witnesses import Testimony, Witnesses
from prefaudit.audits.annotators.changes.workdays import Workdays
from prefaudit.audits.core.context import Context
from prefaudit.stats.multiplicity import adjusted
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.log import VoteLog

Status = Literal["changed", "improved", "in doubt"]

PART_OF_ALPHA = 0.5
"""Of an audit's false-alarm budget, where the log can show a change."""
CARELESS_FALLS = ("chance", "left", "right")
_PART_OF_THE_PANEL = 0.2
_SOME_PAIRS, _MANY_PAIRS = 0.2, 0.3
"""Shares of the pairs in a stretch."""
_TELLING, _FOR_CHOOSING_THE_SET = 2.5, 1.0
"""Log-likelihood ratios."""
_RATE_ON_THE_SAME_DAY = 0.3
"""Markov's bound is loose, and witnesses must bear each name out, so far fewer discoveries are false."""
_DOUBT = 2.0
"""The Bayes factor that raises a doubt is this many times the number of people who are followed."""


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
    testimony: Testimony
    """Empty where something other than the pairs could explain the fall."""

    def is_borne_out(self, alpha: float) -> bool:
        return self.testimony.kept_up or self.testimony.strength >= _convincing(alpha)


def _convincing(alpha: float) -> float:
    """The testimony that rules out harder pairs. Those are rare for just a few people, so it stops short of `alpha`."""
    return float(3 - np.log(alpha) / 4)


class Changes:
    """All that does not depend on how strictly it is judged."""

    def __init__(self, context: Context, days: Workdays) -> None:
        suspects = find_suspects(days, context.model_lead)
        self.days, self._people = days, days.people
        self.forecasts, stretches, self._unwitnessed = suspects.forecasts, suspects.stretches, suspects.unwitnessed
        self._votes_by_date = np.bincount(days.date, days.log.weight)
        self._witnesses = Witnesses(context, days, self.forecasts, stretches) if stretches else None
        self._cases = _hear(self._witnesses, days, stretches) if self._witnesses else []

    def decide(self, alpha: float, falls: Collection[str] = CARELESS_FALLS) -> list[Change]:
        """The strongest evidence first. Only these `falls` are faults, and others can do no more than raise a doubt.

        Where nobody changed, someone is named with a chance of at most `alpha`.
        """
        cases = self._borne_out([case for case in self._cases if case.stretch.fall in falls], alpha)
        # A poor start is no accusation, and must not open the way to one.
        proven = self._proven([case for case in cases if case.began_well], alpha)
        if not all(case.began_well for case in cases):
            proven += [case for case in self._proven(cases, alpha) if not case.began_well]
        found = []
        for case in self._cases:
            if case in proven:
                found.append(self._change(case, "changed" if case.began_well else "improved"))
            elif self._is_in_doubt(case.stretch, is_explained=bool(proven)):
                found.append(self._change(case, "in doubt"))
        return found

    def _borne_out(self, cases: list[_Case], alpha: float) -> list[_Case]:
        """By their own witnesses, or by those of teammates who fell with them and so left them few."""
        alone = [case.stretch for case in cases if case.is_borne_out(alpha)]
        return [
            case
            for case in cases
            if case.stretch in alone or (not case.testimony.fell_too and self._overlap(case, alone) >= _MANY_PAIRS)
        ]

    def _overlap(self, case: _Case, others: list[Stretch]) -> float:
        """The share of its pairs that are also in another person's stretch among these."""
        pair, own = self.days.log.response_pair, case.stretch
        theirs = [pair[each.rows] for each in others if each.annotator != own.annotator]
        return float(np.isin(pair[own.rows], np.concatenate(theirs)).mean()) if theirs else 0.0

    def _proven(self, cases: list[_Case], alpha: float) -> list[_Case]:
        if not cases or not self._witnesses or self._that_anyone_changed(cases) < -np.log(alpha):
            return []
        named = self._discoveries(cases, alpha)
        if not any(case.testimony.strength >= _convincing(alpha) for case in named):
            together = self._witnesses.against([case.stretch for case in named]) if named else Testimony()
            if together.strength < _convincing(alpha) + _FOR_CHOOSING_THE_SET:
                return []
        guessing = [case.stretch for case in named]
        unexplained = [
            case.stretch
            for case in self._cases
            if case not in cases and case.stretch.days > 1 and case.stretch.evidence > np.log(self._people)
        ]

        def stands(case: _Case) -> bool:
            if case.testimony.strength >= _convincing(alpha):
                return True
            # Whatever befell those people's pairs may have befallen these.
            if self._overlap(case, unexplained) >= _SOME_PAIRS:
                return False
            # Few witnesses are to be expected where someone's teammates are guessing too.
            return case.testimony.strength >= _TELLING or self._overlap(case, guessing) >= _MANY_PAIRS

        return [case for case in named if stands(case)]

    def _discoveries(self, cases: list[_Case], alpha: float) -> list[_Case]:
        """One proven guesser stays in the log, so the bar for the rest must rise with the number of looks too."""
        p_values = np.exp(-np.array([max(case.stretch.evidence, 0) for case in cases]))
        rates = adjusted(np.pad(p_values, (0, max(0, self._people - len(cases))), constant_values=1))[: len(cases)]
        start = np.array([self.days.time[case.stretch.rows].min() // 1 for case in cases])
        is_plain = rates <= np.sqrt(alpha)
        is_together = (np.abs(start[:, None] - start[is_plain]) <= 1).any(axis=1) & (rates <= _RATE_ON_THE_SAME_DAY)
        return list(compress(cases, is_plain | is_together))

    def _that_anyone_changed(self, cases: list[_Case]) -> float:
        """The log Bayes factor, over a prior in which about one person changes, or a good part of the panel does."""
        best = {case.stretch.annotator: case.stretch.evidence for case in reversed(cases)}
        chance = np.array([1 / (self._people + 1), _PART_OF_THE_PANEL])
        suspects = np.logaddexp(0, np.add.outer(logit(chance), list(best.values()))).sum(axis=1)
        # Half of the prior is spent on their having changed on the same day.
        return float(logsumexp(suspects + self._people * np.log1p(-chance), b=0.5 if len(best) == 1 else 0.25))

    def _is_in_doubt(self, stretch: Stretch, *, is_explained: bool) -> bool:
        """`is_explained` says that someone is proven to guess, which accounts for their teammates' record."""
        if (stretch.days == 1 and not stretch.is_ongoing) or (is_explained and stretch in self._unwitnessed):
            return False
        return bool(stretch.evidence >= np.log(_DOUBT * self._people))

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
    return Changes(context, days) if days.people else None


def _hear(witnesses: Witnesses, days: Workdays, stretches: list[Stretch]) -> list[_Case]:
    cases, views = [], None
    for place, stretch in enumerate(stretches):
        usual = np.setdiff1d(witnesses.usual_work(stretch), stretch.rows)
        began_well = witnesses.shows_care(usual[days.workday[usual] < stretch.start], stretch)
        testimony = Testimony()
        if stretch.days > 1 and (began_well or (not stretch.is_ongoing and witnesses.shows_care(usual, stretch))):
            if stretch.fall in ("left", "right") and witnesses.clicks_one_side(stretch):
                testimony = Testimony(np.inf, kept_up=True, fell_too=False)
            elif witnesses.fell_on_gold(stretch):
                testimony = witnesses.against([stretch])
            elif stretch.fall == "chance" and (heard := witnesses.against([stretch])).strength >= _TELLING:
                views = witnesses.have_a_view(stretches) if views is None else views
                testimony = testimony if views[place] else heard
        cases.append(_Case(stretch, usual, began_well, testimony))
    return cases
