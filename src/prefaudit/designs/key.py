"""A design's private key, which holds what its task sheet hides. It is a stored format."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError, model_validator

from prefaudit.designs.form import StoredForm
from prefaudit.errors import InputError
from prefaudit.text import excerpt

KEY_NAME, MARK = "design-key.json", "prefaudit_design_key"
TASK_ID = re.compile(r"pa-([0-9a-f]{10})-seat-\d+-\d+")
"""The design, the seat and the place in it. Sorting by it restores the order of work."""
SHOWN_AS = {"prompt": "prompt", "left_text": "response_a", "right_text": "response_b"}
"""The sheet's name for each role that annotators see."""

Kind = Literal["ordinary", "gold", "twin"]
ContextRole = Literal["prompt", "prompt_text", "prompt_messages", "turn", "subset", "criterion"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class StoredResponse(_Part):
    item: str
    text: str
    score: float | None = None
    messages: str | None = None


class StoredPair(_Part):
    kind: Kind
    context: dict[ContextRole, str]
    responses: tuple[StoredResponse, StoredResponse]
    """For gold, the right answer comes first; for twins, the padded one."""
    criterion: str | None = None
    """The question that gold is the answer to, unless that is the overall one."""
    id: str | None = None
    """The user's own."""

    def shown(self, swapped: bool) -> dict[str, Any]:
        """In a vote log's columns."""
        left, right, first_side = self.responses[swapped], self.responses[not swapped], "right" if swapped else "left"
        return {
            "left": left.item,
            "right": right.item,
            "left_text": left.text,
            "right_text": right.text,
            "left_messages": left.messages,
            "right_messages": right.messages,
            "left_score": left.score,
            "right_score": right.score,
            "gold": first_side if self.kind == "gold" else None,
            "padded": first_side if self.kind == "twin" else None,
            "keyed_on": self.criterion,
            "pair_id": self.id,
            **{str(role): value for role, value in self.context.items()},
        }


class StoredSeat(_Part):
    name: str
    group: str
    guideline: str
    """Empty where the design has none."""
    tasks: list[tuple[NonNegativeInt, bool]]
    """In the order of work: the pair's place in the key, and whether its second response is on the left."""
    kind: Literal["llm_judge"] | None = None
    annotator: str | None = None
    """In a further round: whose answers these are, unless the file names someone."""


class Key(_Part):
    prefaudit_design_key: Literal[1, 2] = 1
    """The format's version. It is 2 where there is a `form`, which a release that reads only 1 would overlook."""
    design: str
    scenario: str
    seed: int
    instructions: dict[str, str]
    """By guideline."""
    seats: list[StoredSeat]
    pairs: list[StoredPair]
    form: StoredForm | None = None
    """None for one question, answered with A, B or Tie."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if max((pair for seat in self.seats for pair, _ in seat.tasks), default=len(self.pairs)) >= len(self.pairs):
            raise ValueError("tasks or their pairs are missing")
        if self.prefaudit_design_key > 1 and self.form is None:
            raise ValueError("the form is missing")
        return self

    @classmethod
    def parse(cls, text: str) -> "Key":
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["loc"] == (MARK,):
                version = excerpt(json.dumps(problem["input"]))
                raise InputError(f"this key has format version {version}. Upgrade prefaudit.") from error
            where = excerpt(".".join(map(str, problem["loc"])) or "the file")
            raise InputError(
                f"the key is damaged ({where}: {excerpt(problem['msg'])}). "
                "`design` writes it again from the same inputs and seed."
            ) from error

    def tasks(self) -> pd.DataFrame:
        """By task id: the seat, and the vote log's columns as the task is shown."""
        return pd.DataFrame(self._rows()).set_index("task_id").dropna(axis=1, how="all")

    def task_ids(self, seat: StoredSeat) -> list[str]:
        start, digits = f"pa-{self.design}-{seat.name}-", len(str(len(seat.tasks)))
        return [start + str(place).zfill(digits) for place in range(1, len(seat.tasks) + 1)]

    def _rows(self) -> Iterator[dict[str, Any]]:
        for seat in self.seats:
            for task_id, (number, swapped) in zip(self.task_ids(seat), seat.tasks, strict=True):
                yield {
                    "task_id": task_id,
                    "seat": seat.name,
                    "holder": seat.annotator,
                    "group": seat.group or None,
                    "annotator_kind": seat.kind,
                    "guideline": seat.guideline or None,
                    **self.pairs[number].shown(swapped),
                }
