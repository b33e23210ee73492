"""What a plan does not know: the values that `fit` assumed, and those behind a scale, gold or screen that is new."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, Self

from prefaudit.simulator.scenario_file import validate
from prefaudit.simulator.schema import Scenario
from prefaudit.studies.fit.alternatives import AssumedValue, assumed_values, in_play
from prefaudit.studies.plan.trials import with_budget
from prefaudit.yaml_file import spelling

GOLD_GAP, SCREENING_NOISE, POINT_TIME = "protocol.gold_gap", "protocol.screening_noise", "form.assumptions.point_time"
_OF_A_SCALE = {
    "form.assumptions.grade_noise": ([0.2, 1.5], "a pilot on that scale"),
    "form.habits.grade_sd": ([1.0], "a pilot on that scale"),
    POINT_TIME: ([0.0, 0.1], "a pilot that times both scales, and your vendor's price for each"),
}
"""The other values to try, which are a matter of judgement, and what would measure each."""

Need = Literal["a screening model", "live selection"]


@dataclass(frozen=True, eq=False)
class Premise:
    """A default that a change of scale rests on. It is varied as an `AssumedValue` is."""

    key: str
    value: float
    others: list[float]
    remedy: str
    own_scale: int

    @property
    def how_to_give(self) -> str:
        return f"give it with --set {self.key}=VALUE"

    def moves(self, value: float) -> dict[str, float]:
        return {self.key: value}

    def at(self, value: float, scenario: Scenario) -> Scenario:
        if value == self.value:
            return scenario
        moved = validate(scenario.model_dump(), self.moves(value))
        if self.key != POINT_TIME or moved.protocol.pay_per_hour:
            return moved
        # Pay by the vote hides the cost of a slower task only until the vendor sets a price for it.
        slowing = moved.form.time_factor / moved.form.model_copy(update={"scale": self.own_scale}).time_factor
        return with_budget(moved, moved.protocol.budget / max(1.0, slowing))


Unknown = AssumedValue | Premise


@dataclass(frozen=True)
class Doubt:
    """A value at which a change no longer pays, or a rule is no longer fair."""

    assumed: Unknown
    at: float


@dataclass(frozen=True)
class Unknowns:
    fitted: list[AssumedValue]
    premises: list[Premise]
    gold_is_known: bool
    """Whether anything says how hard the user's gold is."""
    has_a_screen: bool

    @classmethod
    def of(cls, start: Scenario, given: Collection[str], trains_a_model: bool) -> Self:
        """`given` are the keys that the user set, which are theirs even at the default value."""
        fitted, protocol = assumed_values([start], trains_a_model), start.protocol
        stated = {*map(spelling, given), *(start.pilot.intervals if start.pilot else ())}

        def is_default(key: str) -> bool:
            return key not in stated and _value(start, key) == _value(Scenario(), key)

        if start.pilot and start.pilot.votes:
            gold_is_known = all(each.kind != GOLD_GAP for each in fitted)
        else:
            gold_is_known = bool(protocol.gold or protocol.qualification) or not is_default(GOLD_GAP)
        premises = [
            Premise(key, _value(start, key), others, remedy, start.form.scale)
            for key, (others, remedy) in _OF_A_SCALE.items()
            if is_default(key)
        ]
        return cls(fitted, premises, gold_is_known, is_screened(start) or not is_default(SCREENING_NOISE))

    def fitted_in(self, scenario: Scenario) -> list[AssumedValue]:
        return in_play(self.fitted, [scenario])

    def behind(self, new: Scenario, old: Scenario) -> list[Unknown]:
        """Those that only the change brings into play come first, as the likeliest to undo it."""
        fitted = sorted(in_play(self.fitted, [new, old]), key=lambda each: each.range.in_play(old))
        return [*(self.premises if new.form.scale != old.form.scale else ()), *fitted]

    def in_forecast(self, chosen: Scenario, start: Scenario) -> list[Unknown]:
        has_new_grades = chosen.form.grades > 1 and chosen.form.scale != start.form.scale
        return [*self.fitted_in(chosen), *(self.premises if has_new_grades else ())]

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


def _value(scenario: Scenario, key: str) -> Any:
    return reduce(getattr, key.split("."), scenario)
