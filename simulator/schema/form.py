"""The task form: what an annotator is asked about each pair, and may answer."""

import math
from typing import Any

from pydantic import Field, field_validator

from prefaudit.simulator.schema.criteria import criterion_name
from prefaudit.simulator.schema.section import Section, Share
from prefaudit.text import excerpt

MOST_QUESTIONS = 10
OVERALL = "overall"
"""The `criterion` of the main question, on a form that has others."""
_PLAIN_SCALE = 3


class FormHabits(Section):
    """How annotators use the form. `fit` estimates these from a pilot that had it."""

    grade_margin: float = Field(
        default=3.0,
        ge=0.01,
        le=100,
        description="How far ahead a side must seem, in log-odds, to get a grade in the upper half of the scale.",
    )
    middle_grade: float = Field(
        default=2.0,
        ge=1,
        le=1000,
        description="With three grades: the margin at which the middle one ends, over that at which it begins.",
    )
    grade_sd: float = Field(default=0.4, ge=0, le=3, description="SD of the log of `grade_margin` between annotators.")
    both_bad_rate: float = Field(
        default=0.15, ge=0, lt=1, description='Chance of "Both bad" where the better response is of average quality.'
    )
    both_bad_slope: float = Field(
        default=1.0, ge=0, le=20, description="What its log-odds lose for each unit of that response's quality."
    )
    both_bad_sd: float = Field(default=0.5, ge=0, le=6, description="SD of those log-odds between annotators.")
    skip_rate: float = Field(default=0.03, ge=0, le=0.9, description="Chance that a typical annotator skips a task.")
    skip_sd: float = Field(default=0.5, ge=0, le=3, description="SD of the log-odds of a skip between annotators.")
    halo: Share = Field(default=0.3, description="Share of the log-odds on a criterion that is overall liking.")

    def log_cuts(self, grades: int) -> list[float]:
        """Where each grade after the first begins: the log of a margin, over `grade_margin`."""
        half = math.log(self.middle_grade) / 2
        return {1: [], 2: [0.0], 3: [-half, half]}[grades]


class FormAssumptions(Section):
    """What a longer form costs and yields. `compare` tests each of these over its whole range."""

    point_time: float = Field(
        default=0.03, ge=0, le=0.25, description="Share of a vote's time that each point beyond three adds."
    )
    question_time: Share = Field(default=0.3, description="Share of a vote's time that each criterion adds.")
    skip_time: Share = Field(default=0.5, description="Share of a task's time that is spent before skipping it.")
    grade_noise: float = Field(
        default=0.5, ge=0, le=3, description="SD of the error in the log of the margin that an annotator grades."
    )
    forced_guessing: Share = Field(
        default=0.5, description="On an even scale: share of would-be ties that become guesses."
    )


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
    habits: FormHabits = FormHabits()
    assumptions: FormAssumptions = FormAssumptions()

    @property
    def grades(self) -> int:
        """On each side."""
        return self.scale // 2

    @property
    def is_plain(self) -> bool:
        """Whether it asks for nothing but a side, or a tie."""
        return not (self.grades > 1 or self.both_bad or self.skip or self.criteria)

    @property
    def time_factor(self) -> float:
        """How many times as long a task takes as with one question on three points."""
        points, assumed = max(0, self.scale - _PLAIN_SCALE), self.assumptions
        return (1 + assumed.point_time * points) * (1 + assumed.question_time * len(self.criteria))

    @property
    def assumed(self) -> dict[str, float]:
        """The assumptions that this form brings into play."""
        in_play = {
            "point_time": self.scale > _PLAIN_SCALE,
            "question_time": self.criteria,
            "skip_time": self.skip,
            "grade_noise": self.grades > 1,
            "forced_guessing": self.scale % 2 == 0,
        }
        return {name: getattr(self.assumptions, name) for name, used in in_play.items() if used}

    @field_validator("criteria", mode="before")
    @classmethod
    def _from_one_line(cls, given: Any) -> Any:
        return (
            [name.strip() for name in given.strip(" []").split(",") if name.strip()]
            if isinstance(given, str)
            else given
        )

    @field_validator("criteria")
    @classmethod
    def _can_be_told_apart(cls, given: list[str]) -> list[str]:
        names = list(map(criterion_name, given))
        for place, name in enumerate(names):
            if not name:
                raise ValueError("a criterion needs a name")
            if name == OVERALL:
                raise ValueError("the overall question is always asked, so list only the others")
            if name in names[:place]:
                raise ValueError(f"'{excerpt(given[place])}' is given twice")
        return given
