"""The vote log's columns and values, and what it remembers of where it came from."""

from dataclasses import asdict, dataclass, field

import pandas as pd

from prefaudit.errors import InputError

SCHEMA_VERSION = 1

WINNERS = ("left", "right", "tie", "both_bad")
ORDERS = ("shown", "randomised", "unknown")

ID_COLUMNS = ("left", "right", "annotator", "group", "prompt", "turn", "guideline", "subset")
TEXT_COLUMNS = ("left_text", "right_text", "rationale", "strength")
SIDE_COLUMNS = ("gold", "padded")
NUMBER_COLUMNS = ("left_length", "right_length", "left_score", "right_score", "seconds", "count")
COLUMNS = (*ID_COLUMNS, "winner", *TEXT_COLUMNS, *SIDE_COLUMNS, *NUMBER_COLUMNS, "time", "display_order")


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

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Provenance":
        stored = table.attrs.get("prefaudit", {})
        if stored.get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
            raise InputError(f"this vote log has format version {stored['schema_version']}. Upgrade prefaudit.")
        return cls(**stored)

    def attach(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs = {"prefaudit": asdict(self)}
        return table
