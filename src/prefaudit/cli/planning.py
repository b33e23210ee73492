"""The commands that lead from a pilot to a purchase."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import prefaudit
from prefaudit.cli import options
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.cli.options import assignments
from prefaudit.cli.reading import Reading
from prefaudit.errors import InputError
from prefaudit.outputs import DEFAULT_OUT, check_targets


def fit(
    reading: Reading,
    files: options.Files,
    out: Annotated[Path, typer.Option(metavar="FILE", readable=False, help="The scenario to write.")] = DEFAULT_OUT
    / "pilot.yaml",
    force: options.Force = False,
    overall: Annotated[
        str | None, typer.Option(metavar="NAME", help="The criterion that is the overall vote, to weigh the others by.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For the fit's own random numbers.")] = 0,
    jobs: options.Jobs = None,
    real_names: options.RealNames = False,
) -> None:
    """Write a scenario that behaves like a pilot log, and a page that checks it."""
    with show_progress() as progress:
        from prefaudit.report.fit import fit_files

        names = fit_files(out)
        check_targets(out.parent, names, [*files, *reading.side_tables], force)
        votes = prefaudit.read_votes(files, real_names=real_names, progress=progress, **reading.arguments())
        report = prefaudit.fit(
            votes, name=out.stem, overall=overall, seed=seed, real_names=real_names, jobs=jobs, progress=progress
        )
        page = report.save(out, force=force)
    options.note_key(report.key, out.with_name(names[-1]))
    stdout.print(report.summary())
    for line in (f"Scenario: {out}", f"Check: {page}", "Put in your own pay_per_vote, then run prefaudit plan on it."):
        say(line, stdout)
    if guidelines := report.guideline_paths(out):
        say(f"To compare the guidelines: prefaudit compare {shlex.join(map(str, [out, *guidelines]))}", stdout)


def plan(
    scenario: options.Scenario,
    budget: Annotated[str | None, typer.Option(metavar="AMOUNT", help="By default, the scenario's.")] = None,
    goal: Annotated[
        str | None, typer.Option(metavar="NAME", help="accuracy, ranking, position, length or guidelines.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="GOAL=SHARE", help="Find the budget that reaches it, as in ranking=90%.")
    ] = None,
    guidelines: Annotated[
        list[Path] | None,
        typer.Option("--guideline", metavar="FILE", readable=False, help="Twice: the two to tell apart."),
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="CHOICE,CHOICE", help="Leave these as they are, as in gold,panel.")
    ] = None,
    any_rule: Annotated[
        bool,
        typer.Option("--any-rule", help="Also consider rules that mostly remove honest people, or lack known gold."),
    ] = False,
    out: options.Out = DEFAULT_OUT,
    force: options.Force = False,
    seed: options.Seed = None,
    settings: options.Set = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find the best protocol for a budget, or the budget for a target, and write plan.html and plan.yaml."""
    with show_progress() as progress:
        from prefaudit.api.arguments import scenario_files
        from prefaudit.report.plan import PlanReport

        overrides = assignments("--set", settings)
        check_targets(out, PlanReport.targets(), scenario_files([scenario, *(guidelines or ())], overrides), force)
        aim, _, level = (target or "").rpartition("=")
        if goal and aim and goal.lower() != aim.strip().lower():
            raise InputError("--goal and --target name different goals.")
        report = prefaudit.plan(
            scenario,
            budget=budget,
            goal=(aim.strip() or goal or "").lower() or None,
            target=level if target else None,
            guidelines=guidelines or (),
            keep=[name.lower().replace("-", "_") for name in options.names(keep)],
            any_rule=any_rule,
            overrides=overrides,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
        progress("Writing the report")
        page = report.save(out, force=force)
    options.note_missing_versions([scenario])
    stdout.print(report.summary())
    say(f"Report: {page}\nScenario: {out / PlanReport.FILES[2]}", stdout)
