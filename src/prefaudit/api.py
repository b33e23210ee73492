"""The Python interface."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.files import check_targets
from prefaudit.models.leaderboard import leaderboard
from prefaudit.models.style import columns_to_read
from prefaudit.progress import Progress, silent
from prefaudit.readers.keyring import is_key
from prefaudit.readers.load import read_files, read_frame, read_log
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.trace import Trace
from prefaudit.simulator.scenario_file import Source, open_scenario
from prefaudit.simulator.simulation import Simulation, run_scenario
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import pseudonymised, pseudonymised_files
from prefaudit.votes.schema import Provenance

if TYPE_CHECKING:
    from prefaudit.report.comparison import ComparisonReport
    from prefaudit.report.design import Design
    from prefaudit.report.document import Report
    from prefaudit.report.export import Export
    from prefaudit.report.fit import FitReport
    from prefaudit.report.plan import PlanReport
    from prefaudit.report.sweep import SweepReport

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


def read_votes(
    path: Paths | Any,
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
    trace: Trace | None = None,
) -> pd.DataFrame:
    """Read files, folders or a table as one log. `columns` and `labels` are the command's `--map` and `--label`."""
    side_tables = (Path(items) if items else None, Path(annotators) if annotators else None)
    options = ReadOptions(columns or {}, labels or {}, order, features, id_case, date_order, format, top, *side_tables)
    paths = [path] if isinstance(path, str | PathLike) else path
    if isinstance(paths, Sequence | Iterator | Set):
        return read_files([Path(each) for each in paths], options, progress, trace)
    if items or annotators or top or id_case or format == "ratings":
        raise InputError("Side tables, ratings and id_case are for files. Save the table, or join it yourself.")
    return read_frame(path, options, trace)


def rank(
    votes: pd.DataFrame, ties: str = "davidson", intervals: bool = True, *, features: Sequence[str] = ()
) -> pd.DataFrame:
    """Bradley-Terry scores by item, best first. `attrs["notes"]` explains anything that could not be ranked.

    Scores hold `features` equal: `length`, or the X of any `left_X` and `right_X`. See `attrs["coefficients"]`.
    """
    features = [features] if isinstance(features, str) else list(features)
    log = read_log(votes, ReadOptions({"time": ""}, features=columns_to_read(features)))
    board = leaderboard(log, ties, intervals=intervals, features=features)
    coefficients = {name: coefficient.to_dict() for name, coefficient in board.coefficients.items()}
    board.table.attrs = {"notes": board.notes, "nu": board.nu, "coefficients": coefficients}
    return board.table


def audit(
    votes: pd.DataFrame | Simulation | VoteLog,
    *,
    only: Collection[str] | None = None,
    thresholds: Mapping[str, Any] | None = None,
    order: str | None = None,
    features: Sequence[str] = (),
    content: Sequence[str] = (),
    nonlinear: bool = False,
    blind_spots: bool = False,
    jobs: int | None = None,
    real_names: bool = False,
    progress: Progress = silent,
) -> "Report":
    """Audit a vote log. Given a simulation, the report also sets what was planted beside what was found."""
    # Ranking needs none of these.
    from prefaudit.audits.battery import run_audits
    from prefaudit.audits.context import Context
    from prefaudit.audits.thresholds import choose_thresholds
    from prefaudit.models.reward import FeatureChoice
    from prefaudit.report.against_truth import against_truth
    from prefaudit.report.document import Report
    from prefaudit.report.overview import Overview
    from prefaudit.report.planted import campaign_ending, campaign_outcomes, planted_and_found

    chosen = choose_thresholds([only] if isinstance(only, str) else only, thresholds or {})
    frame = votes.votes if isinstance(votes, Simulation) else votes
    table = read_log(frame, ReadOptions(order=order, features=[*features, *content])).table
    table, key = (table, {}) if real_names else pseudonymised(table)
    context = Context(VoteLog(table), FeatureChoice(features, content, nonlinear), progress)
    report = Report(
        Overview.of(context.log), run_audits(context, chosen), chosen, context.leaderboard, _inputs(table), key=key
    )
    if blind_spots:
        from prefaudit.studies.blind_spots.planting import find_blind_spots
        from prefaudit.studies.workers import Workers

        found = find_blind_spots(context.log, report.findings, chosen, Workers(jobs, progress=progress))
        report = replace(report, blind_spots=found)
    if isinstance(votes, Simulation):
        planted = planted_and_found(votes, report.findings, report.overview, report.leaderboard)
        return replace(
            report,
            scenario=votes.scenario.name,
            seed=votes.scenario.seed,
            planted=planted,
            truth=against_truth(votes.truth, context, report.findings),
            outcomes=campaign_outcomes(votes),
            ending=campaign_ending(votes),
        )
    return report


