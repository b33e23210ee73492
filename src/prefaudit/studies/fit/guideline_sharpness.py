"""How much better or worse the votes could be under a fitted guideline than its file says."""

from collections.abc import Collection
from dataclasses import dataclass

from prefaudit.simulator.schema import Guideline, Scenario
from prefaudit.text import excerpt

_KEY = "effects.sharpness"
_UNMEASURED = [0.7, 1.0, 1.4]
"""In place of an interval. It is a matter of judgement."""


@dataclass(frozen=True, eq=False)
class GuidelineSharpness:
    """Accuracy hangs on this effect more than on the others, and a pilot measures it worst."""

    guideline: Guideline
    others: list[float]
    remedy = "more gold that both guidelines' annotators see"
    how_to_give = "put it in the guideline's file and delete the pilot section there"

    @classmethod
    def all_in(cls, scenarios: Collection[Scenario]) -> list["GuidelineSharpness"]:
        """Not where the user has changed the value."""
        found = {}
        for guideline in (scenario.guideline for scenario in scenarios):
            if guideline and guideline.pilot:
                low, value, high = guideline.pilot.intervals.get(_KEY, _UNMEASURED)
                if value == guideline.effects.sharpness and (others := sorted({low, high} - {value})):
                    found[guideline.model_dump_json()] = cls(guideline, others)
        return list(found.values())

    @property
    def key(self) -> str:
        return f"{excerpt(self.guideline.name)}.{_KEY}"

    @property
    def value(self) -> float:
        return self.guideline.effects.sharpness

    def allows(self, value: float) -> bool:
        return True

    def moves(self, value: float) -> dict[str, float]:
        return {self.key: value}

    def at(self, value: float, scenario: Scenario) -> Scenario:
        if scenario.guideline != self.guideline:
            return scenario
        effects = self.guideline.effects.model_copy(update={"sharpness": value})
        return scenario.model_copy(update={"guideline": self.guideline.model_copy(update={"effects": effects})})
