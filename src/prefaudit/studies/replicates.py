"""One replicate of a scenario, and the mean of many."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.runner import run_audits
from prefaudit.audits.core.thresholds import choose_thresholds
from prefaudit.errors import InputError
from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.simulation import vote_log
from prefaudit.stats.metric import Metric
from prefaudit.studies.intervals import interval, student
from prefaudit.studies.outcomes import Outcome, measure
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

MOST_RUNS = 200_000


@dataclass(frozen=True)
class Run:
    scenario: Scenario
    replicate: int
    audits: tuple[str, ...] = ()

    @property
    def seed(self) -> int:
        """The same for this replicate of every scenario with the same seed, which is what pairs them."""
        return int(np.random.SeedSequence([self.scenario.seed, self.replicate]).generate_state(1)[0])

    @property
    def seeded(self) -> Scenario:
        return self.scenario.model_copy(update={"seed": self.seed})


@dataclass(frozen=True)
class Result:
    outcomes: dict[str, float] = field(default_factory=dict)
    verdicts: dict[str, str] = field(default_factory=dict)
    error: str = ""
    """Why the campaign could not be completed."""


def require_size(cells: int, replicates: int, least_replicates: int) -> None:
    if replicates < least_replicates:
        raise InputError(f"At least {least_replicates} replicates are needed.")
    if cells * replicates > MOST_RUNS:
        raise InputError(f"{cells:,} settings times {replicates:,} replicates is past the limit of {MOST_RUNS:,} runs.")


def summarise(outcome: Outcome, values: Floats) -> Metric | None:
    """With a 95% interval, cut off where the outcome cannot go."""
    metric = mean_of(outcome, values, 0.95)
    if metric is None or metric.low is None or metric.high is None or outcome.unit in ("number", "log_odds"):
        return metric
    return replace(
        metric, low=max(0.0, metric.low), high=min(1.0 if outcome.unit == "share" else math.inf, metric.high)
    )


def mean_of(outcome: Outcome, values: Floats, level: float) -> Metric | None:
    """Over the replicates that have a value, with Student's interval."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return outcome.metric(values[0]) if len(values) else None
    mean = student(values)
    return outcome.metric(*interval(mean, level), mean.se)


def gain_of(label: str, differences: Floats) -> Metric | None:
    """The mean of paired differences in a share, with a 95% interval."""
    return mean_of(Outcome(label, "points", ""), differences, 0.95)


def simulate_run(run: Run) -> Result:
    try:
        record = Campaign(run.seeded).run()
        thresholds = choose_thresholds(run.audits, {})
        findings = run_audits(Context(VoteLog(vote_log(record))), thresholds) if run.audits else {}
        return Result(measure(record), {name: finding.verdict for name, finding in findings.items()})
    except InputError as error:
        return Result(error=str(error))
