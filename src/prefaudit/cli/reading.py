"""The options of every command that reads a log."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from prefaudit.cli.options import assignments

_option = partial(typer.Option, rich_help_panel="Reading the log")

Map = Annotated[list[str] | None, _option("--map", metavar="ROLE=COLUMN", help="Name a column, as in winner=verdict.")]
Label = Annotated[
    list[str] | None,
    _option("--label", metavar="RAW=MEANING", help="What a winner value means: left, right, tie, both_bad or skip."),
]
Criterion = Annotated[str | None, _option(metavar="NAME", help="Use only the answers to this question.")]
Encoding = Annotated[
    str | None, _option(metavar="NAME", help="The text files' encoding, such as cp1251. Detected without it.")
]


@dataclass(frozen=True)
class Reading:
    columns: Map = None
    labels: Label = None
    order: Annotated[
        str | None, _option(metavar="KIND", help="What is known of display order: shown, randomised or unknown.")
    ] = None
    id_case: Annotated[
        str | None, _option(metavar="RULE", help="For names that differ only in letter case: merge or keep.")
    ] = None
    date_order: Annotated[
        str | None, _option(metavar="ORDER", help="For dates such as 01/02/2025: dmy, mdy or ymd.")
    ] = None
    encoding: Encoding = None
    format: Annotated[
        str | None,
        _option(
            "--format",
            metavar="NAME",
            help="votes, ratings, or an export such as label-studio. Exports are recognised without it.",
        ),
    ] = None
    top: Annotated[int | None, _option(metavar="N", help="With ratings: keep the N most-rated items.")] = None
    items: Annotated[
        Path | None, _option(metavar="FILE", readable=False, help="A table of items' names and features.")
    ] = None
    annotators: Annotated[
        Path | None, _option(metavar="FILE", readable=False, help="A table of annotators' groups.")
    ] = None
    judges: Annotated[
        list[str] | None, _option("--judge", metavar="NAME", help="An annotator that is an LLM judge; * is a wildcard.")
    ] = None
    people: Annotated[
        list[str] | None, _option("--person", metavar="NAME", help="An annotator wrongly taken for an LLM judge.")
    ] = None
    criterion: Criterion = None

    def words(self) -> list[str | Path]:
        """The options as they were typed, for a command that must read the log in the same way."""
        spelt = {"columns": "map", "labels": "label", "judges": "judge", "people": "person"}
        return [
            word
            for name, given in vars(self).items()
            for value in (given if isinstance(given, list) else [] if given is None else [given])
            for word in (
                f"--{spelt.get(name, name).replace('_', '-')}",
                value if isinstance(value, Path) else str(value),
            )
        ]

    @property
    def side_tables(self) -> list[Path]:
        return [path for path in (self.items, self.annotators) if path]

    def arguments(self) -> dict[str, Any]:
        """As `read_votes` takes them."""
        return vars(self) | {
            "columns": column_roles(self.columns),
            "labels": label_meanings(self.labels),
            "order": self.order and self.order.lower().replace("randomized", "randomised"),
            "id_case": self.id_case and self.id_case.lower(),
            "date_order": self.date_order and self.date_order.lower(),
            "format": self.format and self.format.lower(),
            "judges": self.judges or (),
            "people": self.people or (),
        }


def column_roles(given: list[str] | None) -> dict[str, str]:
    return {role.lower(): name for role, name in assignments("--map", given).items()}


def label_meanings(given: list[str] | None) -> dict[str, str]:
    return {raw: side.lower() for raw, side in assignments("--label", given, split_last=True).items()}
