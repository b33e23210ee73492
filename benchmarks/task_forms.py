"""Check the task form in the simulator and in `fit`: false flags, planted habits, a scale's worth and public logs."""

import argparse
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from error_rates import table
from scipy.special import expit

import prefaudit
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.studies.fit.arms import pilot_with_arms
from prefaudit.studies.fit.fitting import fit_votes_and_times
from prefaudit.studies.fit.form import fit_form
from prefaudit.studies.fit.values import Value
from prefaudit.studies.intervals import interval, student
from prefaudit.studies.replicates import Run, simulate_run
from prefaudit.studies.workers import Workers
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

FORMS: dict[str, dict[str, Any]] = {
    "2 points": {"scale": 2},
    '7 points, "both bad" and skip': {"scale": 7, "both_bad": True, "skip": True},
    '6 points, "both bad", skip and a criterion': {"scale": 6, "both_bad": True, "skip": True, "criteria": ["tone"]},
}
_PLANTED = {
    "form.habits.grade_margin": (1.5, 5),
    "form.habits.middle_grade": (1.5, 4),
    "form.habits.grade_sd": (0.1, 0.9),
    "form.assumptions.grade_noise": (0.2, 2),
    "form.habits.both_bad_rate": (0.05, 0.35),
    "form.habits.both_bad_slope": (0.4, 1.6),
    "form.habits.both_bad_sd": (0.1, 1),
    "form.habits.skip_rate": (0.02, 0.15),
    "form.habits.skip_sd": (0.1, 1),
}


def false_flags(campaigns: int) -> str:
    """On the scenario `clean`, by turns as an arena and with new responses for each prompt."""
    rows = []
    for name, form in FORMS.items():
        flags = []
        for seed in range(campaigns):
            settings = {"form": form, "seed": seed, "protocol.budget": 900, "world.kind": ("arena", "rlhf")[seed % 2]}
            flags.append(prefaudit.audit(prefaudit.simulate("clean", overrides=settings).votes).flags)
        by_audit = Counter(flag for each in flags for flag in each)
        rows.append([name, f"{sum(map(bool, flags))} of {campaigns}", ", ".join(by_audit) or "none"])
    return table(["Form", "Campaigns with a flag", "Audits"], rows)


def form_values(votes: pd.DataFrame, seed: int) -> dict[str, Value]:
    """The part of `fit` that concerns the form."""
    log = VoteLog(votes)
    pilot, _ = pilot_with_arms(log)
    return fit_form(log, log, pilot, fit_votes_and_times(pilot, seed, Workers(1))[1], seed)[1]


def recovery(pilots: int) -> str:
    """Pilots of 2,000 votes by 40 people, with three votes a pair."""
    found: dict[str, list[tuple[float, Value]]] = {key: [] for key in _PLANTED}
    for seed in range(pilots):
        rng = np.random.default_rng(seed)
        planted = {key: rng.uniform(*ends) for key, ends in _PLANTED.items()}
        base = {"version": 2, "seed": seed, "form": {"scale": 7, "both_bad": True, "skip": True}}
        settings = {"world.kind": ("arena", "rlhf")[seed % 2], "protocol.budget": 600, "annotators.0.workload_sd": 1}
        values = form_values(prefaudit.simulate(open_scenario(base, settings | planted)).votes, seed)
        for key, each in found.items():
            each.append((planted[key], values[key]))
    rows = []
    for key, each in found.items():
        truth, value, low, high = np.array([(planted, one.value, one.low, one.high) for planted, one in each]).T
        covered = f"{((low <= truth) & (truth <= high)).sum()} of {pilots}"
        errors = (f"{np.mean(value - truth):+.2g}", f"{np.median(np.abs(value - truth)):.2g}")
        rows.append([f"`{key.rpartition('.')[2]}`", "{:g} to {:g}".format(*_PLANTED[key]), covered, *errors])
    return table(["Value", "Planted", "Covered", "Mean error", "Median miss"], rows)


