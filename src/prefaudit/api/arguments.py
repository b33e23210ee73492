"""What the functions do alike with their arguments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit.votes.schema import Provenance

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


def changes(overrides: Mapping[str, Any] | None, seed: int | None) -> dict[str, Any]:
    return {**(overrides or {}), **({} if seed is None else {"seed": seed})}


def as_names(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def as_paths(given: object) -> list[Path] | None:
    """None for anything but a path or a collection of paths."""
    paths = [given] if isinstance(given, str | PathLike) else given
    if not isinstance(paths, Sequence | Iterator | Set):
        return None
    each = list(paths)
    return [Path(path) for path in each] if all(isinstance(path, str | PathLike) for path in each) else None


def inputs_of(table: pd.DataFrame) -> list[Path]:
    return [Path(file) for file in Provenance.of(table).files]


def files_among(sources: Sequence[object]) -> list[Path]:
    return [Path(source) for source in sources if isinstance(source, str | PathLike)]
