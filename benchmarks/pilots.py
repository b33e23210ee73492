"""Check `fit` and `plan` against planted truth, and on the held-out halves of two public logs."""

import argparse
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from error_rates import table
from joblib import Parallel, delayed

import prefaudit
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.simulator.schema import Scenario
from prefaudit.studies.fit.check import check
from prefaudit.studies.fit.fitting import fit_scenario
from prefaudit.studies.log_measures import LOG_MEASURES
from prefaudit.studies.plan.choices import describe
from prefaudit.studies.plan.trials import Trials
from prefaudit.studies.workers import Workers
from prefaudit.votes.log import VoteLog

PUBLIC = {"LLMFAO": "llmfao/crowd-with-text.parquet", "MT-Bench": "mtbench/human.jsonl"}
_PLANTED = {
    "world.item_sd": (0.4, 1.5),
    "world.response_sd": (0.8, 2.2),
    "world.tie_pull_sd": (0, 1),
    "world.length.quality_correlation": (-0.2, 0.4),
    "annotators.0.sharpness_sd": (0, 0.6),
    "annotators.0.taste_sd": (0, 1),
    "annotators.0.position_bias": (-0.2, 0.5),
    "annotators.0.position_bias_sd": (0, 0.6),
    "annotators.0.length_cue": (-0.2, 0.6),
    "annotators.0.length_cue_sd": (0, 0.4),
    "annotators.0.tie_rate": (0.1, 0.5),
    "annotators.0.tie_sd": (0, 1.2),
    "annotators.0.spammers": (0, 0.15),
    "annotators.0.side_clickers": (0, 0.05),
    "annotators.0.seconds": (15, 60),
    "annotators.0.seconds_sd": (0.3, 0.7),
    "annotators.0.pace_sd": (0, 0.5),
    "annotators.0.length_time": (0, 1),
    "annotators.0.difficulty_time": (0, 1),
    "annotators.0.workload_sd": (0.3, 2.5),
    "annotators.0.rest": (5, 40),
    "annotators.0.size": (25, 60),
    "protocol.gold_gap": (2.5, 5),
}
_TRUE_CAMPAIGNS = range(5000, 5020)
_IN_PROCESS = Workers(1)


def planted(seed: int) -> tuple[dict[str, Any], dict[str, float]]:
    """A pilot of 2,000 votes. Every other one is an arena, and every other two have gold and twins."""
    rng, has_controls = np.random.default_rng(seed), seed % 4 > 1
    values = {key: rng.uniform(*ends) * (rng.random() > 0.2 or ends[0] != 0) for key, ends in _PLANTED.items()}
    values["annotators.0.size"] = size = round(values["annotators.0.size"])
    for key in ("annotators.0.spammers", "annotators.0.side_clickers"):
        values[key] = round(values[key] * size) / size
    values["world.length.quality_correlation"] *= has_controls
    protocol = {"budget": 600, "gold": 0.1 * has_controls, "twins": 0.1 * has_controls}
    base = {"version": 2, "seed": seed, "world": {"kind": ("arena", "rlhf")[seed % 2]}, "protocol": protocol}
    return open_scenario(base, values).model_dump(), values


def fitted_to(seed: int) -> tuple[Scenario, dict[str, bool]]:
    """The scenario, and whether each planted value is in its interval."""
    truth, values = planted(seed)
    fitted = fit_scenario(VoteLog(prefaudit.simulate(truth).votes), "pilot", seed, _IN_PROCESS)
    found = {key: each for key, each in fitted.values.items() if key in values and each.low is not None}
    return fitted.scenario, {key: each.low <= values[key] <= each.high for key, each in found.items()}


def forecast_holds(seed: int, fitted: Scenario) -> list[bool]:
    """Plan from the fit, then carry the plan out with the true world and people."""
    (truth, values), plan = planted(seed), prefaudit.plan(fitted, jobs=1).plan
    bought = truth | {key: plan.chosen.model_dump()[key] for key in ("protocol", "form", "guideline")}
    hired = {"annotators.0.size": plan.chosen.annotators[0].size, "protocol.gold_gap": values["protocol.gold_gap"]}
    (scores,) = Trials(plan.goal, _IN_PROCESS).score([open_scenario(bought, hired)], _TRUE_CAMPAIGNS, "")
    return [not plan.forecast.quality.excludes(quality) for quality in scores.quality]


