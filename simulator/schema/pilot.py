"""What a pilot left uncertain."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from prefaudit.simulator.schema.section import Section


class Pilot(Section):
    """Written by `fit`. `plan` draws each value from its interval, unless you have changed that value."""

    votes: int = Field(default=0, ge=0, description="Votes that the scenario was fitted to.")
    intervals: dict[str, list[float]] = Field(
        default={},
        description="For a dotted key: the 95% interval's low end, the value, and the high end.",
    )
    known: list[str] = Field(
        default=[], description="Dotted keys that `fit` assumed and you know. `compare` and `plan` do not vary them."
    )

    @field_validator("known", mode="before")
    @classmethod
    def _from_one_line(cls, given: Any) -> Any:
        return (
            [key.strip() for key in given.strip(" []").split(",") if key.strip()] if isinstance(given, str) else given
        )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        for key, numbers in self.intervals.items():
            if len(numbers) != 3 or numbers != sorted(numbers):
                raise ValueError(f"the interval of {key} must be three rising numbers: low, value and high")
        return self
