"""What each guideline of a pilot does, beside the first.

An effect is simulated only if it is shown: `compare` tells apart any two settings in the end, and would otherwise name
a winner on the pilot's noise. The model must show it after Bonferroni's correction for all the effects. Real votes
depend on each other in ways that the model lacks, so a plain measure of the votes must move the same way too.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import norm

from prefaudit.numerals import plain
from prefaudit.simulator.schema import Effects, Guideline, Pilot, Scenario
from prefaudit.simulator.schema.section import limits
from prefaudit.studies.fit.differences import differences
from prefaudit.studies.fit.gold import sharpness_for
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.studies.fit.settings import Values
from prefaudit.studies.fit.values import Value, assumed, estimated
from prefaudit.text import excerpt, listed
from prefaudit.votes.arrays import Floats

_FALSE_EFFECT_RATE = 0.05
_DISAGREEMENT_Z = 2.5
"""The size of a difference in taste is never negative, and where there is none its z is about 1.7."""
_EFFECTS = {
    "sharpness": ("arm_sharpness", ("agreement", "gold_accuracy"), "too few responses were voted on twice"),
    "position_bias": ("arm_position_bias", ("left_share",), "the display order is not known"),
    "length_cue": ("arm_length_cue", ("longer_share", "padded_share"), "no lengths that differ"),
    "tie_odds": ("arm_tie_rate", ("tie_share",), "the pilot has no ties"),
    "seconds": ("arm_seconds", ("seconds",), "too few timed votes"),
}
"""The name of each one's draws, the measures that it raises, and why there may be no draws."""
_NEUTRAL = Effects().model_dump()


@dataclass(frozen=True)
class FittedGuideline:
    name: str
    effects: Values
    """Empty for the first arm. An effect that is not shown has the value that changes nothing."""

    @property
    def shown(self) -> list[str]:
        return [name for name, each in self.effects.items() if each.value != _NEUTRAL[name]]

    @property
    def guideline(self) -> Guideline:
        intervals = {
            f"effects.{name}": [min(each.low, each.value), each.value, max(each.high, each.value)]
            for name, each in self.effects.items()
            if each.low is not None and each.high is not None
        }
        effects = Effects(**{name: each.value for name, each in self.effects.items()})
        return Guideline(name=self.name, effects=effects, pilot=Pilot(intervals=intervals) if intervals else None)


def fit_guidelines(pilot: PilotLog, draws: dict[str, Floats], scenario: Scenario) -> list[FittedGuideline]:
    if not pilot.arms:
        return []
    tests = sum(int((np.ptp(draws[key], axis=0) > 0).sum()) for key, *_ in _EFFECTS.values() if key in draws)
    least_z = float(norm.isf(_FALSE_EFFECT_RATE / 2 / max(tests, 1)))
    others = [
        FittedGuideline(name, _effects(pilot, arm, draws, scenario, least_z))
        for arm, name in enumerate(pilot.arms[1:], 1)
    ]
    return [FittedGuideline(pilot.arms[0], {}), *others]


def _effects(pilot: PilotLog, arm: int, draws: dict[str, Floats], scenario: Scenario, least_z: float) -> Values:
    effects, gaps = {}, differences(pilot, arm)
    for name, (key, measures, lack) in _EFFECTS.items():
        if key not in draws or not np.ptp(shifts := draws[key][:, arm]):
            effects[name] = assumed(_NEUTRAL[name], lack)
            continue
        way = np.sign(np.median(shifts))
        is_plain = any(way * gaps[each].value > gaps[each].margin() for each in measures if each in gaps)
        source = "mostly from agreement" * (name == "sharpness")
        effects[name] = _effect(name, shifts, is_plain and _z(shifts) > least_z, source)
    if effects["position_bias"].origin == "estimated" and pilot.position_is_confounded:
        effects["position_bias"] = assumed(0.0, "no pair was seen in both orders, so a lean may be placement")

    # The model's quality is what the voters like. Gold says more, where it is the work or their likings differ.
    disagree = _z(np.abs(draws["arm_taste"][:, arm] - draws["arm_taste"][:, 0])) > _DISAGREEMENT_Z
    if "gold_accuracy" in gaps and (disagree or pilot.work.gold.any() or effects["sharpness"].origin == "assumed"):
        others = Effects(**{name: each.value for name, each in effects.items()})
        shifts = sharpness_for(gaps["gold_accuracy"], pilot, scenario, others)
        effects["sharpness"] = _effect("sharpness", shifts, _z(shifts) > least_z, "from accuracy on gold")
    elif disagree:
        effects["sharpness"] = assumed(1.0, "the arms disagree on what is better, and no gold says which is right")
    return effects


def _effect(name: str, shifts: Floats, is_shown: bool, source: str) -> Value:
    """`shifts` are in logs for an effect that multiplies."""
    draws = np.clip(np.exp(shifts) if _NEUTRAL[name] else shifts, *limits(Effects, name))
    # The central interval, since a factor's limit of 0 is not a likely value as an SD's is.
    found = estimated(draws, (-math.inf, math.inf), source)
    if is_shown:
        return found
    note = "; ".join(filter(None, [source, f"{plain(found.value)} may be chance, so no effect is simulated"]))
    return replace(found, value=_NEUTRAL[name], note=note)


def _z(draws: Floats) -> float:
    """How far the median is from 0, in SDs of the half of the draws that lies that way."""
    middle = float(np.median(draws))
    towards = np.minimum(math.copysign(1, middle) * (draws - middle), 0)
    return abs(middle) / max(math.sqrt(2 * np.mean(towards**2)), 1e-12)


def guideline_notes(pilot: PilotLog, fitted: list[FittedGuideline]) -> list[str]:
    if not fitted:
        return []
    first, notes = f"'{excerpt(fitted[0].name)}'", []
    for each in fitted[1:]:
        if (sharpness := each.effects["sharpness"]).origin == "assumed":
            notes.append(
                f"Whether votes are better under '{excerpt(each.name)}' than under {first} was not measured: "
                f"{sharpness.note}. A simulation of the two can compare only their habits."
            )
    if not pilot.log.has("annotator"):
        notes.append("The log names no annotators, so if the arms had different people, their habits pass for effects.")
    averaged = (
        f" Each effect is an average over {listed([excerpt(name) for name in pilot.groups[0]])}, who may differ in it."
    )
    return [
        f"The scenario describes the votes under {first}. A difference from it is a guideline's doing only if voters "
        "and pairs were the same in each arm, or were assigned at random." + averaged * (len(pilot.groups[0]) > 1),
        *notes,
    ]