def one_pilot(seed: int, *, with_plan: bool) -> tuple[dict[str, bool], list[bool]]:
    scenario, covered = fitted_to(seed)
    return covered, forecast_holds(seed, scenario) if with_plan else []


def coverage(pilots: int, plans: int, jobs: int) -> str:
    results = Parallel(jobs)(delayed(one_pilot)(2000 + n, with_plan=n < plans) for n in range(pilots))
    return coverage_tables(results)


def coverage_tables(results: list[tuple[dict[str, bool], list[bool]]]) -> str:
    covered = pd.DataFrame([each for each, _ in results], dtype=float)
    rows = [[f"`{key.rpartition('.')[2]}`", f"{each.sum():.0f} of {each.count()}"] for key, each in covered.items()]
    inside = [np.mean(each) for _, each in results if each]
    return (
        table(["Value", "Covered"], rows)
        + f"\nAll values: {covered.stack().mean():.1%} of {covered.count().sum():,}.\n"
        + f"Campaigns in the plan's range, by pilot: {np.round(inside, 2).tolist()}; mean {np.mean(inside or 0):.1%}.\n"
    )


def held_out(name: str, path: Path) -> list[list[str]]:
    """Pairs are dealt into halves at random, so that the votes on one stay together."""
    log = VoteLog(prefaudit.read_votes(path))
    in_first = (np.random.default_rng(0).permutation(log.response_pair.max() + 1) % 2 == 0)[log.response_pair]
    first, second = (VoteLog(log.table[rows].reset_index(drop=True)) for rows in (in_first, ~in_first))
    checks = check(second, fit_scenario(first, name, 0, _IN_PROCESS).scenario, _IN_PROCESS)
    rows = []
    for key in ("tie_share", "agreement", "left_share", "margin"):
        real, simulated = checks[key].real, checks[key].simulated
        assert simulated is not None
        miss = (
            f"{simulated.value / real.value - 1:+.0%}"
            if key not in LOG_MEASURES
            else f"{100 * (simulated.value - real.value):+.1f} points"
        )
        rows.append([name, real.label, real.shown, str(simulated), miss])
    return rows


def saving(name: str, path: Path) -> list[list[str]]:
    scenario, rows = prefaudit.fit(path, jobs=1).scenario, []
    for goal in ("ranking", "accuracy"):
        began = time.process_time()
        plan = prefaudit.plan(scenario, goal=goal, keep=["panel"], jobs=1).plan
        before, after = describe(plan.start), describe(plan.chosen)
        changes = "; ".join(f"`{key}` {value}" for key, value in after.items() if value != before[key])
        results = (plan.forecast.quality, plan.forecast.saving, f"{time.process_time() - began:.0f} s")
        rows.append([name, f"`{goal}`", changes or "None", *map(str, results)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilots", type=int, default=36)
    parser.add_argument("--plans", type=int, default=12, help="how many of the pilots are also planned from")
    parser.add_argument("--only", choices=["coverage", "held_out", "saving"])
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    if arguments.only in (None, "coverage"):
        print(coverage(arguments.pilots, arguments.plans, arguments.jobs))
    if folder := os.environ.get("PREFAUDIT_TEST_DATA"):
        for study, header in (
            (held_out, ["Log", "Statistic", "Other half", "Simulated (95% of campaigns)", "Miss"]),
            (saving, ["Log", "Goal", "Changes", "Forecast", "Saving", "Processor time"]),
        ):
            if arguments.only in (None, study.__name__):
                calls = (delayed(study)(name, Path(folder, file)) for name, file in PUBLIC.items())
                print(table(header, [row for part in Parallel(arguments.jobs)(calls) for row in part]))


if __name__ == "__main__":
    main()
