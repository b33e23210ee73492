"""The private key of a review, from which `design` makes the next round. It is a stored format.

A spreadsheet alters texts. So review.csv only points to its pairs, and the key holds them as the log has them, with
who has voted on each. Like the report it has pseudonyms, and the report's own key leads back to the ids.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Literal, Self

import pandas as pd
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError, model_validator

from prefaudit.errors import InputError
from prefaudit.readers.values.written import digest
from prefaudit.text import excerpt, spreadsheet_cell

_MARK = "prefaudit_review_key"


def fingerprint(prompt: str | None, texts: Iterable[str]) -> str:
    """The same for a pair that looks the same to an annotator, either way round."""
    return digest([(prompt or "").strip(), *sorted(text.strip() for text in texts)])


def checksum(ids: Mapping[str, str]) -> str:
    """Of the key to a report's pseudonyms. It is too short to confirm a guess at anyone's id."""
    return digest(sorted((name, spreadsheet_cell(real)) for name, real in ids.items()))[:3] if ids else ""


class Voter(BaseModel):
    name: str
    seat: str = ""
    group: str = ""
    guideline: str = ""
    is_judge: bool = False


class ListedPair(BaseModel):
    cells: dict[str, str]
    """By the vote log's columns."""
    scores: tuple[float | None, float | None] = (None, None)


class ReviewKey(BaseModel):
    prefaudit_review_key: Literal[1] = 1
    """The format's version."""
    voters: list[Voter]
    """Those who may be seated again, the busiest first."""
    last_seat: NonNegativeInt
    """The highest number of any seat so far, or 0."""
    pairs: dict[str, ListedPair]
    """By their id in review.csv."""
    seen: dict[str, list[NonNegativeInt]]
    """By the fingerprint of a listed pair or a control: the places in `voters` of those who have voted on it."""
    wrong_gold: list[str]
    """Fingerprints."""
    ids_checksum: str
    """Empty where there are no pseudonyms."""
    ids: dict[str, str] = Field(default={}, exclude=True)
    """By pseudonym. They are never written here."""

    def real(self, name: str) -> str:
        return self.ids.get(name, name)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if any(not pair.cells.keys() >= {"left", "right"} for pair in self.pairs.values()):
            raise ValueError("a pair has no sides")
        return self

    @classmethod
    def parse(cls, text: str) -> "ReviewKey":
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["loc"] == (_MARK,):
                version = excerpt(json.dumps(problem["input"]))
                raise InputError(f"this key has format version {version}. Upgrade prefaudit.") from error
            raise InputError(f"the key is damaged ({excerpt(problem['msg'])}). `audit` writes it again.") from error


class ReviewTable(pd.DataFrame):  # type: ignore[misc]
    """A review in memory. Its key follows it through any choice of rows and, unlike `attrs`, into no file."""

    _metadata = ["review_key"]  # noqa: RUF012
    review_key: ReviewKey | None = None

    @property
    def _constructor(self) -> type["ReviewTable"]:
        return ReviewTable
