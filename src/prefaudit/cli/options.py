"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from prefaudit.errors import InputError

DEFAULT_OUT = Path("prefaudit-out")
_READING, _AUDITING = "Reading the log", "Auditing"


class FailOn(StrEnum):
    flag = "flag"


Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="CSV, TSV, JSON, JSON Lines or Parquet. Several make one log."),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Map = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="ROLE=COLUMN", help="Name a column, as in winner=verdict.", rich_help_panel=_READING),
]
Label = Annotated[
    list[str] | None,
    typer.Option(
        "--label",
        metavar="RAW=MEANING",
        help="What a winner value means: left, right, tie, both_bad or skip.",
        rich_help_panel=_READING,
    ),
]
Order = Annotated[
    str | None,
    typer.Option(
        metavar="KIND", help="What is known of display order: shown, randomised or unknown.", rich_help_panel=_READING
    ),
]
IdCase = Annotated[
    str | None,
    typer.Option(
        metavar="RULE", help="For names that differ only in letter case: merge or keep.", rich_help_panel=_READING
    ),
]
Feature = Annotated[
    list[str] | None,
    typer.Option(
        "--feature", metavar="X", help="Use left_X and right_X as a surface feature.", rich_help_panel=_AUDITING
    ),
]
Only = Annotated[str | None, typer.Option(metavar="ID,ID", help="Run only these audits.", rich_help_panel=_AUDITING)]
Threshold = Annotated[
    list[str] | None,
    typer.Option(
        "--threshold",
        metavar="ID=SIZE",
        help="The smallest effect that matters, as in position=0.05.",
        rich_help_panel=_AUDITING,
    ),
]
Fail = Annotated[
    FailOn | None, typer.Option(help="Exit with status 1 if anything is flagged.", rich_help_panel=_AUDITING)
]


def assignments(option: str, texts: list[str] | None, *, split_last: bool = False) -> dict[str, str]:
    """Repeated NAME=VALUE options as a dictionary."""
    pairs: dict[str, str] = {}
    for text in texts or []:
        name, equals, value = (part.strip() for part in (text.rpartition if split_last else text.partition)("="))
        if not equals:
            raise InputError(f"{option} takes NAME=VALUE, and '{text}' has no '='.")
        if pairs.setdefault(name, value) != value:
            raise InputError(f"{option} gives '{name}' two different values.")
    return pairs


def names(text: str | None) -> list[str]:
    return [name.strip().lower() for name in (text or "").split(",") if name.strip()]
