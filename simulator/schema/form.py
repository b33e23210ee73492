"""The task form: what an annotator is asked about each pair, and may answer."""

from typing import Any

from pydantic import Field, field_validator

from prefaudit.simulator.schema.section import Section

MOST_QUESTIONS = 10


class Form(Section):
    """What an annotator is asked about each pair, and may answer."""

    scale: int = Field(
        default=3,
        ge=2,
        le=7,
        description="Points from one side to the other. 3 is A, Tie or B, and 7 has three grades on each side. An even "
        "scale has no tie.",
    )
    both_bad: bool = Field(default=False, description='Whether "Both bad" is an answer.')
    skip: bool = Field(default=False, description="Whether a pair may be skipped.")
    criteria: list[str] = Field(
        default=[],
        max_length=MOST_QUESTIONS,
        description="Questions that are asked about each pair, on the same scale, besides the overall one.",
    )

    @property
    def grades(self) -> int:
        """On each side."""
        return self.scale // 2

    @field_validator("criteria", mode="before")
    @classmethod
    def _from_one_line(cls, given: Any) -> Any:
        return (
            [name.strip() for name in given.strip(" []").split(",") if name.strip()]
            if isinstance(given, str)
            else given
        )