def outside_the_model() -> str:
    """Seven points cut from one normal judgement, ties included, which the simulator cannot make."""
    rng, pairs, rows = np.random.default_rng(0), 700, []
    pair = np.repeat(np.arange(pairs), 3)
    who = (rng.integers(30, size=pairs)[pair] + np.tile([0, 7, 19], pairs)) % 30
    judgement = rng.normal(0, 1.3, pairs)[pair] + rng.normal(size=len(pair))
    graded = np.digitize(np.abs(judgement), [0.4, 1.3, 2.3])
    winner = np.where(graded == 0, "tie", np.where(judgement > 0, "left", "right"))
    cases = {
        "Follow the judgement": graded,
        "Are drawn at random": np.sign(graded) * rng.integers(1, 4, len(pair)),
        "Are each person's habit": np.sign(graded)
        * (1 + (rng.random((2, len(pair))) < expit(who / 5 - 3)).sum(axis=0)),
    }
    ids = {"left": [f"{n}a" for n in pair], "right": [f"{n}b" for n in pair], "annotator": [f"w{n}" for n in who]}
    for name, strength in cases.items():
        votes = prefaudit.read_votes(pd.DataFrame(ids | {"prompt": pair, "winner": winner, "strength": strength}))
        values = form_values(votes, 0)
        rows.append([name, *(_shown(values[f"form.{key}"]) for key in ("assumptions.grade_noise", "habits.grade_sd"))])
    return table(["Grades that", "`grade_noise`", "`grade_sd`"], rows)


def worth_of_a_scale(replicates: int) -> str:
    """Seven points less three on the scenario `seven-points`, at equal money, in paired replicates."""

    def runs(settings: dict[str, Any], outcome: str) -> Floats:
        scenario = open_scenario("seven-points", settings)
        return np.array([simulate_run(Run(scenario, number)).outcomes[outcome] for number in range(replicates)])

    cases = [(0.0, 0.5), (0.03, 0.5), (0.1, 0.5), (0.03, 2.0)]
    rows = [[f"{4 * time:.0%}", f"{noise:g}"] for time, noise in cases]
    for kind, outcome in (("rlhf", "accuracy"), ("arena", "score_error")):
        three = runs({"world.kind": kind, "form.scale": 3}, outcome)
        for row, (time, noise) in zip(rows, cases, strict=True):
            seven = runs({"world.kind": kind, "form.assumptions": {"point_time": time, "grade_noise": noise}}, outcome)
            change = 100 * (seven - three) / (1 if outcome == "accuracy" else three.mean())
            row.append("{:+.1f} ({:+.1f} to {:+.1f})".format(*interval(student(change))))
    return table(["Extra time", "`grade_noise`", "Reward-model accuracy, points", "Leaderboard's error, %"], rows)


def public(data: Path) -> str:
    rows = []
    for name, folder in {"Tulu": "tulu", "Chatbot Arena": "arena"}.items():
        report = prefaudit.fit(data / folder, jobs=1)
        for key, value in report.values.items():
            if key.startswith("form.") and value.origin != "assumed":
                rows.append([name, f"`{key.rpartition('.')[2]}`", _shown(value), ""])
        for key in ("tie_share", "both_bad_share", "top_grade_share", "weak_ties"):
            if check := report.checks.get(key):
                rows.append([name, check.real.label, check.real.shown, str(check.simulated)])
    return table(["Log", "", "Pilot", "Simulated"], rows)


def _shown(value: Value) -> str:
    return value.shown + ("" if value.low is None else f" ({value.low:g} to {value.high:g})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["flags", "recovery", "outside", "scale", "public"])
    parser.add_argument("--runs", type=int, default=20)
    args = parser.parse_args()
    studies = {
        "flags": lambda: false_flags(args.runs),
        "recovery": lambda: recovery(args.runs),
        "outside": outside_the_model,
        "scale": lambda: worth_of_a_scale(args.runs),
        "public": lambda: public(Path(os.environ["PREFAUDIT_TEST_DATA"])),
    }
    print(studies[args.study]())
