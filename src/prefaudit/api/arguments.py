"""What the functions do alike with their arguments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.votes.schema import Provenance
from prefaudit.yaml_file import read_yaml, spelling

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
    return [Path(source).absolute() for source in sources if isinstance(source, str | PathLike)]


def scenario_files(sources: Sequence[object], overrides: Mapping[str, Any] | None) -> list[Path]:
    """With the guideline files that they or the overrides name."""
    files = files_among(sources)
    named = files_among([value for key, value in (overrides or {}).items() if spelling(key) == "guideline"])
    for file in files:
        with suppress(InputError):  # not a scenario file
            if file.suffix.lower() in (".yaml", ".yml"):
                named += [file.parent / name for name in [read_yaml(file)[0].get("guideline")] if isinstance(name, str)]
    return files + named
