"""What the sections of a scenario share."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

MOST_VOTES = 20_000_000
MOST_ANNOTATORS = 1_000_000
MOST_DAYS = 3650
_JUST_INSIDE = 0.001

Share = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(ge=0, le=20)]
Effect = Annotated[float, Field(ge=-20, le=20)]
Money = Annotated[float, Field(ge=1e-9, le=1e15)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _no_yes_or_no(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[info.field_name or ""].annotation is not bool:
            raise ValueError("takes a number or a name, not yes or no")
        return value

    def require(self, holds: bool, need: str, *keys: str) -> None:
        """Refuse a key that is set but could have no effect."""
        for key in keys:
            if not holds and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} needs {need}")


def limits(model: type[Section], key: str) -> tuple[float, float]:
    """The least and the most that a number may be."""
    bounds = {
        name: float(getattr(rule, name))
        for rule in model.model_fields[key].metadata
        for name in ("ge", "gt", "le", "lt")
        if hasattr(rule, name)
    }
    least, most = bounds.get("gt", -math.inf) + _JUST_INSIDE, bounds.get("lt", math.inf) - _JUST_INSIDE
    return bounds.get("ge", least), bounds.get("le", most)
