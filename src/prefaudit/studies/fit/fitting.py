"""Fitting a scenario, step by step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prefaudit.simulator.scenario_file import validate
from prefaudit.simulator.schema import Group, Scenario
from prefaudit.studies.fit.arms import pilot_with_arms
from prefaudit.studies.fit.criteria import fit_criteria
from prefaudit.studies.fit.form import fit_form, skips_in
from prefaudit.studies.fit.guidelines import FittedGuideline, fit_guidelines, guideline_notes
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.studies.fit.posterior import Posterior, sample_posterior
from prefaudit.studies.fit.settings import BY_GROUP, Settings, Values
from prefaudit.studies.fit.times import fit_times
from prefaudit.studies.fit.workloads import fit_workloads
from prefaudit.studies.workers import Workers
from prefaudit.text import listed
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

_MAX_R_HAT = 1.25


@dataclass(frozen=True, eq=False)
class Fitted:
    pilot: PilotLog
    values: Values
    scenario: Scenario
    notes: list[str]
    guidelines: list[FittedGuideline]
    """One for each of the pilot's arms."""
    votes: int
    """On the question that was fitted, before any were sampled."""
    skips: int = 0


def fit_scenario(log: VoteLog, name: str, seed: int, workers: Workers, overall: str | None = None) -> Fitted:
    criteria = fit_criteria(log, overall, seed)
    workers.progress("Looking for groups and camps")
    pilot, notes = pilot_with_arms(criteria.votes)
    pilot.require_enough()
    draws, posterior = fit_votes_and_times(pilot, seed, workers)
    form, of_form = fit_form(log, criteria.votes, pilot, posterior, seed)
    # A group's seconds are those of a plain vote, to which the simulator adds the form's time.
    draws |= {"seconds": draws["seconds"] / form.time_factor} if "seconds" in draws else {}
    so_far = Settings(pilot, draws)
    crowd = Group.model_validate({key: each.value for key, each in so_far.group(0).items() if key != "budget_share"})
    crowd = crowd.model_copy(update={"seconds": crowd.seconds * form.time_factor})
    draws |= fit_workloads(pilot, crowd, so_far.votes_per_pair().value, seed, workers)
    values = Settings(pilot, draws, criteria.weights).values() | of_form

    if unconverged := [name for name in posterior.draws if posterior.r_hat(name) > _MAX_R_HAT]:
        notes.append(
            f"The two runs of the fit have not settled on one answer for {listed(unconverged)}. "
            "The intervals span both runs, and may still be too narrow; another --seed would show."
        )
    top = {"version": 2, "name": name, "pilot": {"votes": len(pilot.log), "intervals": _intervals(values)}}
    scenario = validate(top | _nested(values))
    guidelines = fit_guidelines(pilot, draws, scenario)
    notes = [*criteria.notes, *guideline_notes(pilot, guidelines), *notes]
    return Fitted(pilot, values, scenario, notes, guidelines, criteria.votes.votes, skips_in(log))


def fit_votes_and_times(pilot: PilotLog, seed: int, workers: Workers) -> tuple[dict[str, Floats], Posterior]:
    """Posterior draws by the scenario's name for each value, and the posterior of the votes alone."""
    posterior = sample_posterior(pilot, seed, workers)
    return posterior.draws | fit_times(pilot, posterior, np.random.default_rng(seed)), posterior


def _intervals(values: Values) -> dict[str, list[float]]:
    """What the groups share is drawn once for all of them. The panel's size is the planner's to choose."""
    intervals = {}
    for key, each in values.items():
        section, *_, name = key.split(".", 2)
        if each.low is not None and each.high is not None and name != "size":
            is_shared = section == "annotators" and name not in BY_GROUP
            intervals[f"annotators.*.{name}" if is_shared else key] = [each.low, each.value, each.high]
    return intervals


def _nested(values: Values) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, each in values.items():
        *steps, name = key.split(".")
        section = settings
        for step in steps:
            section = section.setdefault(step, {})
        section[name] = each.value
    return settings | {"annotators": list(settings["annotators"].values())}
