"""A design's questions and their scale, as its key stores them."""

import re
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from prefaudit.readers.columns.names import plain
from prefaudit.simulator.schema import Form
from prefaudit.simulator.schema.form import OVERALL

CHOICE = "choice"
"""The column of the overall question."""
SIDES = {"A": "left", "B": "right"}
TIE, BOTH_BAD, SKIP = "Tie", "Both bad", "Skip"
_GRADES = {1: [""], 2: ["slightly", "much"], 3: ["slightly", "", "much"]}


class StoredForm(BaseModel):
    model_config = ConfigDict(frozen=True)

    scale: int = Field(default=3, ge=2, le=7)
    criteria: dict[str, str] = {}
    """By column, which is also the name of its control in Label Studio."""
    both_bad: bool = False
    skip: bool = False

    @classmethod
    def of(cls, form: Form) -> Self:
        words = ["_".join(re.findall(r"[^\W_]+", name.lower())) for name in form.criteria]
        # Readers overlook punctuation in a column's name, so `C++` and `C#` need numbers.
        if not all(words) or len(set(map(plain, words))) < len(words):
            words = [f"{number:02}_{name}".rstrip("_") for number, name in enumerate(words, 1)]
        criteria = {f"{CHOICE}_{word}": name for word, name in zip(words, form.criteria, strict=True)}
        return cls(scale=form.scale, criteria=criteria, both_bad=form.both_bad, skip=form.skip)

    @property
    def questions(self) -> dict[str, str]:
        """The criterion of each column, with the overall one first."""
        return {CHOICE: OVERALL, **self.criteria}

    @property
    def grades(self) -> list[str]:
        """The word for each grade on a side, from the weakest."""
        return _GRADES[self.scale // 2]

    @property
    def is_graded(self) -> bool:
        return len(self.grades) > 1

    def points(self, side: str) -> dict[str, str]:
        """The label of each grade on side A or B, by the short form that may be typed for it."""
        if not self.is_graded:
            return {side: side}
        return {
            f"{side}{number}": " ".join(filter(None, [side, word, "better"]))
            for number, word in enumerate(self.grades, 1)
        }
