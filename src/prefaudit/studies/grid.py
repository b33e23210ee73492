"""One scenario under every combination of some values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from prefaudit.errors import InputError
from prefaudit.numerals import EXACT, plain
from prefaudit.simulator.scenario_file import Source, open_scenario
from prefaudit.simulator.schema import Scenario
from prefaudit.text import excerpt

MOST_CELLS = 5000

Vary = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Cell:
    settings: dict[str, str]
    scenario: Scenario

    def describe(self, without: str = "") -> str:
        """With each key cut to its last part, unless that makes two the same."""
        short = {key: key.rpartition(".")[2] for key in self.settings}
        names = short if len(set(short.values())) == len(short) else {key: key for key in short}
        return " ".join(f"{names[key]}={value}" for key, value in self.settings.items() if key != without)


def grid(source: Source, vary: Vary, overrides: Mapping[str, Any]) -> list[Cell]:
    values = {key: list(map(_as_typed, given)) for key, given in vary.items()}
    for key, given in values.items():
        if isinstance(vary[key], str) or not given or len(set(given)) < len(given):
            raise InputError(f"--vary {excerpt(key)} needs a list of values, each given once.")
        if key in overrides:
            raise InputError(f"{excerpt(key)} is both set and varied.")
    if math.prod(map(len, values.values())) > MOST_CELLS:
        raise InputError(f"The grid has more than the limit of {MOST_CELLS:,} settings.")
    return [_cell(source, dict(zip(values, chosen, strict=True)), overrides) for chosen in product(*values.values())]


def _cell(source: Source, settings: dict[str, str], overrides: Mapping[str, Any]) -> Cell:
    try:
        return Cell(settings, open_scenario(source, {**overrides, **settings}))
    except InputError as error:
        message = str(error)
        for key in settings:
            message = message.replace(f"--set {key}:", f"--vary {key}:")
        given = ", ".join(f"{key}={value}" for key, value in settings.items())
        raise InputError(f"With {excerpt(given, 200)}: {message}" if settings else message) from error


def _as_typed(value: Any) -> str:
    """Python would write 0.00001 with an exponent."""
    return plain(value, EXACT) if isinstance(value, float) and "e" in str(value) else str(value)
