"""What the functions do alike with their arguments."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit.votes.schema import Provenance

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


def changes(overrides: Mapping[str, Any] | None, seed: int | None) -> dict[str, Any]:
    return {**(overrides or {}), **({} if seed is None else {"seed": seed})}


def inputs_of(table: pd.DataFrame) -> list[Path]:
    return [Path(file) for file in Provenance.of(table).files]


def files_among(sources: Sequence[object]) -> list[Path]:
    return [Path(source) for source in sources if isinstance(source, str | PathLike)]
