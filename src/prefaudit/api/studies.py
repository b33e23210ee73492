"""Simulating campaigns, and comparing them or real logs."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from prefaudit.api.arguments import as_names, changes, files_among, inputs_of
from prefaudit.api.logs import read_votes
from prefaudit.errors import InputError
from prefaudit.outputs import check_targets
from prefaudit.progress import Progress, silent
from prefaudit.readers.keyring import is_key
from prefaudit.readers.voters import with_declared_voters
from prefaudit.simulator.scenario_file import Source, open_scenario
from prefaudit.simulator.simulation import Simulation, run_scenario
from prefaudit.votes.copies import copied
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import require_one_criterion
from prefaudit.votes.pseudonyms import pseudonymised
from prefaudit.votes.schema import Provenance

if TYPE_CHECKING:
    from prefaudit.report.comparison import ComparisonReport
    from prefaudit.report.sweep import SweepReport


def simulate(
    scenario: Source,
    seed: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Simulation:
    """Run a bundled scenario, a YAML file or a dictionary. `overrides` has dotted keys, as `--set` does."""
    return run_scenario(open_scenario(scenario, changes(overrides, seed)), progress)


def compare(
    *arms: Source | pd.DataFrame,
    vary: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    replicates: int = 20,
    by: str = "accuracy",
    test_assumptions: bool = True,
    judges: Collection[str] = (),
    people: Collection[str] = (),
    criterion: str | None = None,
    real_names: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> "ComparisonReport":
    """Compare scenarios, one scenario under several guidelines or values, or vote logs."""
    from prefaudit.report.comparison import ComparisonReport
    from prefaudit.report.overview import Overview
    from prefaudit.studies.arms import arms_of, is_log, log_names
    from prefaudit.studies.compare_logs import compare_logs, joined
    from prefaudit.studies.compare_scenarios import compare_scenarios
    from prefaudit.studies.workers import Workers

    if not any(map(is_log, arms)):
        scenarios = arms_of(arms, vary or {}, changes(overrides, seed))
        result = compare_scenarios(scenarios, replicates, by, test_assumptions, Workers(jobs, progress=progress))
        return ComparisonReport(result, inputs=files_among(arms))
    if not all(map(is_log, arms)):
        raise InputError("Compare scenarios with scenarios, or logs with logs. A scenario's name ends in .yaml.")
    if vary or overrides or seed is not None or by != "accuracy":
        raise InputError("--vary, --set, --seed and --by are for scenarios, and these are vote logs.")
    keys = list(filter(is_key, arms))
    sources = [[arm, *keys] if files_among([arm]) else arm for arm in arms if not is_key(arm)] or [keys]
    tables = [read_votes(source, criterion=criterion) for source in sources]
    logs = dict(zip(log_names([Provenance.of(table).files for table in tables]), tables, strict=True))
    table = joined({name: each[~copied(VoteLog(each))] for name, each in logs.items()})
    table = with_declared_voters(table, as_names(judges), as_names(people))
    require_one_criterion(VoteLog(table))
    table, key = (table, {}) if real_names else pseudonymised(table)
    overviews = {name: Overview.of(VoteLog(each)) for name, each in logs.items()}
    result = compare_logs(VoteLog(table), all(overview.simulated for overview in overviews.values()))
    shown = {pseudonym: name for pseudonym, name in key.items() if pseudonym in (arm.name for arm in result.arms)}
    return ComparisonReport(result, overviews, [path for each in tables for path in inputs_of(each)], shown)


def sweep(
    scenario: Source,
    vary: Mapping[str, Sequence[Any]] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    replicates: int = 20,
    audits: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> "SweepReport":
    """Simulate every combination of the values in `vary`. With `out`, the results are written there and resumed."""
    from prefaudit.audits.thresholds import choose_thresholds
    from prefaudit.report.sweep import SweepReport
    from prefaudit.studies.grid import grid
    from prefaudit.studies.sweep import run_sweep
    from prefaudit.studies.workers import Workers

    cells, folder = grid(scenario, vary or {}, changes(overrides, seed)), None if out is None else Path(out)
    chosen = list(choose_thresholds(as_names(audits), {})) if audits else []
    if folder:
        check_targets(folder, SweepReport.FILES, files_among([scenario]))
    report = SweepReport(
        run_sweep(cells, replicates, chosen, folder, Workers(jobs, scheduler, progress)), files_among([scenario])
    )
    if folder:
        progress("Writing the report")
        report.save(folder)
    return report
