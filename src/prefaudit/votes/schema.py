"""The vote log's columns and values, and what it remembers of where it came from."""

import re
from dataclasses import asdict, dataclass, field, replace

import pandas as pd

from prefaudit.errors import InputError

SCHEMA_VERSION = 1

WINNERS = ("left", "right", "tie", "both_bad")
ORDERS = ("shown", "randomised", "unknown")
PERSON, LLM_JUDGE = "person", "llm_judge"
LOST, DIFFERENT_QUESTIONS, DIFFERENT_SYSTEMS = "lost", "different_questions", "different_system_messages"
"""The values of `shared_history`."""

ID_COLUMNS = (
    "left",
    "right",
    "annotator",
    "annotator_kind",
    "criterion",
    "group",
    "prompt",
    "turn",
    "guideline",
    "subset",
    "ballot",
    "attachments",
    "shared_history",
    "copy_of",
)
TEXT_COLUMNS = (
    "left_text",
    "right_text",
    "rationale",
    "strength",
    "prompt_messages",
    "prompt_text",
    "left_messages",
    "right_messages",
)
SIDE_COLUMNS = ("gold", "padded", "ruling")
STYLE_COUNTS = ("header_count", "list_count", "bold_count")
"""They stand in for the texts, in logs that have none."""
NUMBER_COLUMNS = (
    *(f"{side}_{name}" for name in ("length", "score", *STYLE_COUNTS) for side in ("left", "right")),
    *("seconds", "count", "soft_label"),
)
COLUMNS = (*ID_COLUMNS, "winner", *TEXT_COLUMNS, *SIDE_COLUMNS, *NUMBER_COLUMNS, "time", "display_order")
REFERENCES = ("task_id", "pair_id", "seat")
"""Further columns, which say where a vote came from. They have no part in any verdict, score or label."""


def is_score(column: str) -> bool:
    """`left_score` or `right_score`, or one of those with a further reward model's name after it."""
    return bool(re.fullmatch(r"(left|right)_score(_.+)?", column))


class _Shared(dict[str, int]):
    """pandas copies a table's `attrs` at every step, which is slow with an entry for each of many annotators."""

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


@dataclass
class Provenance:
    """Kept in `DataFrame.attrs`, which Parquet files preserve."""

    schema_version: int = SCHEMA_VERSION
    simulated: bool = False
    files: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The source column behind each role."""
    unused: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    """Rows left out, by reason."""
    ratings: int | None = None
    """How many ratings the votes were made from, if they were."""
    formats: list[str] = field(default_factory=list)
    """The kinds of export that were recognised."""
    rows_used: int | None = None
    """How many rows the votes were made from, where that is not one each."""
    skipped_answers: dict[str, int] = field(default_factory=dict)
    """Answers left out of rows that were used, by reason."""
    case_kept: bool = False
    """Names that differ only in letter case are known to be different things."""
    possible_scores: list[str] = field(default_factory=list)
    """A left and a right column, not used, that may hold a reward model's scores."""
    order_given: bool = False
    """The user stated the display order, so no audit may doubt it."""
    notes: list[str] = field(default_factory=list)
    """Sentences on encodings, files that were passed over, and keys that a side table did not match."""
    could_fill: dict[str, list[str]] = field(default_factory=dict)
    """For each empty role, the unused columns that could fill it."""
    skips: dict[str, int] = field(default_factory=dict)
    """For each annotator, the pairs that they chose to skip."""
    finished: bool = False
    """The votes are a finished data set, to which none can be added."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Provenance":
        stored = table.attrs.get("prefaudit", {})
        if stored.get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
            raise InputError(f"this vote log has format version {stored['schema_version']}. Upgrade prefaudit.")
        # A log that 0.1.0 stored does not say, and had its names settled when it was read.
        return cls(**{"case_kept": bool(stored), **stored})

    def attach(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs = {"prefaudit": asdict(replace(self, skips={})) | {"skips": _Shared(self.skips)}}
        return table