def export(
    votes: Paths | Any,
    *,
    balance_length: bool = False,
    keep_ties: bool = False,
    layout: str | None = None,
    real_names: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> "Export":
    """Training pairs from files or a table. `reading` is passed to `read_votes`."""
    from threadpoolctl import threadpool_limits

    from prefaudit.audits.context import Context
    from prefaudit.report.export import Export
    from prefaudit.training.training_set import training_set

    trace = Trace()
    table = read_votes(votes, progress=progress, trace=trace, **reading)
    table, key = (table, {}) if real_names else pseudonymised(table)
    file_names, key = ({}, key) if real_names else pseudonymised_files(trace.files, table, key)
    context = Context(VoteLog(table), progress=progress)
    with threadpool_limits(1):
        result = training_set(context, balance_length=balance_length, keep_ties=keep_ties, layout=layout)
    return Export(result, trace, _inputs(table), key, file_names)


def design(
    pairs: str | PathLike[str] | Any,
    scenario: Source,
    *,
    gold: str | PathLike[str] | Any = None,
    twins: str | PathLike[str] | Any = None,
    guidelines: Paths = (),
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> "Design":
    """The task sheet that carries out a scenario's protocol on these pairs, which are files or tables."""
    from prefaudit.readers.design_key import Kind
    from prefaudit.readers.pairs import read_pairs
    from prefaudit.report.design import Design
    from prefaudit.sheets.arms import arms_of
    from prefaudit.sheets.sheet import make_sheet

    settings = open_scenario(scenario, _changes(overrides, seed))
    guidelines = [guidelines] if isinstance(guidelines, str | PathLike) else guidelines
    arms = arms_of(settings, guidelines)
    progress("Reading the pairs")
    tables: dict[Kind, Any] = {"ordinary": pairs, "gold": gold, "twin": twins}
    given = {kind: table for kind, table in tables.items() if table is not None or kind == "ordinary"}
    stock = read_pairs(given, ReadOptions(columns or {}, labels or {}))
    progress("Dealing the tasks")
    return Design(make_sheet(stock, settings, arms), _files([pairs, gold, twins, scenario, *guidelines]))


def simulate(
    scenario: Source,
    seed: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Simulation:
    """Run a bundled scenario, a YAML file or a dictionary. `overrides` has dotted keys, as `--set` does."""
    return run_scenario(open_scenario(scenario, _changes(overrides, seed)), progress)


def compare(
    *arms: Source | pd.DataFrame,
    vary: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    replicates: int = 20,
    by: str = "accuracy",
    test_assumptions: bool = True,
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
        scenarios = arms_of(arms, vary or {}, _changes(overrides, seed))
        result = compare_scenarios(scenarios, replicates, by, test_assumptions, Workers(jobs, progress=progress))
        return ComparisonReport(result, inputs=_files(arms))
    if not all(map(is_log, arms)):
        raise InputError("Compare scenarios with scenarios, or logs with logs. A scenario's name ends in .yaml.")
    if vary or overrides or seed is not None or by != "accuracy":
        raise InputError("--vary, --set, --seed and --by are for scenarios, and these are vote logs.")
    keys = list(filter(is_key, arms))
    tables = [read_votes([arm, *keys] if _files([arm]) else arm) for arm in arms if not is_key(arm)] or [
        read_votes(keys)
    ]
    logs = dict(zip(log_names([Provenance.of(table).files for table in tables]), tables, strict=True))
    table = joined(logs)
    table, key = (table, {}) if real_names else pseudonymised(table)
    overviews = {name: Overview.of(VoteLog(each)) for name, each in logs.items()}
    result = compare_logs(VoteLog(table), all(overview.simulated for overview in overviews.values()))
    shown = {pseudonym: name for pseudonym, name in key.items() if pseudonym in (arm.name for arm in result.arms)}
    return ComparisonReport(result, overviews, [path for each in tables for path in _inputs(each)], shown)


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

    cells, folder = grid(scenario, vary or {}, _changes(overrides, seed)), None if out is None else Path(out)
    chosen = list(choose_thresholds([audits] if isinstance(audits, str) else audits, {})) if audits else []
    if folder:
        check_targets(folder, SweepReport.FILES, _files([scenario]))
    report = SweepReport(
        run_sweep(cells, replicates, chosen, folder, Workers(jobs, scheduler, progress)), _files([scenario])
    )
    if folder:
        progress("Writing the report")
        report.save(folder)
    return report


def fit(
    votes: Paths | Any,
    *,
    name: str = "pilot",
    judges: Collection[str] = (),
    seed: int = 0,
    real_names: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> "FitReport":
    """A scenario that behaves like a pilot log, and a check of it. `judges` names the annotators that are LLMs."""
    from prefaudit.report.fit import FitReport
    from prefaudit.report.overview import Overview
    from prefaudit.studies.fit.check import check
    from prefaudit.studies.fit.fitting import fit_scenario
    from prefaudit.studies.workers import Workers

    table, workers = read_votes(votes, progress=progress), Workers(jobs, progress=progress)
    table, key = (table, {}) if real_names else pseudonymised(table)
    log, pseudonyms = VoteLog(table), {real: pseudonym for pseudonym, real in key.items()}
    judges = [pseudonyms.get(judge, judge) for judge in ([judges] if isinstance(judges, str) else judges)]
    fitted = fit_scenario(log, name, judges, seed, workers)
    shown = {pseudonym: real for pseudonym, real in key.items() if pseudonym in fitted.pilot.groups[0]}
    return FitReport(fitted, check(fitted.pilot.log, fitted.scenario, workers), Overview.of(log), _inputs(table), shown)


def plan(
    scenario: Source,
    *,
    budget: float | str | None = None,
    goal: str | None = None,
    target: float | str | None = None,
    guidelines: Sequence[str | PathLike[str]] = (),
    keep: Collection[str] = (),
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> "PlanReport":
    """The best protocol for a budget, or the least budget at which the goal reaches `target`, a share."""
    from prefaudit.report.plan import PlanReport
    from prefaudit.simulator.scenario_file import load_guideline
    from prefaudit.studies.plan.goals import choose_goal
    from prefaudit.studies.plan.planning import make_plan
    from prefaudit.studies.plan.request import read_budget, read_target
    from prefaudit.studies.workers import Workers

    if budget is not None and target is not None:
        raise InputError("Give a budget or a target, and not both.")
    money = {} if budget is None else {"protocol.budget": read_budget(budget)}
    start = open_scenario(scenario, _changes(overrides, seed) | money)
    aim = choose_goal(goal, start, [load_guideline(Path(path)) for path in guidelines])
    level, held = None if target is None else read_target(target), [keep] if isinstance(keep, str) else keep
    result = make_plan(start, aim, level, held, Workers(jobs, progress=progress))
    return PlanReport(result, _files([scenario, *guidelines]))


def _changes(overrides: Mapping[str, Any] | None, seed: int | None) -> dict[str, Any]:
    return {**(overrides or {}), **({} if seed is None else {"seed": seed})}


def _inputs(table: pd.DataFrame) -> list[Path]:
    return [Path(file) for file in Provenance.of(table).files]


def _files(sources: Sequence[object]) -> list[Path]:
    return [Path(source) for source in sources if isinstance(source, str | PathLike)]
