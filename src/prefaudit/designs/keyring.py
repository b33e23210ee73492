"""Finding the key of a design. Only its id decides, so a wrong key is never used."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

import pandas as pd

from prefaudit import files
from prefaudit.designs.form import StoredForm
from prefaudit.designs.key import KEY_NAME, MARK, Key
from prefaudit.errors import InputError
from prefaudit.readers import limits

_LIKE_A_KEY = "*design-key*.json"
_OPENING_BYTES = 200


def is_key(source: object) -> bool:
    """By its name or, if it was renamed, by how it begins."""
    if not isinstance(source, str | PathLike):
        return False
    path = Path(source)
    with suppress(OSError):
        if path.suffix.lower() == ".json" and path.is_file():
            with path.open("rb") as stream:
                return path.name == KEY_NAME or f'"{MARK}"'.encode() in stream.read(_OPENING_BYTES)
    return False


class Keyring:
    def __init__(self, given: Sequence[Path] = ()) -> None:
        self._given = given
        self._tasks: dict[str, pd.DataFrame] = {}
        self._forms: dict[str, StoredForm] = {}
        self.used: dict[str, Path] = {}
        """By design."""

    def tasks(self, design: str, export: Path | None) -> pd.DataFrame:
        self._open(design, export)
        return self._tasks[design]

    def form(self, design: str, export: Path | None) -> StoredForm:
        self._open(design, export)
        return self._forms[design]

    def _open(self, design: str, export: Path | None) -> None:
        if design not in self._tasks:
            self.used[design], key = self._find(design, export)
            self._tasks[design], self._forms[design] = key.tasks(), key.form or StoredForm()

    def _find(self, design: str, export: Path | None) -> tuple[Path, Key]:
        passed_over: dict[Path, str] = {}
        for path in self._candidates(export):
            if path.absolute() in passed_over:
                continue
            try:
                key = Key.parse(files.decode(files.read_bytes(path, limits.MOST_BYTES)))
            except InputError as error:
                passed_over[path.absolute()] = f" {path}: {error}"
                continue
            if key.design == design:
                return path, key
            passed_over[path.absolute()] = f" {path} is the key of another design."
        raise InputError(
            f"these are answers to design {design}, and only its key tells controls from ordinary votes. Name its "
            f"{KEY_NAME} as one more file, or put it beside this one.{''.join(list(passed_over.values())[:5])}"
        )

    def _candidates(self, export: Path | None) -> Iterator[Path]:
        yield from self._given
        # A seat's sheet is written one folder below the key.
        for folder in (*(export.absolute().parents[:2] if export else ()), Path()):
            yield from sorted(folder.glob(_LIKE_A_KEY))
        yield from sorted(Path().glob(f"*/{_LIKE_A_KEY}"))
