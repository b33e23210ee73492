"""The program, and the list of its commands."""

from collections.abc import Callable
from typing import Annotated

import typer

import prefaudit
from prefaudit.cli import audits, design, export, planning, rank, scenarios, studies, trial
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say
from prefaudit.cli.exits import run_and_exit
from prefaudit.cli.help import Command, CommandGroup
from prefaudit.cli.option_groups import with_option_groups

_COMMANDS: tuple[Callable[..., None], ...] = (
    audits.run,
    audits.audit,
    rank.rank,
    export.export,
    trial.trial,
    studies.compare,
    studies.sweep,
    planning.fit,
    planning.plan,
    design.design,
    scenarios.scenarios,
)
"""In the order of --help."""

app = typer.Typer(
    cls=CommandGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in _COMMANDS:
    app.command(cls=Command)(with_option_groups(_command))


def _print_version(asked: bool) -> None:
    if asked:
        say(f"prefaudit {prefaudit.__version__}", stdout)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find out what your preference labels reward, before you train on them. Try: prefaudit run quickstart"""


def main() -> None:
    run_and_exit(lambda: app(prog_name="prefaudit"))
