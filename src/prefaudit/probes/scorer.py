"""What every kind of reward model offers, and the kind that is a Python function."""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from prefaudit.errors import InputError
from prefaudit.probes.exchanges import Exchange
from prefaudit.text import counted, excerpt

_BATCH = 32
_CONTRACT = (
    "Write score(prompt, response) to return one number, or score(prompts, responses), with those names, to return one "
    "for each response."
)


class Scored(NamedTuple):
    place: int
    score: float
    prompt_cut: bool = False
    reply_cut: bool = False


class Scorer(Protocol):
    def fits(self, exchange: Exchange) -> bool:
        """Whether the model would read all of it."""

    def scores(self, exchanges: Sequence[Exchange]) -> Iterator[Scored]:
        """One for each exchange, in any order."""


class FunctionScorer:
    """A function takes lists if one of its parameters is called `prompts` or `responses`."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self.function = name, function
        try:
            parameters = list(inspect.signature(function).parameters)
        except ValueError:  # compiled functions may have no signature
            parameters = []
        self.takes_lists = bool({"prompts", "responses"}.intersection(parameters[:2]))
        if parameters[:1] in (["response"], ["responses"]):
            raise InputError(f"The reward model {name} must take the prompt first. {_CONTRACT}")

    def fits(self, exchange: Exchange) -> bool:
        return True

    def scores(self, exchanges: Sequence[Exchange]) -> Iterator[Scored]:
        places: dict[tuple[str, str], list[int]] = {}
        for place, exchange in enumerate(exchanges):
            places.setdefault((exchange.prompt, exchange.reply), []).append(place)
        pairs = sorted(places, key=lambda pair: (len(pair[0]) + len(pair[1]), pair))
        size = _BATCH if self.takes_lists else 1
        for start in range(0, len(pairs), size):
            batch = pairs[start : start + size]
            for pair, value in zip(batch, self._call(batch), strict=True):
                score = self._number(value, pair[1])
                yield from (Scored(place, score) for place in places[pair])

    def _call(self, batch: list[tuple[str, str]]) -> list[Any]:
        prompts, replies = map(list, zip(*batch, strict=True))
        try:
            returned = self.function(prompts, replies) if self.takes_lists else [self.function(*batch[0])]
            values = list(returned) if isinstance(returned, Iterator) else _unwrapped(returned)
        except Exception as error:
            where = "a batch that starts with the reply" if self.takes_lists else "the reply"
            raise InputError(
                f"The reward model {self.name} failed on {where} '{excerpt(replies[0])}' with "
                f"{type(error).__name__}: {excerpt(error, 300).rstrip('.')}. {_CONTRACT}"
            ) from error
        values = list(values) if isinstance(values, list | tuple) else [values]
        if len(values) != len(batch):
            raise InputError(
                f"The reward model {self.name} returned {counted(len(values), 'value')} for "
                f"{counted(len(batch), 'response')}. {_CONTRACT}"
            )
        return values

    def _number(self, returned: Any, reply: str) -> float:
        value = _unwrapped(returned)
        while isinstance(value, list) and len(value) == 1:
            value = _unwrapped(value[0])
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(
                f"The reward model {self.name} returned {excerpt(repr(value))} for the reply '{excerpt(reply)}', which "
                f"is not a finite number. {_CONTRACT}"
            )
        return float(value)


def _unwrapped(value: Any) -> Any:
    """Arrays, tensors and their scalars, as Python's lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value
