"""Measure each audit's false alarms, power and interval coverage on simulated logs, and print Markdown tables."""

import argparse
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import minimize
from study_cases import CLEAN, FAULTY, Case

import prefaudit
from prefaudit.audits.catalogue import AUDITS
from prefaudit.audits.core.finding import Finding
from prefaudit.simulator.simulation import Simulation

NULLS = {
    "position.left_share": 0.5,
    "length.padded_share": 0.5,
    "timing.drift_agreement": 0.0,
    "groups.distance": 0.0,
    "cycles.misfit": 0.0,
    "integrity.broken_share": 0.0,
}
"""True values in every clean case."""
AVERAGED = (
    "length.longer_share",
    "surface.surface_accuracy",
    "repeats.consistency",
    "controls.accuracy",
    "agreement.agreement",
    "ties.tie_share",
    "goodhart.late_gain",
)
"""With no closed form. RLHF logs of one case share a population, so the mean over its logs stands for the truth."""
TRAITS = {"position": ("position_bias", "left_share"), "length": ("length_cue", "padded_share")}
REAL_HABIT = 0.15
"""In log-odds: a little over the 3 points that matter for a whole panel."""


def observe(name: str, case: Case, seed: int) -> dict[str, Any]:
    """One log. Clean cases get the whole battery; faulty ones get the audits that should catch them."""
    simulation = prefaudit.simulate(case.scenario, seed)
    report = prefaudit.audit(case.alter(simulation.votes), only=None if name in CLEAN else case.present)
    intervals = {
        f"{audit}.{key}": (metric.value, metric.low, metric.high)
        for audit, finding in report.findings.items()
        for key, metric in finding.metrics.items()
        if metric.low is not None
    }
    record = {
        "case": name,
        "verdicts": {audit: finding.verdict for audit, finding in report.findings.items()},
        "intervals": intervals,
        "real_leans": [audit for audit in TRAITS if is_a_real_lean(simulation, audit, report.findings.get(audit))],
    }
    if "annotators" in report.findings:
        tables = report.findings["annotators"].tables
        called = {
            row.name: row.note for name in ("uninformative", "careless", "changed") for row in tables.get(name, [])
        }
        panel = simulation.truth.annotators
        kinds = panel["conduct"].mask(panel["group"] == "minority", "honest minority")
        record["people"] = [(kind, called.get(person, "not accused")) for person, kind in kinds.items()]
    if name in CLEAN and report.leaderboard:
        ranking, truth = report.leaderboard.table, population_scores(simulation)
        record["scores"] = truth[ranking.index].between(ranking["low"], ranking["high"]).mean()
    return record


def is_a_real_lean(simulation: Simulation, audit: str, finding: Finding | None) -> bool:
    """Whether only single voters or groups are flagged, each for a habit that was planted in them."""
    if finding is None or not finding.summary.startswith("For "):
        return False
    trait, metric = TRAITS[audit]
    votes = simulation.votes
    habit = simulation.truth.annotators[trait][votes["annotator"]].to_numpy()
    return all(
        habit[votes[column] == row.name].mean() * np.sign(row.metrics[metric].value - 0.5) >= REAL_HABIT
        for table, column in (("judges", "annotator"), ("groups", "group"))
        for row in finding.tables.get(table, [])
        if row.verdict == "flag" and metric in row.metrics
    )


def population_scores(simulation: Simulation, draws: int = 4000) -> pd.Series:
    """The Davidson scores that endless prompts and annotators would give, by a general optimiser."""
    items, world, group = simulation.truth.items, simulation.scenario.world, simulation.scenario.annotators[0]
    first, second = np.triu_indices(len(items), k=1)
    quality, style = (
        items[trait].to_numpy()[first, None] - items[trait].to_numpy()[second, None] for trait in ("quality", "style")
    )
    z = np.random.default_rng(0).normal(size=(6, len(first), draws))
    quality = quality + 2**0.5 * world.response_sd * z[0]
    correlation = world.length.quality_correlation
    length = correlation * quality / np.hypot(world.item_sd, world.response_sd) + (2 - 2 * correlation**2) ** 0.5 * z[1]
    gap = (
        quality
        + group.taste_sd * z[2] * (style + z[3])
        + group.length_cue_sd * z[4] * length
        + group.position_bias_sd * z[5]
    )

    def chances(gap: np.ndarray, nu: float) -> np.ndarray:
        odds = np.array([np.exp(gap / 2), np.exp(-gap / 2), np.full(gap.shape, nu)])
        return odds / odds.sum(axis=0)

    expected = chances(gap, 2 * group.tie_rate / (1 - group.tie_rate)).mean(axis=2)
    fitted = minimize(
        lambda x: x[:-1].sum() ** 2 - (expected * np.log(chances(x[first] - x[second], np.exp(x[-1])))).sum(),
        np.zeros(len(items) + 1),
    )
    return pd.Series(fitted.x[:-1], items.index)


