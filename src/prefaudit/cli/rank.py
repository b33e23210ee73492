"""The command that prints a leaderboard."""

import sys
from typing import Annotated

import typer

from prefaudit.cli import options
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.cli.reading import Reading
from prefaudit.errors import InputError, require_choice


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
    without: Annotated[
        list[str] | None,
        typer.Option("--without", metavar="NAME", help="Leave out this annotator's votes; * is a wildcard."),
    ] = None,
    without_flagged: Annotated[
        bool, typer.Option("--without-flagged", help="Leave out the accounts that the collusion audit names.")
    ] = False,
    real_names: options.RealNames = False,
) -> None:
    """Print the Bradley-Terry leaderboard: a table in a terminal, CSV otherwise."""
    with show_progress() as progress:
        from prefaudit.api.leaving_out import collusion, without_accounts
        from prefaudit.api.reading import load_log, read_options
        from prefaudit.ranking.leaderboard import NO_COMMON_SCALE
        from prefaudit.ranking.scales import SCALES
        from prefaudit.ranking.standings import on_scale, standings
        from prefaudit.ranking.style import columns_to_read
        from prefaudit.report.scores import scores_csv, scores_table, who_leads, who_leads_if_rigged
        from prefaudit.votes.overview import Overview
        from prefaudit.votes.pseudonyms import used_in, with_pseudonyms

        scale = scale.lower()
        require_choice("scale", scale, SCALES)
        style = options.names(features)
        # Times only help to find copies, so a date that cannot be read is no obstacle.
        how = read_options(features=columns_to_read(style), strict_times=False, **reading.arguments())
        log, key = load_log(files, how, real_names, progress)
        progress("Fitting scores")
        kept, left_out = without_accounts(log, without or [], without_flagged, key)
        board = standings(kept, ties.lower(), features=style, grades=not no_grades, scale=SCALES[scale])
        overview = with_pseudonyms(Overview.of(log), key)
        if not board.has_scale:
            raise InputError(NO_COMMON_SCALE)
        lead = [who_leads(board), board.unseating.summary if board.unseating else ""]
        if (found := collusion(kept)) and found.verdict == "flag":
            way_out = "--without NAME" if without_flagged else "--without-flagged"
            lead = [f"Collusion: {found.summary} {way_out} gives the scores without them.", who_leads_if_rigged(board)]
    board = on_scale(board, SCALES[scale])
    scores = scores_csv(board)
    notes = [f"{overview.describe()} {overview.account_for_rows()}", *left_out, *filter(None, lead), *board.notes]
    if sys.stdout.isatty():
        stdout.print(scores_table(board, SCALES[scale].decimals))
    else:
        sys.stdout.write(scores)
    for note in notes:
        say(note)
    if used_in(" ".join([scores, *notes]), key):
        say(f"{options.PSEUDONYMS_SHOWN} --real-names shows the ids.")
