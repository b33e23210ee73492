"""Check that varying what `fit` assumed keeps a pilot matched, and how often `compare` then names a wrong winner."""

import argparse
import os
import sys
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from error_rates import table
from joblib import Parallel, delayed

import prefaudit
from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.simulation import vote_log
from prefaudit.studies.fit.alternatives import assumed_values, in_play
from prefaudit.studies.fit.fitting import fit_scenario
from prefaudit.studies.log_measures import LOG_MEASURES
from prefaudit.studies.workers import Workers
from prefaudit.votes.log import VoteLog

PUBLIC = {
    "Tulu": "tulu/eval_annotations_tulu_1.xlsx",
    "LLMFAO": "llmfao/crowd-with-text.parquet",
    "hh-rlhf": "hh_rlhf",
}
_MATCHED = ("longer_share", "agreement", "tie_share", "left_share")
_CORRELATIONS = (0.0, 0.3, 0.6)
_OTHER_QUALITY_SD = 1.7
_PULL = _OTHER_QUALITY_SD * 0.6 / 0.8
"""Log-odds for an SD of length, in every planted world. At a correlation of 0.6, quality accounts for all of it."""
_IGNORING = {"guideline.length": ["unspecified", "ignore"]}


def planted(correlation: float, twins: float, seed: int) -> Scenario:
    """Without twins, the votes have one distribution whatever the correlation."""
    spread = _OTHER_QUALITY_SD / (1 - correlation**2) ** 0.5
    cue = round(_PULL - correlation * spread, 6)
    world = {"kind": "rlhf", "response_sd": spread, "length": {"quality_correlation": correlation}}
    group = {"size": 20, "workload_sd": 0.5, "length_cue": cue}
    protocol = {"budget": 360, "twins": twins}
    return open_scenario({"version": 2, "seed": seed, "world": world, "annotators": [group], "protocol": protocol})


def fitted(votes: pd.DataFrame, seed: int = 0) -> Scenario:
    """Without workloads, which take most of a fit's time and have no part in this."""
    with patch("prefaudit.studies.fit.fitting.fit_workloads", return_value={}):
        scenario = fit_scenario(VoteLog(votes), "pilot", seed, Workers(1)).scenario
    return open_scenario(scenario, {"seed": seed, "annotators.*.workload_sd": 0.6})


def winners(correlation: float, twins: float, pilot: int) -> tuple[str | None, str | None]:
    """The arm that leads with the assumed values, and the winner that is named once they are varied."""
    seed = round(1000 * correlation + 10_000 * twins) + pilot
    scenario = fitted(prefaudit.simulate(planted(correlation, twins, seed)).votes, seed)
    result = prefaudit.compare(scenario, vary=_IGNORING, replicates=10, test_assumptions=False, jobs=1).result
    first = result.assumed_by_fit[0]
    found = next(each.leader for each in first.standings if each.at == first.value), result.winner
    print(f"Correlation {correlation:g}, twins {twins:g}, pilot {pilot}: {found}", file=sys.stderr, flush=True)
    return found


def wrong_winners(pilots: int, jobs: int) -> str:
    """Ignoring length is truly better where the cue is above 0. Where it is 0, the two arms cast the same votes."""
    cases = list(product((0.0, 0.15), _CORRELATIONS))
    results = Parallel(jobs)(delayed(winners)(r, twins, n) for n in range(1, pilots + 1) for twins, r in cases)
    rows = []
    for place, (twins, correlation) in enumerate(cases):
        truth = "length=ignore" if planted(correlation, twins, 0).annotators[0].length_cue else "neither"
        row = ["yes" if twins else "no", f"{correlation:g}", truth]
        for named in zip(*results[place :: len(cases)], strict=True):
            right, none = named.count(truth), named.count(None)
            row.append(f"{right}, {pilots - right - none}, {none}")
        rows.append(row)
    header = ["Twins", "True correlation", "Truly better", "Assumed values held", "Assumed values varied"]
    return table(header, rows) + "\nCounts are of right winners, wrong winners and none.\n"


def simulated_statistics(scenario: Scenario) -> np.ndarray:
    """Over a large panel and many items, so that the luck of drawing them is small."""
    changes = {"protocol.budget": 4000, "protocol.votes_per_pair": 2, "annotators.0.size": 400}
    changes |= {"annotators.0.workload_sd": 0, "world.items": 200, "annotators.0.rest": 0}
    records = (Campaign(open_scenario(scenario, changes | {"seed": seed})).run() for seed in range(3))
    logs = [VoteLog(vote_log(record, with_texts=False)) for record in records]
    return np.mean([[LOG_MEASURES[name][1](log).mean for name in _MATCHED] for log in logs], axis=0)


def matches(name: str, path: Path) -> list[list[str]]:
    scenario = fitted(prefaudit.read_votes(path))
    before = simulated_statistics(scenario)
    rows = [[name, "As fitted", *(f"{value:.1%}" for value in before)]]
    for each in in_play(assumed_values([scenario], trains_a_model=False), [scenario]):
        for at in each.others:
            gaps = 100 * (simulated_statistics(each.at(at, scenario)) - before)
            rows.append([name, f"`{each.key}` {at:g}", *(f"{gap:+.1f}" for gap in gaps)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilots", type=int, default=4, help="for each correlation, with twins and without")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    if folder := os.environ.get("PREFAUDIT_TEST_DATA"):
        parts = Parallel(arguments.jobs)(delayed(matches)(name, Path(folder, file)) for name, file in PUBLIC.items())
        print(table(["Log", "Value", *_MATCHED], [row for part in parts for row in part]), flush=True)
    if arguments.pilots:
        print(wrong_winners(arguments.pilots, arguments.jobs))


if __name__ == "__main__":
    main()
