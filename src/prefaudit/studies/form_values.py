"""What a comparison takes on trust about a task form: its time, and how its answers are used."""

from collections.abc import Collection
from dataclasses import dataclass

from prefaudit.simulator.schema import Form, Scenario
from prefaudit.studies.fit.ranges import FORM_RANGES, GRADE_NOISE


@dataclass(frozen=True)
class FormValue:
    """It moves in every arm at once, since the arms have the same people."""

    key: str
    value: float
    others: list[float]

    @classmethod
    def all_in(cls, scenarios: Collection[Scenario]) -> list["FormValue"]:
        """Those that can change these campaigns, and that neither a pilot nor the user has settled."""
        # On one form for all, a task's time is the scenario's own, however it is split between the vote and the form.
        same_form = len({(each.form.scale, len(each.form.criteria), each.form.skip) for each in scenarios}) == 1
        found = []
        for key, span in FORM_RANGES.items():
            using = [each for each in scenarios if span.in_play(each)]
            values = {_value(each.form, key) for each in using}
            if len(values) != 1 or (same_form and key.endswith("_time")):
                continue
            value, pilots = values.pop(), [each.pilot for each in using if each.pilot]
            ends = [span.least, span.most] if value in span.assumed else []
            if measured := next((pilot.intervals[key] for pilot in pilots if key in pilot.intervals), None):
                # What a scale is worth hangs on this estimate more than on the others, and a pilot measures it worst.
                ends = measured if key == GRADE_NOISE and measured[1] == value else []
            if (others := sorted(set(ends) - {value})) and not any(key in pilot.known for pilot in pilots):
                found.append(cls(key, value, others))
        return found

    @property
    def remedy(self) -> str:
        return FORM_RANGES[self.key].remedy

    @property
    def how_to_give(self) -> str:
        return f"give it with --set {self.key}=VALUE"

    def allows(self, value: float) -> bool:
        return True

    def moves(self, value: float) -> dict[str, float]:
        return {self.key: value}

    def at(self, value: float, scenario: Scenario) -> Scenario:
        # An arm that does not use the value is left as it is, so that it is not simulated again.
        if not FORM_RANGES[self.key].in_play(scenario):
            return scenario
        _, section, name = self.key.split(".")
        moved = getattr(scenario.form, section).model_copy(update={name: value})
        return scenario.model_copy(update={"form": scenario.form.model_copy(update={section: moved})})


def _value(form: Form, key: str) -> float:
    _, section, name = key.split(".")
    return float(getattr(getattr(form, section), name))
