"""Simulating campaigns, and comparing them or real logs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from prefaudit.api.arguments import as_names, changes, files_among, inputs_of, scenario_files
from prefaudit.api.errors import file_errors, reading_errors
from prefaudit.api.logs import read_votes
from prefaudit.api.reading import with_shown_names
from prefaudit.designs.keyring import is_key
from prefaudit.errors import InputError
from prefaudit.outputs import check_targets
from prefaudit.progress import Progress, silent
from prefaudit.readers.rows.voters import with_declared_voters
from prefaudit.simulator.scenario_file import Source, open_scenario
from prefaudit.simulator.simulation import Simulation, run_scenario
from prefaudit.votes.copies import copied
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import require_one_criterion
from prefaudit.votes.pseudonyms import pseudonymised_files, used_in, with_pseudonyms
from prefaudit.votes.schema import Provenance

if TYPE_CHECKING:
    from prefaudit.report.comparison import ComparisonReport
    from prefaudit.report.sweep import SweepReport


@file_errors()
def simulate(
    scenario: Source,
    seed: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Simulation:
    """Simulate one labelling campaign.

    A scenario describes the responses, the annotators and the protocol. The same scenario and seed give the same votes.

    Parameters
    ----------
    scenario : str, path, dict or Scenario
        The name of a bundled scenario, the path of a YAML file, or the same settings as a dictionary. `prefaudit
        scenarios` lists the bundled ones.
    seed : int, optional
        The random seed, in place of the scenario's own.
    overrides : dict, optional
        Values to change in the scenario, by dotted key, as in `{"protocol.budget": 900}`.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    Simulation
        The vote log as `votes`, the true traits of items and annotators as `truth`, and the `scenario` with every value
        filled in. Pass it to `audit` to see what was planted beside what is found.

    Raises
    ------
    InputError
        If the scenario cannot be read, has an unknown key or an impossible value, or cannot be carried out.

    Examples
    --------
    >>> import prefaudit
    >>> simulation = prefaudit.simulate("quickstart", overrides={"protocol.budget": 30, "protocol.pay_per_vote": 0.5})
    >>> len(simulation.votes)
    60
    >>> {"left", "right", "winner", "annotator"} <= set(simulation.votes.columns)
    True
    """
    return run_scenario(open_scenario(scenario, changes(overrides, seed)), progress)


@file_errors()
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
    scheduler: str | None = None,
    progress: Progress = silent,
) -> "ComparisonReport":
    """Compare guidelines or protocols in simulation, or compare real vote logs.

    Each thing compared is an arm. Simulated arms share their seeds, and the winner must be ahead of every other by a
    99% paired t interval. In a fitted scenario it must also stay ahead when each value that `fit` assumed is varied,
    unless you changed that value, gave it in `overrides` or listed it in the scenario's `pilot.known`. Real logs hold
    no truth, so among them a winner is named only on gold pairs that every arm saw. Logs are also matched pair by pair,
    to count the pairs that were added, removed or flipped from the first to the last, and to see how the phrases that
    win or lose have moved.

    Parameters
    ----------
    *arms : scenarios, paths or tables
        What to compare: several scenarios, one scenario followed by guideline files, one scenario with `vary`, or vote
        logs. The arms of logs are the values of their `guideline` column or, without one, the logs themselves.
        Scenarios and logs cannot be mixed.
    vary : dict, optional
        Values to try, each as an arm, by dotted key, as in `{"protocol.votes_per_pair": [1, 3]}`. It is for scenarios
        only.
    overrides : dict, optional
        Values to change in every arm, by dotted key, as in `{"protocol.budget": 900}`. It is for scenarios only.
    seed : int, optional
        The random seed, in place of each scenario's own. It is for scenarios only.
    replicates : int, default 20
        The number of campaigns to simulate for each arm.
    by : str, default "accuracy"
        The outcome that decides among scenarios. The default is the accuracy of a reward model trained on the votes.
        For a leaderboard, use `"kendall"` or `"score_error"`.
    test_assumptions : bool, default True
        Whether to move each of a guideline's assumptions to both ends of its range, to see if the winner changes. This
        takes much of the time. What `fit` assumed, and what is assumed about a task form, is tested either way, but
        without this only as far as it takes to settle the winner.
    judges : list of str, optional
        Annotators to treat as LLM judges, besides those that the log declares or whose ids name a model. `*` is a
        wildcard.
    people : list of str, optional
        Annotators to treat as people, although they would be taken for LLM judges. `*` is a wildcard.
    criterion : str, optional
        The question whose answers to use. It is required if the log asks several, such as helpfulness and safety.
    real_names : bool, default False
        Whether to show e-mail addresses, IP addresses and crowd workers' ids. By default they become pseudonyms such as
        `person-1`.
    jobs : int, optional
        The number of processes to simulate in. By default there is one for each core. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to simulate on, in place of this machine. The scenarios are sent there. It needs
        `prefaudit[cluster]` here and on the workers. It is for scenarios only.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    ComparisonReport
        The name of the `winner`, or None, with `to_dict()`, `to_html()` and `save(directory)` for each arm's outcomes
        and their differences.

    Raises
    ------
    InputError
        If an arm cannot be read, there are fewer than two or more than twelve, scenarios are mixed with logs, or the
        workers are lost.

    Examples
    --------
    Is it better to buy one vote on each pair, or three votes on a third as many? A real study needs more replicates.

    >>> import prefaudit
    >>> vary = {"protocol.votes_per_pair": [1, 3]}
    >>> report = prefaudit.compare("clean", vary=vary, overrides={"protocol.budget": 30}, replicates=3, jobs=1)
    >>> list(report.to_dict()["arms"])
    ['votes_per_pair=1', 'votes_per_pair=3']
    """
    from prefaudit.report.comparison import ComparisonReport
    from prefaudit.studies.arms import arms_of, is_log, log_names
    from prefaudit.studies.compare_logs import compare_files, joined
    from prefaudit.studies.compare_scenarios import compare_scenarios
    from prefaudit.studies.workers import Workers
    from prefaudit.votes.overview import Overview

    if not any(map(is_log, arms)):
        scenarios = arms_of(arms, vary or {}, changes(overrides, seed))
        with Workers.at(jobs, scheduler, progress) as workers:
            result = compare_scenarios(scenarios, replicates, by, test_assumptions, workers)
        return ComparisonReport(result, inputs=scenario_files(arms, overrides))
    if not all(map(is_log, arms)):
        raise InputError("Compare scenarios with scenarios, or logs with logs. A scenario's name ends in .yaml.")
    if vary or overrides or seed is not None or by != "accuracy":
        raise InputError("--vary, --set, --seed and --by are for scenarios, and these are vote logs.")
    if scheduler:
        raise InputError("--scheduler is for simulating scenarios. Vote logs are compared on this machine.")
    # Keys alone are read too, so that the reader says what is missing.
    sources = with_design_keys(arms) or [list(arms)]
    tables = [read_votes(source, criterion=criterion, real_names=real_names) for source in sources]
    logs = dict(zip(log_names([Provenance.of(table).files for table in tables]), tables, strict=True))
    kept = {name: each[~copied(VoteLog(each))] for name, each in logs.items()}
    table = joined(kept)
    with reading_errors(real_names):
        table = with_declared_voters(table, as_names(judges), as_names(people))
    table, key = with_shown_names(table, real_names)
    require_one_criterion(VoteLog(table))
    # Where the arms are guidelines, the files' names are not in the table.
    names, key = ({}, key) if real_names else pseudonymised_files(logs, table, key)
    overviews = {names.get(name, name): with_pseudonyms(Overview.of(VoteLog(each)), key) for name, each in logs.items()}
    files = {names.get(name, name): each.index for name, each in kept.items()}
    result = compare_files(VoteLog(table), files, all(overview.simulated for overview in overviews.values()), key)
    report = ComparisonReport(result, overviews, [path for each in tables for path in inputs_of(each)])
    return replace(report, key=used_in(f"{report.to_dict()} {result.deliveries}", key))


def with_design_keys(arms: Sequence[Any]) -> list[Any]:
    """A design's key is no arm of a comparison. It is read with each log that is a file."""
    from prefaudit.studies.arms import is_log

    keys = list(filter(is_key, arms))
    return [[arm, *keys] if files_among([arm]) and is_log(arm) else arm for arm in arms if not is_key(arm)]


