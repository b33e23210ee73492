"""What a user can tell the readers about a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prefaudit.errors import InputError, require_choice
from prefaudit.files import check_encoding
from prefaudit.readers.columns.names import PROMPT_PART_SPELLINGS, RATING_SPELLINGS, SHAPE_ROLES, SPELLINGS
from prefaudit.votes.schema import ORDERS, REFERENCES, WINNERS, is_score

_CHOICES = {"order": ORDERS, "id_case": ("keep", "merge"), "date_order": ("dmy", "mdy", "ymd")}


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role to column name; an empty name leaves the role unfilled."""
    labels: Mapping[str, str] = field(default_factory=dict)
    order: str | None = None
    features: Sequence[str] = ()
    keep: Sequence[str] = ()
    """Columns of the user's own, which would otherwise be dropped."""
    id_case: str | None = None
    date_order: str | None = None
    format: str | None = None
    top: int | None = None
    items: Path | None = None
    annotators: Path | None = None
    judges: Sequence[str] = ()
    people: Sequence[str] = ()
    criterion: str | None = None
    encoding: str | None = None
    strict_times: bool = True
    require_ids: bool = True
    """Whether a row that has its texts is skipped for a blank id, which no leaderboard could place."""

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if getattr(self, option) is not None:
                require_choice(f"--{option.replace('_', '-')}", getattr(self, option), choices)
        if self.encoding is not None:
            check_encoding(self.encoding)
        vote_roles = [*SPELLINGS, *PROMPT_PART_SPELLINGS, *SHAPE_ROLES, *REFERENCES, *self.feature_columns]
        vote_roles += filter(is_score, self.columns)
        roles = [*RATING_SPELLINGS] if self.format == "ratings" else vote_roles
        for role in self.columns:
            require_choice("role in --map", role, [*roles, *(["name"] if self.items else [])])
        for meaning in self.labels.values():
            require_choice("meaning in --label", meaning, [*WINNERS, "skip"])
        if self.top is not None and (self.format != "ratings" or self.top < 2):
            raise InputError("--top goes with --format ratings, and takes a number from 2.")
        if self.format == "ratings" and self.order not in (None, "unknown"):
            raise InputError("Ratings have no display order. Drop --order.")

    @property
    def feature_columns(self) -> list[str]:
        return [f"{side}_{feature}" for feature in self.features for side in ("left", "right")]

    @property
    def own_columns(self) -> dict[str, str]:
        """The mapping, without the roles that a side table fills, or that take no column from another role."""
        elsewhere = {"name", *REFERENCES, *(["group"] if self.annotators else [])}
        return {role: name for role, name in self.columns.items() if role not in elsewhere}
