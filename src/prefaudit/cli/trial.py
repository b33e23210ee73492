"""The command that tries guidelines on LLM judges."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import prefaudit
from prefaudit.cli import options, reading
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.errors import InputError
from prefaudit.outputs import DEFAULT_OUT

_calling = partial(typer.Option, rich_help_panel="Calling the judges")


def trial(
    pairs: options.Pairs,
    guidelines: Annotated[
        list[Path],
        typer.Option("--guideline", metavar="FILE", readable=False, help="A guideline, in .md or .txt. Repeatable."),
    ],
    judges: Annotated[
        list[str], typer.Option("--judge", metavar="MODEL", help="A model, as the endpoint names it. Repeatable.")
    ],
    endpoint: Annotated[
        str,
        typer.Option(
            metavar="URL", help="The OpenAI-compatible server that gets your texts. Its key goes in PREFAUDIT_API_KEY."
        ),
    ],
    out: options.Out = DEFAULT_OUT,
    force: options.Force = False,
    gold: options.Gold = None,
    twins: options.Twins = None,
    votes: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", readable=False, help="People's votes on the same pairs.")
    ] = None,
    rules: Annotated[bool, typer.Option("--rules", help="Also leave out each rule in turn.")] = False,
    repeats: Annotated[int, typer.Option(min=0, metavar="N", help="Pairs to ask twice, to measure noise.")] = 200,
    probes: Annotated[int, typer.Option(min=0, metavar="N", help="Twins to make, of each of three kinds.")] = 40,
    labels: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="ANSWER=SIDE", help="What an answer means, as in 'Output (a)=left'."),
    ] = None,
    dry_run: Annotated[bool, _calling("--dry-run", help="Count the calls and tokens, and send nothing.")] = False,
    max_calls: Annotated[int | None, _calling(min=0, metavar="N", help="Stop after this many requests.")] = None,
    reuse_from: Annotated[
        list[str] | None,
        _calling(metavar="URL", help="An earlier endpoint of the same models, whose saved replies serve. Repeatable."),
    ] = None,
    ask_again: Annotated[
        bool, _calling("--ask-again", help="Pay for calls that only another endpoint has answered.")
    ] = False,
    concurrency: Annotated[int, _calling(metavar="N", help="Calls under way at once.")] = 8,
    temperature: Annotated[float | None, _calling(metavar="T", help="By default, the server's own.")] = None,
    max_tokens: Annotated[int | None, _calling(metavar="N", help="The longest reply.")] = None,
    columns: reading.Map = None,
    criterion: reading.Criterion = None,
    encoding: reading.Encoding = None,
) -> None:
    """Try guidelines in prose on LLM judges, and write trial.html, trial.json and votes.parquet."""
    with show_progress() as progress:
        from prefaudit.studies.trial.conduct import DryRun

        report = prefaudit.trial(
            pairs,
            guidelines,
            judges=judges,
            endpoint=endpoint,
            out=out,
            gold=gold,
            twins=twins,
            votes=votes or None,
            rules=rules,
            repeats=repeats,
            probes=probes,
            labels=reading.label_meanings(labels),
            temperature=temperature,
            max_tokens=max_tokens,
            concurrency=concurrency,
            max_calls=max_calls,
            dry_run=dry_run,
            reuse_from=reuse_from or (),
            ask_again=ask_again,
            columns=reading.column_roles(columns),
            criterion=criterion,
            encoding=encoding,
            force=force,
            progress=progress,
        )
    if isinstance(report, DryRun):
        for line in report.summary():
            say(line, stdout)
        return
    stdout.print(report.summary())
    say(f"Report: {out / report.FILES[0]}", stdout)
    if not report.complete:
        raise InputError("The trial is unfinished. Every reply is saved, so the same command goes on from here.")
    if not len(report.votes):
        raise InputError(
            "No reply could be read as a vote. The report shows some. They are saved, for another --label."
        )
