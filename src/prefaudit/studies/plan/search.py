"""The search for a protocol: coordinate ascent over its choices, on common random numbers.

Each step tries the alternatives for one choice. A few paired replicates screen them, and the best replaces the
incumbent only if more replicates show a gain of two standard errors, which does not hang on a value that `fit`
assumed.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from prefaudit.errors import InputError
from prefaudit.simulator.schema import Scenario
from prefaudit.stats.metric import Metric
from prefaudit.studies.fit.alternatives import AssumedValue
from prefaudit.studies.intervals import student
from prefaudit.studies.plan.assumed import Doubt, doubt_about
from prefaudit.studies.plan.choices import CHOICES, Change, changed, describe, steps
from prefaudit.studies.plan.trials import Scores, Trials, replicates_for
from prefaudit.studies.replicates import gain_of

_SCREENING, _CONFIRMING = 8, 24
_STANDARD_ERRORS = 2.0
_REVISITED = ("votes a pair", "gold and firing")


@dataclass(frozen=True)
class Tried:
    change: str
    gain: Metric | None
    """In quality, over the best protocol at that point. None if some campaign could not be completed."""
    is_kept: bool
    doubt: Doubt | None = None
    """Why a change that gains was not kept."""


def search(
    start: Scenario, trials: Trials, keep: Collection[str], assumed: Sequence[AssumedValue]
) -> tuple[Scenario, list[Tried]]:
    if error := trials.score([start], replicates_for(start, _SCREENING), "Trying the scenario as it is")[0].error:
        raise InputError(error)
    options, made, best = steps(start, trials.goal, keep), Change(), start
    tried: dict[str, list[Tried]] = {}
    taken_from: dict[str, Scenario] = {}
    for step in (*options, *_REVISITED):
        if taken_from.get(step) == best:
            continue
        rivals = {}
        for change in options[step]:
            rival = changed(start, made | change)
            if rival and describe(rival) != describe(best):
                rivals[_difference(rival, best)] = (rival, change)
        winner, results = _contest(
            best, {name: rival for name, (rival, _) in rivals.items()}, trials, start, step, assumed
        )
        if winner:
            best, made = rivals[winner][0], made | rivals[winner][1]
        tried[step] = [each for each in tried.get(step, []) if each.is_kept] + results
        taken_from[step] = best
    return best, [each for results in tried.values() for each in results]


def _contest(
    best: Scenario,
    rivals: dict[str, Scenario],
    trials: Trials,
    start: Scenario,
    step: str,
    assumed: Sequence[AssumedValue],
) -> tuple[str | None, list[Tried]]:
    """A few replicates pick the likeliest rival, and more decide. If its gain is in doubt, the next is tried."""
    if not rivals:
        return None, []
    doing = f"Choosing {step}"
    incumbent, *scores = trials.score([best, *rivals.values()], replicates_for(start, _SCREENING), doing)
    results = {name: (each, incumbent) for name, each in zip(rivals, scores, strict=True)}
    winner, doubts, confirming = None, {}, replicates_for(start, _CONFIRMING)
    for likeliest in sorted(results, key=lambda name: -_lead(*results[name])):
        if not _lead(*results[likeliest]) > 0:
            break
        rival, incumbent = trials.score([rivals[likeliest], best], confirming, doing)
        results[likeliest] = rival, incumbent
        gain = student((rival.surrogate - incumbent.surrogate)[np.isfinite(incumbent.surrogate)])
        if rival.error or not gain.value > _STANDARD_ERRORS * gain.se:
            break
        if not (doubt := doubt_about(rivals[likeliest], best, assumed, trials, len(confirming))):
            winner = likeliest
            break
        doubts[likeliest] = doubt
    return winner, [
        Tried(
            name,
            None if rival.error else gain_of(trials.goal.label, rival.quality - incumbent.quality),
            name == winner,
            doubts.get(name),
        )
        for name, (rival, incumbent) in results.items()
    ]


def _lead(rival: Scores, incumbent: Scores) -> float:
    return -np.inf if rival.error else float(np.nanmean(rival.surrogate - incumbent.surrogate))


def _difference(rival: Scenario, best: Scenario) -> str:
    now, then = describe(best), describe(rival)
    return "; ".join(f"{CHOICES[name]}: {then[name]}" for name in CHOICES if then[name] != now[name])
