"""From a pilot to a plan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefaudit.api.arguments import Paths, as_names, changes, inputs_of, scenario_files
from prefaudit.api.errors import file_errors
from prefaudit.api.logs import read_votes
from prefaudit.api.reading import with_shown_names
from prefaudit.errors import InputError
from prefaudit.progress import Progress, silent
from prefaudit.simulator.scenario_file import Source, open_scenario
from prefaudit.votes.copies import without_copies
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import used_in, with_pseudonyms

if TYPE_CHECKING:
    from prefaudit.report.fit import FitReport
    from prefaudit.report.plan import PlanReport


def fit(
    votes: Paths | Any,
    *,
    name: str = "pilot",
    judges: Collection[str] = (),
    people: Collection[str] = (),
    criterion: str | None = None,
    overall: str | None = None,
    seed: int = 0,
    real_names: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> "FitReport":
    """Fit a scenario that behaves like a pilot's vote log, and check it against the pilot.

    The model is the simulator's own, with weak priors, sampled by Hamiltonian Monte Carlo. Each value is marked as
    counted, estimated or assumed. Prices are never estimated, so put in your own before you call `plan`. A log with
    several criteria also gives their weights, and one with several guidelines gives their effects.

    Parameters
    ----------
    votes : path, list of paths or table
        The vote log, in any form that `read_votes` takes. It needs 200 ordinary votes, 100 of them with a winner, on 30
        pairs; about 2,000 give useful intervals. If it needs reading options, such as `columns`, pass the result of
        `read_votes`.
    name : str, default "pilot"
        The name to give the fitted scenario.
    judges : list of str, optional
        Annotators to treat as LLM judges, besides those that the log declares or whose ids name a model. `*` is a
        wildcard. Each judge becomes a group of its own.
    people : list of str, optional
        Annotators to treat as people, although they would be taken for LLM judges. `*` is a wildcard.
    criterion : str, optional
        The one question whose answers to use, in a log that asks several. No weights are then estimated.
    overall : str, optional
        The criterion that is the overall vote, if its name does not say so. The scenario is fitted to that question,
        and the others give the criteria's weights.
    seed : int, default 0
        The seed of the fit's own random numbers.
    real_names : bool, default False
        Whether to show e-mail addresses, IP addresses and crowd workers' ids. By default they become pseudonyms such as
        `person-1`.
    jobs : int, optional
        The number of processes to simulate in. By default there is one for each core. The result does not depend on it.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    FitReport
        The fitted `scenario`, its `values` with their 95% intervals, and the `checks` that set the pilot beside
        simulated campaigns. `save(file)` writes the scenario as YAML, with the page of checks and any `guidelines`
        beside it.

    Raises
    ------
    InputError
        If the log cannot be read, is too small, or has no criterion called `overall`.

    Examples
    --------
    >>> import prefaudit
    >>> pilot = prefaudit.simulate("clean", overrides={"protocol.budget": 120, "annotators.0.size": 4}).votes
    >>> scenario = prefaudit.fit(pilot, name="first-batch", jobs=1).scenario
    >>> scenario.name, scenario.protocol.order
    ('first-batch', 'random')
    """
    from prefaudit.actions.wrong_gold import without_wrong_gold
    from prefaudit.report.fit import FitReport
    from prefaudit.studies.fit.check import check_fit
    from prefaudit.studies.fit.fitting import fit_scenario
    from prefaudit.studies.workers import Workers
    from prefaudit.votes.overview import Overview

    table = read_votes(
        votes, judges=judges, people=people, criterion=criterion, real_names=real_names, progress=progress
    )
    table, key = with_shown_names(table, real_names)
    log, workers = VoteLog(table), Workers(jobs, progress=progress)
    sound, notes = without_wrong_gold(without_copies(log))
    fitted = fit_scenario(sound, name, seed, workers, overall)
    fitted = replace(fitted, notes=[*notes, *fitted.notes])
    checks = check_fit(fitted, workers)
    report = FitReport(fitted, checks, with_pseudonyms(Overview.of(log), key), inputs_of(table))
    return replace(report, key=used_in(str(report.to_dict()), key))


@file_errors()
def plan(
    scenario: Source,
    *,
    budget: float | str | None = None,
    goal: str | None = None,
    target: float | str | None = None,
    guidelines: Sequence[str | PathLike[str]] = (),
    keep: Collection[str] = (),
    any_rule: bool = False,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> "PlanReport":
    """Find the best protocol for a budget, or the least budget that reaches a target.

    The search simulates one change to the protocol at a time, and keeps a change that gains by two standard errors on
    paired seeds. The forecast then comes from other seeds. In a fitted scenario, each value that `fit` assumed is
    varied, unless you changed it, gave it in `overrides` or listed it in `pilot.known`. A change whose gain hangs on
    one is not made, and the forecast says how far each moves it.

    By default the plan has no firing rule or qualification test that removes more honest people than careless ones, or
    that rests on gold which the pilot did not have. Such a rule is dropped even if the scenario came with it.

    Parameters
    ----------
    scenario : str, path, dict or Scenario
        The campaign to start from: the `scenario` of a fit, the name of a bundled scenario, a YAML file or a
        dictionary.
    budget : float or str, optional
        The money to spend, in the unit of the scenario's pay. By default it is the scenario's budget.
    goal : {"accuracy", "ranking", "position", "length", "guidelines"}, optional
        What to make as large as possible: a reward model's accuracy, the chance that the leaderboard orders two items
        rightly, the power of the position or length audit, or the power to tell two guidelines apart. By default it is
        the last if `guidelines` are given, `"ranking"` in an arena, and `"accuracy"` otherwise.
    target : float or str, optional
        The level that the goal should reach on average, as in `0.9` or `"90%"`. The plan then finds the budget, so give
        no `budget` with it.
    guidelines : list of paths, optional
        The YAML files of the two guidelines to tell apart.
    keep : list of str, optional
        The choices to leave as the scenario has them, out of `"votes_per_pair"`, `"extra_votes"`, `"selection"`,
        `"scale"`, `"ties"`, `"gold"`, `"firing"`, `"qualification"`, `"repeats"`, `"twins"`, `"panel"` and `"judges"`.
    any_rule : bool, default False
        Whether to consider the rules that are refused by default, on their gain in quality alone.
    overrides : dict, optional
        Values to change in the scenario, by dotted key, as in `{"protocol.budget": 900}`.
    seed : int, optional
        The random seed, in place of the scenario's own.
    jobs : int, optional
        The number of processes to simulate in. By default there is one for each core. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to simulate on, in place of this machine. The scenario is sent there. It needs
        `prefaudit[cluster]` here and on the workers.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    PlanReport
        The `scenario` with the chosen protocol and budget, which `design` takes, and its forecast `quality` and
        `delivery`, with `to_dict()` and `save(directory)`.

    Raises
    ------
    InputError
        If the scenario cannot be read, the goal does not suit it, both a budget and a target are given, or the
        workers are lost.

    Examples
    --------
    Choose only the number of votes on each pair.

    >>> import prefaudit
    >>> keep = ["extra_votes", "selection", "scale", "ties", "gold", "firing", "repeats", "twins", "panel", "judges"]
    >>> report = prefaudit.plan("clean", budget=60, goal="ranking", keep=keep, jobs=1)
    >>> report.scenario.protocol.budget
    60.0
    >>> report.scenario.protocol.votes_per_pair in (1, 2, 3, 5)
    True
    """
    from prefaudit.report.plan import PlanReport
    from prefaudit.simulator.scenario_file import load_guideline
    from prefaudit.studies.fit.origins import with_known
    from prefaudit.studies.plan.goals import choose_goal
    from prefaudit.studies.plan.planning import make_plan
    from prefaudit.studies.plan.request import read_budget, read_target
    from prefaudit.studies.workers import Workers

    if budget is not None and target is not None:
        raise InputError("Give a budget or a target, and not both.")
    money = {} if budget is None else {"protocol.budget": read_budget(budget)}
    start = with_known(open_scenario(scenario, changes(overrides, seed) | money), overrides or {})
    aim = choose_goal(goal, start, [load_guideline(Path(path)) for path in guidelines])
    level = None if target is None else read_target(target)
    with Workers.at(jobs, scheduler, progress) as workers:
        result = make_plan(start, aim, level, as_names(keep), workers, any_rule=any_rule, given=list(overrides or {}))
    return PlanReport(result, scenario_files([scenario, *guidelines], overrides))
