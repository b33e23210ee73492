"""For a simulated run: what the scenario planted, beside what the audits found without seeing it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.audits.core.finding import Finding
from prefaudit.numerals import SECONDS_IN, decimal, duration, part_of_budget
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.simulator.simulation import Simulation
from prefaudit.stats.metric import Metric
from prefaudit.text import counted, listed
from prefaudit.votes.log import VoteLog
from prefaudit.votes.overview import Overview


@dataclass(frozen=True)
class Planted:
    planted: Metric
    found: Metric | None
    note: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {"planted": self.planted.to_dict(), "found": self.found and self.found.to_dict(), "note": self.note}


def planted_and_found(
    simulation: Simulation, findings: dict[str, Finding], overview: Overview, leaderboard: Leaderboard | None
) -> dict[str, Planted]:
    # Where people and judges both voted, the audits' headlines are the people's.
    voters = simulation.truth.annotators.loc[VoteLog(simulation.votes).people.column("annotator")]
    kinds = simulation.truth.votes["kind"].value_counts()
    tastes = {group.name: group.taste for group in simulation.scenario.annotators}

    def effect(audit: str, label: str, trait: str, if_missing: str) -> Planted:
        planted = Metric(label, "log_odds", voters[trait].mean())
        if audit not in findings:
            return Planted(planted, None, "The audit was not run.")
        found = findings[audit].metrics.get("effect")
        return Planted(planted, found, _agreement(planted.value, found) if found else if_missing)

    def tally(label: str, planted: int, found: int) -> Planted:
        return Planted(Metric(label, "count", planted), Metric(label, "count", found))

    rows = {
        "position": effect("position", "Position bias, log-odds", "position_bias", "No pair was seen in both orders."),
        "length": effect("length", "Length cue, log-odds per SD", "length_cue", "Only padded twins measure it."),
        "repeats": tally("Repeated votes", kinds.get("repeat", 0), overview.repeats),
        "controls": tally(
            "Hidden controls", kinds.get("gold", 0) + kinds.get("twin", 0), overview.gold + overview.twins
        ),
        "groups": Planted(
            Metric("Gap between group tastes, log-odds per SD of style", "log_odds", float(np.ptp([*tastes.values()]))),
            findings["groups"].metrics.get("distance") if "groups" in findings else None,
            f"Tastes: {listed([f'{name} {decimal(taste)}' for name, taste in tastes.items()])}. "
            "Found is the difference they make to a pair's win probability.",
        ),
    }
    if (phrase := simulation.scenario.world.phrase).share:
        rows["phrases"] = Planted(
            Metric("Stock phrase, log-odds", "log_odds", voters["phrase_cue"].mean()),
            findings["phrases"].metrics.get("gain") if "phrases" in findings else None,
            f'The phrase is "{phrase.text}". Found is the share of wins that the leading stock phrase gains.',
        )
    if "annotators" in findings:
        rows |= _careless(voters, findings["annotators"])
    return rows | (_scores(simulation.truth.items["quality"], leaderboard) if leaderboard else {})


def _agreement(planted: float, found: Metric) -> str:
    if not found.excludes(planted):
        return "The interval holds the planted value."
    return (
        "The interval misses the planted value, as 1 in 20 do; differences between annotators also shrink the estimate."
    )


def _careless(annotators: pd.DataFrame, finding: Finding) -> dict[str, Planted]:
    planted = set(annotators.index[annotators["conduct"] != "honest"])
    accused = {row.name for table in ("careless", "uninformative", "changed") for row in finding.tables.get(table, [])}
    label, note = "Careless annotators", f"Wrongly accused: {len(accused - planted)}."
    return {
        "annotators": Planted(
            Metric(label, "count", len(planted)), Metric(label, "count", len(accused & planted)), note
        )
    }


def _scores(quality: pd.Series, leaderboard: Leaderboard) -> dict[str, Planted]:
    scores = leaderboard.table["score"].dropna()
    if scores.nunique() < 3 or quality.nunique() < 3:
        return {}
    label = "Correlation of scores with true quality"
    return {"scores": Planted(Metric(label, "number", 1.0), Metric(label, "number", scores.corr(quality)))}


def campaign_outcomes(simulation: Simulation) -> dict[str, Metric]:
    from prefaudit.studies.outcomes import OUTCOMES, measure  # slow to import, and a real log has no use for it

    measured = measure(simulation.record)
    metrics = {name: OUTCOMES[name].metric(value) for name, value in measured.items() if np.isfinite(value)}
    # These have decimals only as means over replicates.
    return metrics | {name: replace(metrics[name], unit="count") for name in ("honest_removed", "careless_removed")}


def campaign_ending(simulation: Simulation) -> str:
    record = simulation.record
    stopped = "was stopped by its deadline after" if record.ended_by == "deadline" else "took"
    left_out = record.paid_votes - len(record.votes)
    tests = (
        f" {counted(left_out, 'paid vote')}, on tests or by removed annotators, did not reach the log."
        if left_out
        else ""
    )
    if skips := sum(annotator.skips for annotator in record.annotators):
        tests = f" Annotators skipped {counted(skips, 'task')}.{tests}"
    if removed := sum(annotator.was_dismissed for annotator in record.annotators):
        tests = f" {counted(removed, 'annotator')} failed the test or a firing rule.{tests}"
    spent = part_of_budget(record.spent, simulation.scenario.protocol.budget)
    return f"The campaign {stopped} {duration(record.days * SECONDS_IN['day'])} and spent {spent}.{tests}"
