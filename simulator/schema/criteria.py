"""Criteria, under the names that a scenario gives them, and weights on them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, SerializationInfo, model_serializer, model_validator

from prefaudit.errors import suggest
from prefaudit.simulator.schema.section import Section
from prefaudit.text import excerpt
from prefaudit.yaml_file import spelling

STYLE = "style"
USUAL_CRITERIA = ("accuracy", "helpfulness", "safety", STYLE)
MOST_CRITERIA = 30
"""Each needs a direction of its own among the 40 words of a simulated response."""
MOST_WEIGHT = 1000.0


def criterion_name(text: object) -> str:
    """Spelt as a key is. Points and commas would cut it in two in `--set`, so they count as spaces."""
    return spelling(re.sub("[.,_]", " ", str(text)))


def require_criteria(names: Iterable[str], criteria: Sequence[str], where: str) -> None:
    for name in names:
        if name not in criteria:
            raise ValueError(
                f"{where} has '{excerpt(name)}', which world.objective does not name. "
                f"{suggest(name, map(excerpt, criteria))} To add a criterion, give it a weight there, even 0"
            )


class Weights(Section):
    """A weight for each of up to 30 criteria, under your own names. Only their proportions matter."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[float, Field(ge=-MOST_WEIGHT, le=MOST_WEIGHT)]] = Field(init=False)

    @property
    def by_name(self) -> dict[str, float]:
        return self.__pydantic_extra__

    def direction(self, criteria: Sequence[str]) -> tuple[float, ...]:
        """In the order of `criteria`, with length 1."""
        weights = [self.by_name.get(criterion, 0.0) for criterion in criteria]
        return tuple(weight / math.hypot(*weights) for weight in weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Weights) and self._essential == other._essential

    def __hash__(self) -> int:
        return hash(frozenset(self._essential.items()))

    @property
    def _essential(self) -> dict[str, float]:
        """Beside the usual criteria alone, one of them that is left out has a weight of 0."""
        are_usual = self.by_name.keys() <= set(USUAL_CRITERIA)
        return {name: weight for name, weight in self.by_name.items() if weight or not are_usual}

    @model_serializer
    def _dumped(self, info: SerializationInfo) -> dict[str, float]:
        # A sweep names its runs after what is not a default.
        return self._essential if info.exclude_defaults else dict(self.by_name)

    @model_validator(mode="before")
    @classmethod
    def _with_plain_names(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if len(given) > MOST_CRITERIA:
            raise ValueError(f"there are {len(given):,} criteria, and the limit is {MOST_CRITERIA}")
        weights = {}
        for text, weight in given.items():
            name = criterion_name(text)
            if not name or name in weights:
                raise ValueError(f"'{excerpt(name)}' is given twice" if name else "a criterion needs a name")
            if isinstance(weight, bool):
                raise ValueError(f"'{excerpt(name)}' takes a number, not yes or no")
            weights[name] = weight
        return weights

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not any(self.by_name.values()):
            raise ValueError("at least one criterion needs a weight")
        return self
