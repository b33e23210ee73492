"""What a user can tell the readers about a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from prefaudit.errors import require_choice
from prefaudit.readers.names import ROLES
from prefaudit.votes.schema import ORDERS, WINNERS

ID_CASES = ("keep", "merge")


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role to column name; an empty name leaves the role unfilled."""
    labels: Mapping[str, str] = field(default_factory=dict)
    order: str | None = None
    features: Sequence[str] = ()
    id_case: str | None = None

    def __post_init__(self) -> None:
        for role in self.columns:
            require_choice("role in --map", role, [*ROLES, *self.feature_columns])
        for meaning in self.labels.values():
            require_choice("meaning in --label", meaning, [*WINNERS, "skip"])
        if self.order is not None:
            require_choice("--order", self.order, ORDERS)
        if self.id_case is not None:
            require_choice("--id-case", self.id_case, ID_CASES)

    @property
    def feature_columns(self) -> list[str]:
        return [f"{side}_{feature}" for feature in self.features for side in ("left", "right")]