@file_errors()
def sweep(
    scenario: Source,
    vary: Mapping[str, Sequence[Any]] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    replicates: int = 20,
    audits: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> "SweepReport":
    """Simulate a scenario at every combination of some settings.

    Parameters
    ----------
    scenario : str, path, dict or Scenario
        The name of a bundled scenario, the path of a YAML file, or the same settings as a dictionary.
    vary : dict, optional
        The values to try for each setting, by dotted key, as in `{"protocol.budget": [100, 300]}`. Without it, the
        scenario is repeated as it is.
    out : path, optional
        A folder for the table and the page. Each run is saved there as it finishes, so the same call resumes after an
        interruption. By default nothing is written.
    force : bool, default False
        Whether to replace files in `out` that prefaudit did not write, or that were edited since.
    overrides : dict, optional
        Values to change in the scenario, by dotted key, as in `{"protocol.budget": 900}`.
    seed : int, optional
        The random seed, in place of the scenario's own.
    replicates : int, default 20
        The number of campaigns to simulate for each combination.
    audits : list of str, optional
        The ids of audits to run on every simulated log, such as `"position"`, to see how often they flag.
    jobs : int, optional
        The number of processes to simulate in. By default there is one for each core. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to simulate on, in place of this machine. The scenario is sent there. It needs
        `prefaudit[cluster]` here and on the workers.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    SweepReport
        A `table` with the settings, seed and outcomes of each run, with `to_dict()`, `to_html()` and `save(directory)`.

    Raises
    ------
    InputError
        If the scenario or a setting is invalid, `out` cannot be written to, or the workers are lost.

    Examples
    --------
    >>> import prefaudit
    >>> report = prefaudit.sweep("clean", {"protocol.budget": [15, 30]}, replicates=2, jobs=1)
    >>> report.table[["protocol.budget", "replicate"]]
       protocol.budget  replicate
    0               15          0
    1               15          1
    2               30          0
    3               30          1
    """
    from prefaudit.audits.core.thresholds import choose_thresholds
    from prefaudit.report.sweep import SweepReport
    from prefaudit.studies.grid import grid
    from prefaudit.studies.sweep import run_sweep
    from prefaudit.studies.workers import Workers

    cells, folder = grid(scenario, vary or {}, changes(overrides, seed)), None if out is None else Path(out)
    chosen = list(choose_thresholds(as_names(audits), {})) if audits else []
    inputs = scenario_files([scenario], overrides)

    def before_work(out: Path) -> None:
        # With nothing to simulate, saving makes this check, and lets a file stand that it would write the same.
        check_targets(out, SweepReport.targets(), inputs, force)

    with Workers.at(jobs, scheduler, progress) as workers:
        report = SweepReport(run_sweep(cells, replicates, chosen, folder, workers, before_work), inputs)
    if folder:
        progress("Writing the report")
        report.save(folder, force=force)
    return report
