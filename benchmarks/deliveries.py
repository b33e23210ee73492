"""Check a plan's votes, days and removals against campaigns that are run from its plan.yaml on fresh seeds."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from error_rates import table

import prefaudit
from prefaudit.report.plan_wording import ranged
from prefaudit.simulator.simulation import Simulation
from prefaudit.studies.plan.choices import CHOICES, describe

_FITTED = Path(__file__).parents[1] / "tests/stored/version-2/fitted.yaml"
_STRICT = {"budget": 1200, "votes_per_pair": 1, "gold": 0.08, "removal": {"gold_accuracy": 0.8, "after_gold": 10}}
_BY_THE_HOUR = {"budget": 400, "pay_per_hour": 20, "votes_per_pair": 2, "extra_votes": 1, "qualification": {}}
_BUT_RULES = [choice for choice in CHOICES if choice not in ("gold", "firing")]
CASES: dict[str, tuple[Any, dict[str, Any]]] = {
    "A strict rule, kept": ({"version": 2, "protocol": _STRICT}, {"keep": list(CHOICES)}),
    "The same, by default": ({"version": 2, "protocol": _STRICT}, {"keep": _BUT_RULES}),
    "Hourly pay, a test and extra votes, kept": ({"version": 2, "protocol": _BY_THE_HOUR}, {"keep": list(CHOICES)}),
    "Fitted to a simulated pilot with gold, as an arena": (
        _FITTED,
        {"budget": 900, "keep": _BUT_RULES, "overrides": {"world.kind": "arena", "annotators.0.size": 30}},
    ),
}
_MEASURES = ("usable", "days", "honest_removed", "careless_removed")


def observed(run: Simulation) -> tuple[float, ...]:
    """From the truth that `run` writes, and not by the plan's own counting."""
    truth = run.truth
    removed = truth.annotators["conduct"][~truth.annotators["status"].isin(["stayed", "left"])]
    usable = (truth.votes["kind"] == "ordinary").sum()
    return usable, truth.campaign["days"], (removed == "honest").sum(), (removed != "honest").sum()


def rows_for(name: str, runs: int, folder: Path) -> list[list[str]]:
    scenario, options = CASES[name]
    report = prefaudit.plan(scenario, jobs=1, **options)
    report.save(folder)
    found = np.array([observed(prefaudit.simulate(folder / "plan.yaml", seed=seed)) for seed in range(1, runs + 1)])
    forecasts, results = [name, describe(report.scenario)["firing"], "Forecast"], ["", "", "Runs (in range)"]
    for measure, values in zip(_MEASURES, found.T, strict=True):
        value, ends = ranged(forecast := report.delivery[measure])
        inside = sum(not forecast.excludes(each) for each in values)
        forecasts.append(f"{value} ({ends})" if ends else value)
        results.append(f"{values.mean():,.{0 if measure == 'usable' else 1}f} ({inside})")
    return [forecasts, results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60, help="of each plan")
    parser.add_argument("--out", type=Path, help="a folder in which to keep the plans")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        rows = [row for place, name in enumerate(CASES) for row in rows_for(name, arguments.runs, folder / str(place))]
    print(table(["Scenario", "Firing rule", "", "Usable votes", "Days", "Honest removed", "Careless removed"], rows))


if __name__ == "__main__":
    main()
