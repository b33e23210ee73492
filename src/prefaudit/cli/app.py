"""The commands."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import prefaudit
from prefaudit.cli import options
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.cli.options import DEFAULT_OUT, assignments
from prefaudit.errors import InputError, require_choice
from prefaudit.files import check_targets
from prefaudit.progress import Progress
from prefaudit.scenarios import bundled

if TYPE_CHECKING:
    import pandas as pd

    from prefaudit.report.document import Report

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"prefaudit {prefaudit.__version__}", stdout)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find out what your preference labels reward, before you train on them. Try: prefaudit run quickstart"""


@app.command()
def run(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a bundled scenario's name.")],
    seed: Annotated[int | None, typer.Option(min=0, help="Replaces the scenario's seed.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a value, as in protocol.budget=900.")
    ] = None,
    out: options.Out = DEFAULT_OUT,
    only: options.Only = None,
    threshold: options.Threshold = None,
    fail_on: options.Fail = None,
) -> None:
    """Simulate a labelling campaign and audit its votes."""
    with show_progress() as progress:
        from prefaudit.audits.battery import choose_thresholds
        from prefaudit.report.run_files import check_run_folder, save_run
        from prefaudit.simulator.scenario_file import locate

        thresholds = choose_thresholds(options.names(only), assignments("--threshold", threshold))
        check_run_folder(out, locate(scenario))
        simulation = prefaudit.simulate(scenario, seed, overrides=assignments("--set", settings), progress=progress)
        report = prefaudit.audit(simulation, only=thresholds, thresholds=thresholds, progress=progress)
        progress("Writing the report")
        page = save_run(out, simulation, report)
    _conclude(report, page, fail_on)


@app.command()
def audit(
    files: options.Files,
    out: options.Out = DEFAULT_OUT,
    columns: options.Map = None,
    labels: options.Label = None,
    order: options.Order = None,
    id_case: options.IdCase = None,
    features: options.Feature = None,
    only: options.Only = None,
    threshold: options.Threshold = None,
    fail_on: options.Fail = None,
) -> None:
    """Audit a vote log, and write report.html and report.json."""
    with show_progress() as progress:
        from prefaudit.audits.battery import choose_thresholds
        from prefaudit.report.document import REPORT_FILES

        thresholds = choose_thresholds(options.names(only), assignments("--threshold", threshold))
        check_targets(out, REPORT_FILES, files)
        votes = _read(files, columns, labels, order, id_case, progress, features)
        report = prefaudit.audit(
            votes, only=thresholds, thresholds=thresholds, features=features or (), progress=progress
        )
        progress("Writing the report")
        page = report.save(out)
    _conclude(report, page, fail_on)


@app.command()
def rank(
    files: options.Files,
    ties: Annotated[str, typer.Option(metavar="RULE", help="davidson, half or drop.")] = "davidson",
    columns: options.Map = None,
    labels: options.Label = None,
    order: options.Order = None,
    id_case: options.IdCase = None,
) -> None:
    """Print the Bradley-Terry leaderboard: a table in a terminal, CSV otherwise."""
    with show_progress() as progress:
        from prefaudit.models.leaderboard import leaderboard
        from prefaudit.report.overview import Overview
        from prefaudit.report.scores import scores_csv, scores_table
        from prefaudit.votes.log import VoteLog

        log = VoteLog(_read(files, columns, labels, order, id_case, progress))
        progress("Fitting scores")
        board, overview = leaderboard(log, ties.lower()), Overview.of(log)
    if sys.stdout.isatty():
        stdout.print(scores_table(board))
    else:
        sys.stdout.write(scores_csv(board))
    for note in (f"{overview.describe()} {overview.account_for_rows()}", *board.notes):
        say(note)


@app.command()
def scenarios(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The scenario to print.")] = None,
) -> None:
    """List the bundled scenarios, or print one to edit."""
    if name:
        require_choice("scenario", name, bundled())
        sys.stdout.write(bundled()[name].read_text(encoding="utf-8"))
        return
    from rich.table import Table

    from prefaudit.simulator.scenario_file import load_scenario

    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True, style="bold")
    for each, path in bundled().items():
        table.add_row(each, load_scenario(path).description)
    stdout.print(table)


def _read(
    files: list[Path],
    columns: list[str] | None,
    labels: list[str] | None,
    order: str | None,
    id_case: str | None,
    progress: Progress,
    features: list[str] | None = None,
) -> "pd.DataFrame":
    return prefaudit.read_votes(
        files,
        columns={role.lower(): name for role, name in assignments("--map", columns).items()},
        labels={raw: meaning.lower() for raw, meaning in assignments("--label", labels, split_last=True).items()},
        order=order and order.lower().replace("randomized", "randomised"),
        features=features or (),
        id_case=id_case,
        progress=progress,
    )


def _conclude(report: "Report", page: Path, fail_on: options.FailOn | None) -> None:
    from prefaudit.report.terminal import summary

    stdout.print(summary(report))
    say(f"Report: {page}", stdout)
    if fail_on and report.flags:
        raise typer.Exit(1)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe's encoding may not cover the items' names.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="prefaudit")
    except InputError as error:
        say(f"Error: {error}", style="red")
        sys.exit(2)
