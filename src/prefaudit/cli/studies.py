"""The commands that run many campaigns."""

import re
from pathlib import Path
from typing import Annotated

import typer

import prefaudit
from prefaudit.cli import options
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.cli.options import assignments
from prefaudit.cli.reading import Reading
from prefaudit.outputs import DEFAULT_OUT, check_targets

_SIMULATING = "Simulating"

Vary = Annotated[
    list[str] | None,
    typer.Option(
        "--vary",
        metavar="KEY=V1,V2",
        help="Try each value, as in protocol.votes_per_pair=1,3.",
        rich_help_panel=_SIMULATING,
    ),
]
Replicates = Annotated[int, typer.Option(metavar="N", help="Campaigns for each setting.", rich_help_panel=_SIMULATING)]


def compare(
    reading: Reading,
    arms: Annotated[
        list[str],
        typer.Argument(metavar="A B...", help="Scenarios; or a scenario and guideline files; or vote logs."),
    ],
    out: options.Out = DEFAULT_OUT,
    force: options.Force = False,
    seed: options.Seed = None,
    settings: options.Set = None,
    vary: Vary = None,
    replicates: Replicates = 20,
    by: Annotated[
        str,
        typer.Option(
            metavar="OUTCOME", help="What decides: accuracy, best_of_n, kendall and so on.", rich_help_panel=_SIMULATING
        ),
    ] = "accuracy",
    skip_assumptions: Annotated[
        bool,
        typer.Option(
            "--skip-assumptions", help="List a guideline's without testing them.", rich_help_panel=_SIMULATING
        ),
    ] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    real_names: options.RealNames = False,
) -> None:
    """Set guidelines, protocols or real logs side by side, and write compare.html and compare.json."""
    with show_progress() as progress:
        from prefaudit.api.studies import with_design_keys
        from prefaudit.report.comparison import ComparisonReport
        from prefaudit.studies.arms import is_log

        check_targets(out, ComparisonReport.targets(), [*map(Path, arms), *reading.side_tables], force)
        arguments = reading.arguments()
        # A judge may have voted in only one of the files.
        voters = {name: arguments.pop(name) for name in ("judges", "people")}
        arguments.update(real_names=real_names, progress=progress)
        report = prefaudit.compare(
            *(prefaudit.read_votes(arm, **arguments) if is_log(arm) else arm for arm in with_design_keys(arms)),
            vary=_values(vary),
            overrides=assignments("--set", settings),
            seed=seed,
            replicates=replicates,
            by=by.lower().replace("-", "_"),
            test_assumptions=not skip_assumptions,
            **voters,
            real_names=real_names,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
        progress("Writing the report")
        page = report.save(out, force=force)
    options.note_key(report.key, out / report.KEY_NAME)
    options.note_missing_versions([arm for arm in arms if not is_log(arm)])
    stdout.print(report.summary())
    say(f"Report: {page}", stdout)


def sweep(
    scenario: options.Scenario,
    vary: Vary = None,
    out: options.Out = DEFAULT_OUT,
    force: options.Force = False,
    seed: options.Seed = None,
    settings: options.Set = None,
    replicates: Replicates = 20,
    audits: Annotated[
        list[str] | None,
        typer.Option("--audit", metavar="ID,ID", help="Also run these audits on each log, and count their flags."),
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Simulate a grid of settings, and write sweep.csv and sweep.html. Run it again to resume."""
    with show_progress() as progress:
        report = prefaudit.sweep(
            scenario,
            _values(vary),
            out=out,
            force=force,
            overrides=assignments("--set", settings),
            seed=seed,
            replicates=replicates,
            audits=[name.lower() for name in options.names(audits)],
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    options.note_missing_versions([scenario])
    stdout.print(report.summary())
    say(f"Report: {out / report.FILES[0]}", stdout)


def _values(vary: list[str] | None) -> dict[str, list[str]]:
    """Commas separate values, except within a list such as [accuracy,safety]."""
    found = {key: re.findall(r"\s*\[[^]]*\]|[^,]+", values) for key, values in assignments("--vary", vary).items()}
    return {key: [value.strip() for value in values if value.strip()] for key, values in found.items()}
