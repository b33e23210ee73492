"""The command that prints a leaderboard."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from prefaudit.cli import options
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.cli.reading import Reading
from prefaudit.errors import InputError, require_choice

if TYPE_CHECKING:
    from prefaudit.votes.log import VoteLog


def rank(
    reading: Reading,
    files: options.Files,
    ties: Annotated[str, typer.Option(metavar="RULE", help="davidson, half or drop.")] = "davidson",
    features: Annotated[
        list[str] | None,
        typer.Option("--feature", metavar="X", help="Hold left_X and right_X equal in the scores, as in length."),
    ] = None,
    no_grades: Annotated[
        bool, typer.Option("--no-grades", help="Score from wins and ties alone, even where a graded scale helps.")
    ] = False,
    scale: Annotated[
        str, typer.Option("--scale", metavar="SCALE", help="log-odds, or elo for ratings with a mean of 1000.")
    ] = "log-odds",
    real_names: options.RealNames = False,
) -> None:
    """Print the Bradley-Terry leaderboard: a table in a terminal, CSV otherwise."""
    with show_progress() as progress:
        from prefaudit.api.reading import load_log, read_options
        from prefaudit.ranking.leaderboard import NO_COMMON_SCALE
        from prefaudit.ranking.scales import SCALES, on_scale
        from prefaudit.ranking.standings import standings
        from prefaudit.ranking.style import columns_to_read
        from prefaudit.report.scores import scores_csv, scores_table, who_leads
        from prefaudit.votes.overview import Overview
        from prefaudit.votes.pseudonyms import used_in, with_pseudonyms

        scale = scale.lower()
        require_choice("scale", scale, SCALES)
        style = options.names(features)
        # Times only help to find copies, so a date that cannot be read is no obstacle.
        how = read_options(features=columns_to_read(style), strict_times=False, **reading.arguments())
        log, key = load_log(files, how, real_names, progress)
        progress("Fitting scores")
        board = standings(log, ties.lower(), features=style, grades=not no_grades)
        overview = with_pseudonyms(Overview.of(log), key)
        if not board.has_scale:
            raise InputError(NO_COMMON_SCALE)
        lead = [who_leads(board), board.unseating.summary if board.unseating else ""]
        warnings = _collusion_warnings(log)
    board = on_scale(board, scale)
    scores = scores_csv(board)
    notes = [f"{overview.describe()} {overview.account_for_rows()}", *filter(None, lead), *board.notes, *warnings]
    if sys.stdout.isatty():
        stdout.print(scores_table(board, decimals=0 if scale == "elo" else 3))
    else:
        sys.stdout.write(scores)
    for note in notes:
        say(note)
    if used_in(" ".join([scores, *notes]), key):
        say(f"{options.PSEUDONYMS_SHOWN} --real-names shows the ids.")


def _collusion_warnings(log: "VoteLog") -> list[str]:
    if log.people.panel_size < 2:
        return []
    from prefaudit.audits.core.context import Context
    from prefaudit.audits.core.runner import run_audits
    from prefaudit.audits.core.thresholds import choose_thresholds

    # A whole report would also fit the scores again.
    found = run_audits(Context(log), choose_thresholds(["collusion"], {}))["collusion"]
    if found.verdict != "flag":
        return []
    return [f"Collusion: {found.summary} prefaudit audit gives the scores without them."]
