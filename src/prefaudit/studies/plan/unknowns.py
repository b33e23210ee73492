"""What a plan does not know: the values that `fit` assumed, and those behind a scale, gold or screen that is new."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, Self

from prefaudit.simulator.scenario_file import validate
from prefaudit.simulator.schema import Protocol, Scenario
from prefaudit.studies.fit.alternatives import AssumedValue, assumed_values, in_play
from prefaudit.studies.fit.origins import name_of
from prefaudit.studies.fit.ranges import FORM_RANGES, GRADE_NOISE
from prefaudit.studies.form_values import FormValue
from prefaudit.studies.plan.trials import with_budget
from prefaudit.yaml_file import spelling

GOLD_GAP, SCREENING_NOISE, POINT_TIME = "protocol.gold_gap", "protocol.screening_noise", "form.assumptions.point_time"
_ONLY_HARMS = (POINT_TIME, GRADE_NOISE, "form.habits.grade_sd")
"""Less of these can only help a longer scale, so their low ends are not simulated."""

Need = Literal["a screening model", "live selection"]


@dataclass(frozen=True)
class PaidTime(FormValue):
    """A longer scale's time, with pay by the vote rising in step, as it will once a vendor sets a price."""

    own_scale: int

    def at(self, value: float, scenario: Scenario) -> Scenario:
        if value == self.value or scenario.form.scale == self.own_scale:
            return super().at(value, scenario)
        moved = validate(scenario.model_dump(), self.moves(value))
        slowing = moved.form.time_factor / moved.form.model_copy(update={"scale": self.own_scale}).time_factor
        return with_budget(moved, moved.protocol.budget / slowing)


Unknown = AssumedValue | FormValue


@dataclass(frozen=True)
class Doubt:
    """A value at which a change no longer pays, or a rule is no longer fair."""

    assumed: Unknown
    at: float


@dataclass(frozen=True)
class Unknowns:
    fitted: list[AssumedValue]
    gold_is_known: bool
    """Whether anything says how hard the user's gold is."""
    has_a_screen: bool

    @classmethod
    def of(cls, start: Scenario, given: Collection[str], trains_a_model: bool) -> Self:
        """`given` are the keys that the user set, which are theirs even at the default value."""
        fitted, protocol = assumed_values([start], trains_a_model), start.protocol
        stated = set(map(spelling, given))

        def is_default(key: str) -> bool:
            name = name_of(key)
            return key not in stated and getattr(protocol, name) == Protocol.model_fields[name].default

        if start.pilot and start.pilot.votes:
            gold_is_known = all(each.kind != GOLD_GAP for each in fitted)
        else:
            gold_is_known = bool(protocol.gold or protocol.qualification) or not is_default(GOLD_GAP)
        return cls(fitted, gold_is_known, is_screened(start) or not is_default(SCREENING_NOISE))

    def fitted_in(self, scenario: Scenario) -> list[AssumedValue]:
        return in_play(self.fitted, [scenario])

    def behind(self, new: Scenario, old: Scenario) -> list[Unknown]:
        """Those that only the change brings into play come first, as the likeliest to undo it."""
        fitted = sorted(in_play(self.fitted, [new, old]), key=lambda each: each.range.in_play(old))
        return [*_behind_a_scale(new, old), *fitted]

    def in_forecast(self, chosen: Scenario, start: Scenario) -> list[Unknown]:
        return [*self.fitted_in(chosen), *(_behind_a_scale(chosen, start) if chosen.form.grades > 1 else ())]

    def need_of(self, new: Scenario, old: Scenario) -> Need | None:
        """What the change takes that a user cannot be expected to have."""
        if new.protocol.selection == old.protocol.selection:
            return None
        if is_live(new):
            return "live selection"
        return "a screening model" if is_screened(new) and not self.has_a_screen else None


def is_screened(scenario: Scenario) -> bool:
    selection = scenario.protocol.selection
    return selection == "least_gap" or (selection == "closest" and scenario.world.kind != "arena")


def is_live(scenario: Scenario) -> bool:
    """Whether each pair is chosen from all the votes before it, which task sheets cannot do."""
    return scenario.protocol.selection in ("closest", "greedy", "explore") and not is_screened(scenario)


def _behind_a_scale(new: Scenario, old: Scenario) -> list[FormValue]:
    if new.form.scale == old.form.scale:
        return []
    found, span, time = FormValue.all_in([new, old]), FORM_RANGES[POINT_TIME], new.form.assumptions.point_time
    if new.form.scale > old.form.scale:
        found = [
            replace(each, others=[at for at in each.others if at > each.value]) if each.key in _ONLY_HARMS else each
            for each in found
        ]
    is_given = time not in span.assumed or (new.pilot is not None and POINT_TIME in new.pilot.known)
    if new.protocol.pay_per_hour or new.form.time_factor <= old.form.time_factor or is_given:
        return found
    return [
        PaidTime(POINT_TIME, time, [span.most], old.form.scale),
        *(each for each in found if each.key != POINT_TIME),
    ]
