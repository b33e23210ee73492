"""The Python interface."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from prefaudit.models.leaderboard import leaderboard
from prefaudit.progress import Progress, silent
from prefaudit.readers.load import read_files, read_frame
from prefaudit.readers.options import ReadOptions
from prefaudit.simulator.scenario_file import load_scenario, locate, validate
from prefaudit.simulator.simulation import Simulation, run_scenario
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import Provenance

if TYPE_CHECKING:
    from prefaudit.report.document import Report

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


def read_votes(
    path: Paths,
    *,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    order: str | None = None,
    features: Sequence[str] = (),
    id_case: str | None = None,
    date_order: str | None = None,
    format: str | None = None,
    top: int | None = None,
    items: str | PathLike[str] | None = None,
    annotators: str | PathLike[str] | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Read one file, or several as one log. `columns` and `labels` are the command's `--map` and `--label`."""
    paths = [path] if isinstance(path, str | PathLike) else path
    side_tables = (Path(items) if items else None, Path(annotators) if annotators else None)
    options = ReadOptions(columns or {}, labels or {}, order, features, id_case, date_order, format, top, *side_tables)
    return read_files([Path(each) for each in paths], options, progress)


def rank(votes: pd.DataFrame, ties: str = "davidson", intervals: bool = True) -> pd.DataFrame:
    """Bradley-Terry scores by item, best first. `attrs["notes"]` explains anything that could not be ranked."""
    board = leaderboard(VoteLog(read_frame(votes, ReadOptions({"time": ""}))), ties, intervals=intervals)
    board.table.attrs = {"notes": board.notes, "nu": board.nu}
    return board.table


def audit(
    votes: pd.DataFrame | Simulation,
    *,
    only: Collection[str] | None = None,
    thresholds: Mapping[str, Any] | None = None,
    order: str | None = None,
    features: Sequence[str] = (),
    content: Sequence[str] = (),
    nonlinear: bool = False,
    progress: Progress = silent,
) -> "Report":
    """Audit a vote log. Given a simulation, the report also sets what was planted beside what was found."""
    # scikit-learn is slow to import, and ranking does not need it.
    from prefaudit.audits.battery import run_audits
    from prefaudit.audits.context import Context
    from prefaudit.audits.thresholds import choose_thresholds
    from prefaudit.models.reward import FeatureChoice
    from prefaudit.report.against_truth import against_truth
    from prefaudit.report.document import Report
    from prefaudit.report.overview import Overview
    from prefaudit.report.planted import planted_and_found

    chosen = choose_thresholds([only] if isinstance(only, str) else only, thresholds or {})
    frame = votes.votes if isinstance(votes, Simulation) else votes
    table = read_frame(frame, ReadOptions(order=order, features=[*features, *content]))
    context = Context(VoteLog(table), FeatureChoice(features, content, nonlinear), progress)
    inputs = [Path(file) for file in Provenance.of(table).files]
    report = Report(Overview.of(context.log), run_audits(context, chosen), chosen, context.leaderboard, inputs)
    if isinstance(votes, Simulation):
        planted = planted_and_found(votes, report.findings, report.overview, report.leaderboard)
        return replace(
            report,
            scenario=votes.scenario.name,
            seed=votes.scenario.seed,
            planted=planted,
            truth=against_truth(votes.truth, context, report.findings),
        )
    return report


def simulate(
    scenario: str | PathLike[str] | Mapping[str, Any],
    seed: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Simulation:
    """Run a bundled scenario, a YAML file or a dictionary. `overrides` has dotted keys, as `--set` does."""
    changes = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
    if isinstance(scenario, Mapping):
        return run_scenario(validate(scenario, changes), progress)
    return run_scenario(load_scenario(locate(Path(scenario)), changes), progress)