def run(cases: dict[str, Case], seeds: range, jobs: int = -1) -> dict[str, list[dict[str, Any]]]:
    work = (delayed(observe)(name, case, seed) for name, case in cases.items() for seed in seeds)
    records = Parallel(jobs, verbose=1)(work)
    return {name: [record for record in records if record["case"] == name] for name in cases}


def false_flags(record: dict[str, Any]) -> list[str]:
    present = [*CLEAN[record["case"]].present, *record["real_leans"]]
    return [audit for audit, verdict in record["verdicts"].items() if verdict == "flag" and audit not in present]


def covered(records: list[dict[str, Any]], metric: str, truth: float | None) -> list[bool]:
    intervals = np.array([record["intervals"][metric] for record in records if metric in record["intervals"]]).reshape(
        -1, 3
    )
    if truth is None and len(intervals):
        truth = intervals[:, 0].mean()
    return [low <= truth <= high for _, low, high in intervals]


def percent(values: list[Any]) -> str:
    return f"{np.mean(values):.1%}" if len(values) else "n/a"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows]) + "\n"


def clean_tables(results: dict[str, list[dict[str, Any]]]) -> list[str]:
    by_case = [
        [
            name,
            percent([bool(false_flags(record)) for record in records]),
            percent([bool(record["real_leans"]) for record in records]),
            percent([record["scores"] for record in records if "scores" in record]),
            *(percent(covered(records, metric, 0.5)) for metric in ("position.left_share", "length.padded_share")),
        ]
        for name, records in results.items()
    ]
    by_audit = []
    for audit in AUDITS:
        flags = [
            audit in false_flags(r)
            for name, records in results.items()
            if audit not in CLEAN[name].present
            for r in records
        ]
        metric = next((metric for metric in (*NULLS, *AVERAGED) if metric.startswith(f"{audit}.")), "")
        cases = [records for name, records in results.items() if metric in NULLS or name.startswith("RLHF")]
        hits = [hit for records in cases for hit in covered(records, metric, NULLS.get(metric))]
        by_audit.append(
            [
                f"`{audit}`",
                f"{sum(flags)} of {len(flags):,}",
                f"`{metric.partition('.')[2]}`" if metric else "",
                percent(hits),
            ]
        )
    return [
        table(
            [
                "Clean case",
                "Any false flag",
                "One voter's real lean flagged",
                "Scores covered",
                "`left_share` covered",
                "`padded_share` covered",
            ],
            by_case,
        ),
        table(["Audit", "False flags", "Interval", "Covered"], by_audit),
    ]


def power_table(results: dict[str, list[dict[str, Any]]]) -> str:
    rows = []
    for name, records in results.items():
        for audit in FAULTY[name].present:
            verdicts = [record["verdicts"][audit] for record in records]
            truths = [
                (metric, truth) for metric, truth in FAULTY[name].truths.items() if metric.startswith(f"{audit}.")
            ]
            recovery = [
                f"{truth:.3g}; mean {np.mean([r['intervals'][metric][0] for r in records]):.3f}; "
                f"covered {percent(covered(records, metric, truth))}"
                for metric, truth in truths
            ]
            rows.append(
                [
                    name,
                    f"`{audit}`",
                    *(percent([v == verdict for v in verdicts]) for verdict in ("flag", "clear")),
                    "".join(recovery),
                ]
            )
    return table(["Fault", "Audit", "Flagged", "Wrongly clear", "Planted value"], rows)


def people_table(results: dict[str, list[dict[str, Any]]]) -> str:
    people = pd.DataFrame(
        [person for records in results.values() for record in records for person in record.get("people", [])]
    )
    rows = [
        [
            kind,
            f"{len(called):,}",
            f"{(called != 'not accused').mean():.2%}",
            "" if "honest" in kind else percent(list(called == kind)),
        ]
        for kind, called in people.groupby(0)[1]
    ]
    return table(["Simulated annotator", "Number", "Accused", "Named correctly"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100, help="simulated logs for each case")
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.logs)
    clean, faulty = run(CLEAN, seeds), run(FAULTY, seeds)
    print("\n".join([*clean_tables(clean), power_table(faulty), people_table(clean | faulty)]))


if __name__ == "__main__":
    main()
