"""Options that several commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from prefaudit.cli.console import say
from prefaudit.errors import InputError

PSEUDONYMS_SHOWN = "Addresses and worker ids are shown as pseudonyms."


# Paths have readable=False: whatever opens one gives the reason in a line, where typer would print the usage.
Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        readable=False,
        help="CSV, TSV, JSON, JSON Lines, Parquet, Excel, or a folder. Several make one log.",
    ),
]
Pairs = Annotated[
    Path, typer.Argument(metavar="PAIRS", readable=False, help="A table with a prompt and two responses in each row.")
]
Gold = Annotated[Path | None, typer.Option(metavar="FILE", readable=False, help="Pairs whose right answer is known.")]
Twins = Annotated[
    Path | None,
    typer.Option(metavar="FILE", readable=False, help="Pairs of a response and a padded copy. Made if absent."),
]
Scenario = Annotated[str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a bundled scenario's name.")]
Seed = Annotated[int | None, typer.Option(min=0, metavar="N", help="Replaces the scenario's seed.")]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a value, as in protocol.budget=900.")
]
Jobs = Annotated[int | None, typer.Option(min=1, max=1024, metavar="N", help="Processes; by default, one a core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Simulate on this Dask scheduler, as in tcp://HOST:8786.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", readable=False, help="The folder to write to.")]
Force = Annotated[
    bool, typer.Option("--force", help="Also replace files that prefaudit did not write, or that were edited since.")
]
RealNames = Annotated[
    bool, typer.Option("--real-names", help="Show e-mail and IP addresses and worker ids, in place of pseudonyms.")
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


def names(texts: list[str] | None) -> list[str]:
    """Repeated or comma-separated names."""
    return [name.strip() for text in texts or [] for name in text.split(",") if name.strip()]


def note_missing_versions(sources: list[str]) -> None:
    from prefaudit.simulator.scenario_file import is_unversioned

    for source in filter(is_unversioned, sources):
        say(f"{source} gives no version, so it has the defaults of version 1. Add `version: 2` for realistic ones.")


def note_key(key: Mapping[str, str], path: Path) -> None:
    if key:
        say(f"{PSEUDONYMS_SHOWN} Do not share their key: {path}")
