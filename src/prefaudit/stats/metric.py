"""A number as it is reported: with a label, a unit and perhaps an interval."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from prefaudit.numerals import SECONDS_IN, decimals, durations, fixed, moneys, percents, with_unit
from prefaudit.stats.estimate import Estimate

Unit = Literal["share", "points", "log_odds", "number", "amount", "count"]
Quantity = Literal["money", "second", "day"]
_WRITERS: dict[Unit, Callable[[Sequence[float]], list[str]]] = {
    "share": percents,
    "points": lambda gaps: [f"{fixed(100 * gap, 1, '+')}%" for gap in gaps],
    "log_odds": lambda effects: [fixed(effect, 2, "+") for effect in effects],
    "number": decimals,
    "amount": decimals,
    "count": lambda counts: [fixed(count, 0) for count in counts],
}


def json_number(value: float | None) -> float | None:
    """Strict JSON has no NaN or infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class Metric:
    label: str
    unit: Unit
    value: float
    low: float | None = None
    high: float | None = None
    se: float | None = None
    quantity: Quantity | None = field(default=None, kw_only=True)
    """What an amount or a number is of. It decides only how that is written: 0.02 of a day is 29 minutes."""

    @classmethod
    def of(cls, label: str, unit: Unit, estimate: Estimate, alpha: float = 0.05) -> "Metric":
        """With its 95% interval, unless `alpha` says otherwise."""
        least, most = {"share": (0, 1), "points": (-1, 1)}.get(unit, (-math.inf, math.inf))
        low, high = estimate.value - estimate.margin(alpha), estimate.value + estimate.margin(alpha)
        return cls(label, unit, estimate.value, max(least, low), min(most, high), estimate.se)

    @property
    def shown(self) -> str:
        (value, *_), unit = self._written()
        return with_unit(value, unit) if unit else value

    @property
    def interval(self) -> str:
        if self.low is None or self.high is None:
            return ""
        if math.isinf(self.high - self.low):
            return "no finite interval"
        return " to ".join(self._written()[0][1:])

    @property
    def varies(self) -> bool:
        """Whether there is an interval that, as it is written, says more than the value does."""
        return len(set(self._written()[0])) > 1

    def _written(self) -> tuple[list[str], str]:
        """The value and any ends, all to the same places, and the unit of time that they share."""
        numbers = [self.value] if self.low is None or self.high is None else [self.value, self.low, self.high]
        if self.quantity in SECONDS_IN:
            return durations([number * SECONDS_IN[self.quantity] for number in numbers])
        return (moneys if self.quantity == "money" else _WRITERS[self.unit])(numbers), ""

    @property
    def margin(self) -> float:
        """Half the interval."""
        return math.inf if self.low is None or self.high is None else (self.high - self.low) / 2

    def labelled(self, label: str) -> "Metric":
        return replace(self, label=label)

    def excludes(self, value: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= value <= self.high

    @property
    def in_words(self) -> str:
        """A difference of shares is in points, which a percent sign would leave in doubt."""
        return str(self).replace("%", " points", 1).replace("%", "") if self.unit == "points" else str(self)

    def __str__(self) -> str:
        return f"{self.shown} ({self.interval})" if self.interval else self.shown

    def to_dict(self) -> dict[str, Any]:
        numbers = {"value": self.value, "low": self.low, "high": self.high, "se": self.se}
        return {name: json_number(number) for name, number in numbers.items()} | {
            "unit": self.unit,
            "label": self.label,
        }
