"""The command that writes training pairs."""

from pathlib import Path
from typing import Annotated

import typer

import prefaudit
from prefaudit.cli import options
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.cli.reading import Reading
from prefaudit.outputs import DEFAULT_EXPORT, check_targets


def export(
    reading: Reading,
    files: options.Files,
    out: Annotated[
        Path, typer.Option(metavar="FILE", readable=False, help="A .jsonl or .parquet file.")
    ] = DEFAULT_EXPORT,
    force: options.Force = False,
    balance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X",
            help="Drop pairs until the side with more X wins half of the time: length, a feature, or a phrase.",
        ),
    ] = None,
    balance_length: Annotated[bool, typer.Option("--balance-length", help="Short for --balance length.")] = False,
    tests: Annotated[
        list[Path] | None,
        typer.Option(
            "--test", metavar="FILE", readable=False, help="Leave out the pairs whose prompts this test file has."
        ),
    ] = None,
    test_share: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Write this share of the pairs, split by prompt, to a test file."),
    ] = None,
    keep_ties: Annotated[bool, typer.Option("--keep-ties", help="Write even pairs too, both ways round.")] = False,
    margin: Annotated[
        bool, typer.Option("--margin", help="Write a margin, which TRL's RewardTrainer then adds to its loss.")
    ] = False,
    per_vote: Annotated[
        bool, typer.Option("--per-vote", help="Write a row for each vote, for trainers that read no soft label.")
    ] = False,
    layout: Annotated[
        str | None, typer.Option(metavar="KIND", help="plain or conversational; by default, as suits the log.")
    ] = None,
    guideline: Annotated[str | None, typer.Option(metavar="NAME", help="Use only the votes under this one.")] = None,
    real_names: options.RealNames = False,
) -> None:
    """Write training-ready pairs for TRL, and a list of what was left out and why."""
    with show_progress() as progress:
        from prefaudit.api.held_out import TestFile
        from prefaudit.exports.files import export_files

        *names, key, test = export_files(out)
        inputs = [*files, *(tests or ()), *reading.side_tables]
        check_targets(out.parent, [*names, key, *([test] if test_share else [])], inputs, force)
        exported = prefaudit.export(
            files,
            balance=balance or (),
            balance_length=balance_length,
            test=[TestFile(path, reading.arguments()) for path in tests or ()],
            test_share=test_share,
            keep_ties=keep_ties,
            margin=margin,
            per_vote=per_vote,
            layout=layout and layout.lower(),
            guideline=guideline,
            real_names=real_names,
            progress=progress,
            **reading.arguments(),
        )
        progress("Writing the pairs")
        removed = exported.save(out, force=force)
    tested = [f"Test pairs: {out.with_name(test)}"] if test_share else []
    for line in (*exported.summary(), f"Pairs: {out}", *tested, f"Left out, row by row: {removed}"):
        say(line, stdout)
    options.note_key(exported.key, out.with_name(key))
