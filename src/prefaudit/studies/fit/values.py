"""One value of a fitted scenario, and whether it was estimated, counted or assumed."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from prefaudit.numerals import plain
from prefaudit.votes.arrays import Floats

Origin = Literal["estimated", "counted", "assumed"]


@dataclass(frozen=True)
class Value:
    value: Any
    origin: Origin
    note: str = ""
    low: float | None = None
    high: float | None = None

    @property
    def shown(self) -> str:
        if isinstance(self.value, bool):
            return "yes" if self.value else "no"
        if isinstance(self.value, float):
            return plain(self.value)
        return ", ".join(self.value) if isinstance(self.value, list) else str(self.value)

    @property
    def interval(self) -> str:
        return "" if self.low is None or self.high is None else f"{plain(self.low)} to {plain(self.high)}"

    @property
    def remark(self) -> str:
        interval = f", {self.interval}" if self.interval else ""
        return f"{self.origin}{interval}{': ' if self.note else ''}{self.note}"

    def to_dict(self) -> dict[str, Any]:
        # The stored format's key for the origin is "footing".
        return {"value": self.value, "footing": self.origin, "note": self.note, "low": self.low, "high": self.high}


def assumed(value: Any, why: str) -> Value:
    return Value(value, "assumed", why)


def counted_value(value: Any, note: str = "") -> Value:
    return Value(value, "counted", note)


def estimated(draws: Floats, limits: tuple[float, float], note: str = "") -> Value:
    """The median and the central 95%, or the 95% nearest a limit if that is shorter, as for an SD that may be 0."""
    least, most = limits
    low, fifth, middle, last_fifth, high = np.quantile(np.clip(draws, least, most), [0.025, 0.05, 0.5, 0.95, 0.975])
    low, high = min((low, high), (least, last_fifth), (fifth, most), key=lambda ends: ends[1] - ends[0])
    low, middle, high = (min(most, max(least, rounded(number))) for number in (low, middle, high))
    return Value(middle, "estimated", note, low, high)


def rounded(number: float) -> float:
    return float(f"{number:.3g}" if abs(number) >= 0.1 else f"{number:.3f}") + 0.0
