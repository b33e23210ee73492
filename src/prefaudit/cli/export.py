"""The command that writes training pairs."""

from pathlib import Path
from typing import Annotated

import typer

import prefaudit
from prefaudit.cli import options
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.files import check_targets


def export(
    command: typer.Context,
    files: options.Files,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .jsonl or .parquet file.")] = options.DEFAULT_OUT
    / "pairs.jsonl",
    balance_length: Annotated[
        bool, typer.Option("--balance-length", help="Drop pairs until longer and shorter win equally often.")
    ] = False,
    keep_ties: Annotated[bool, typer.Option("--keep-ties", help="Write even pairs too, both ways round.")] = False,
    layout: Annotated[
        str | None, typer.Option(metavar="KIND", help="plain or conversational; by default, as suits the log.")
    ] = None,
    real_names: options.RealNames = False,
    columns: options.Map = None,
    labels: options.Label = None,
    order: options.Order = None,
    id_case: options.IdCase = None,
    date_order: options.DateOrder = None,
    format: options.Format = None,
    top: options.Top = None,
    items: options.Items = None,
    annotators: options.Annotators = None,
) -> None:
    """Write training-ready pairs for TRL, and a list of what was left out and why."""
    with show_progress() as progress:
        from prefaudit.report.export import export_files

        names = export_files(out)
        check_targets(out.parent, names, [*files, *filter(None, (items, annotators))])
        exported = prefaudit.export(
            files,
            balance_length=balance_length,
            keep_ties=keep_ties,
            layout=layout and layout.lower(),
            real_names=real_names,
            progress=progress,
            **options.reading(command.params),
        )
        progress("Writing the pairs")
        removed = exported.save(out)
    for line in (*exported.account(), f"Pairs: {out}", f"Left out, row by row: {removed}"):
        say(line, stdout)
    options.note_key(exported.key, out.with_name(names[2]))
