"""Narrowing the panel down to the stretches of work that are under suspicion."""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.annotators.changes.forecasts import Forecaster, Forecasts
from prefaudit.audits.annotators.changes.scan import Scanner, Stretch
from prefaudit.audits.annotators.changes.workdays import Workdays
from prefaudit.votes.arrays import Floats, Mask

_MOST_ROUNDS = 6
_PLAIN = 4.0
"""The further evidence with which a suspect's first day becomes a likely one for others."""


@dataclass(frozen=True)
class Suspects:
    stretches: list[Stretch]
    """The strongest evidence first."""
    unwitnessed: list[Stretch]
    """Those among them whose only peers are suspects too, with the evidence from before those were set aside."""
    forecasts: Forecasts
    """From everyone's other votes."""


def find_suspects(days: Workdays, model: Floats) -> Suspects:
    """Sets the worst stretches aside and looks again, since a guesser makes their teammates look bad too."""
    least = max(0.5, np.log(days.people) - 2)
    forecaster, scanner = Forecaster(days, model), Scanner(days, least)
    aside: list[Stretch] = []
    trusted, first = np.ones(len(days.log), dtype=bool), None
    for _ in range(_MOST_ROUNDS):
        forecasts = forecaster.from_votes(trusted)
        found = scanner.stretches(forecasts, first)
        known, still = ({stretch.annotator for stretch in each} for each in (aside, found))
        lost = [each for each in aside if each.annotator not in still and not forecasts.margin[each.rows].any()]
        bar = max((stretch.evidence for stretch in found if stretch.annotator not in known), default=0) / 2
        aside = lost + [stretch for stretch in found if stretch.annotator in known or stretch.evidence >= bar]
        plain = [each for each in aside if each.is_ongoing and each.days > 1 and each.evidence > least + _PLAIN]
        trusted = _outside(aside, len(days.log))
        if plain and not first:
            first = max(plain, key=lambda stretch: stretch.evidence)
        elif np.array_equal(trusted, forecasts.trusted):
            break
    return Suspects(sorted(found + lost, key=lambda stretch: -stretch.evidence), lost, forecasts)


def _outside(stretches: list[Stretch], size: int) -> Mask:
    rows = np.ones(size, dtype=bool)
    for stretch in stretches:
        rows[stretch.rows] = False
    return rows
