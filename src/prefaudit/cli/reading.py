"""The options of every command that reads a log."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from prefaudit.cli.options import assignments

_READING = "Reading the log"

Reading = dict[str, Any]
"""The arguments of `read_votes`."""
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
DateOrder = Annotated[
    str | None,
    typer.Option(metavar="ORDER", help="For dates such as 01/02/2025: dmy, mdy or ymd.", rich_help_panel=_READING),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The text files' encoding, such as cp1251. Detected without it.", rich_help_panel=_READING
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="votes, ratings, or an export such as label-studio. Exports are recognised without it.",
        rich_help_panel=_READING,
    ),
]
Top = Annotated[
    int | None, typer.Option(metavar="N", help="With ratings: keep the N most-rated items.", rich_help_panel=_READING)
]
Items = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", readable=False, help="A table of items' names and features.", rich_help_panel=_READING
    ),
]
Annotators = Annotated[
    Path | None,
    typer.Option(metavar="FILE", readable=False, help="A table of annotators' groups.", rich_help_panel=_READING),
]
Judge = Annotated[
    list[str] | None,
    typer.Option(
        "--judge", metavar="NAME", help="An annotator that is an LLM judge; * is a wildcard.", rich_help_panel=_READING
    ),
]
Person = Annotated[
    list[str] | None,
    typer.Option(
        "--person", metavar="NAME", help="An annotator wrongly taken for an LLM judge.", rich_help_panel=_READING
    ),
]
Criterion = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use only the answers to this question.", rich_help_panel=_READING)
]
_OPTIONS = {
    "columns": Map,
    "labels": Label,
    "order": Order,
    "id_case": IdCase,
    "date_order": DateOrder,
    "encoding": Encoding,
    "format": Format,
    "top": Top,
    "items": Items,
    "annotators": Annotators,
    "judges": Judge,
    "people": Person,
    "criterion": Criterion,
}


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, and pass them to it as its first argument."""

    @wraps(command)
    def with_options(**given: Any) -> None:
        command(_reading({name: given.pop(name) for name in _OPTIONS}), **given)

    own, keyword = list(inspect.signature(command).parameters.values())[1:], inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in _OPTIONS.items()]
    vars(with_options)["__signature__"] = inspect.Signature([*own, *added])
    with_options.__annotations__ = command.__annotations__ | _OPTIONS
    return with_options


def _reading(given: dict[str, Any]) -> Reading:
    words = {name: given[name] and given[name].lower() for name in ("order", "id_case", "date_order", "format")}
    return (
        given
        | words
        | {
            "order": words["order"] and words["order"].replace("randomized", "randomised"),
            "columns": column_roles(given["columns"]),
            "judges": given["judges"] or (),
            "people": given["people"] or (),
            "labels": label_meanings(given["labels"]),
        }
    )


def column_roles(given: list[str] | None) -> dict[str, str]:
    return {role.lower(): name for role, name in assignments("--map", given).items()}


def label_meanings(given: list[str] | None) -> dict[str, str]:
    return {raw: side.lower() for raw, side in assignments("--label", given, split_last=True).items()}


def side_tables(reading: Reading) -> list[Path]:
    return [reading[name] for name in ("items", "annotators") if reading[name]]
