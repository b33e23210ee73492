"""The command that writes a task sheet."""

from typing import Annotated

import typer

import prefaudit
from prefaudit.cli import options, reading
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.cli.options import assignments
from prefaudit.outputs import DEFAULT_OUT, check_targets


def design(
    pairs: options.Pairs,
    scenario: Annotated[
        str, typer.Option(metavar="S", help="The protocol and panel: a YAML file, or a bundled scenario's name.")
    ],
    out: options.Out = DEFAULT_OUT,
    force: options.Force = False,
    gold: options.Gold = None,
    twins: options.Twins = None,
    guidelines: Annotated[
        list[str] | None,
        typer.Option("--guideline", metavar="FILE", help="An arm: a .yaml, .md or .txt file, or a name. Repeatable."),
    ] = None,
    seed: options.Seed = None,
    settings: options.Set = None,
    columns: reading.Map = None,
    labels: reading.Label = None,
    encoding: reading.Encoding = None,
) -> None:
    """Write the task sheet that carries a protocol out for real, as CSV and for Label Studio."""
    from prefaudit.designs.files import SEATS_FOLDER
    from prefaudit.readers.io.folders import ROSTER_FILE
    from prefaudit.simulator.campaign import gc_paused

    with show_progress() as progress, gc_paused():
        # The files' names and the key are known only once the tasks are assigned.
        check_targets(out, [], [])
        designed = prefaudit.design(
            pairs,
            scenario,
            gold=gold,
            twins=twins,
            guidelines=guidelines or (),
            seed=seed,
            overrides=assignments("--set", settings),
            columns=reading.column_roles(columns),
            labels=reading.label_meanings(labels),
            encoding=encoding,
            progress=progress,
        )
        progress("Writing the sheet")
        key = designed.save(out, force=force)
        summary, notes = designed.summary(), designed.notes
        del designed  # before the garbage collector is back to search it
    options.note_missing_versions([scenario])
    for line in summary:
        say(line, stdout)
    for note in notes:
        say(f"Note: {note}")
    say(f"Give each annotator one seat's file from {out / SEATS_FOLDER}, as listed in {out / ROSTER_FILE}.", stdout)
    say(f"Keep the key, and do not share it: {key}", stdout)
