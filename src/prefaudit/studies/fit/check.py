"""A predictive check: a real log's statistics beside those of campaigns simulated from its fitted scenario.

The approach is that of Gelman, Meng and Stern (1996), "Posterior predictive assessment of model fitness via realized
discrepancies". Each statistic is set against Student's prediction interval from the campaigns, and counts as missed
only after Bonferroni's correction for the number of statistics.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.simulation import vote_log
from prefaudit.simulator.variation import varied
from prefaudit.stats.metric import Metric
from prefaudit.studies.fit.arms import voters
from prefaudit.studies.fit.fitting import Fitted
from prefaudit.studies.fit.statistics import STATISTICS, Statistic, statistics
from prefaudit.studies.intervals import interval, student
from prefaudit.studies.replicates import Run
from prefaudit.studies.workers import Workers
from prefaudit.text import short_name
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

CAMPAIGNS = 30
_FALSE_MISS_RATE = 0.05
_LEAST_CAMPAIGNS = 5
_LEAST_SPREAD = {False: 0.002, True: 0.02}
"""The least standard error, keyed by whether the statistic is compared in logs. Without it, a trifle would count as a
miss where campaigns hardly vary."""

Standing = Literal["within range", "doubtful", "missed", "not simulated"]


@dataclass(frozen=True)
class PredictiveCheck:
    statistic: Statistic
    real: Metric
    simulated: Metric | None
    """The mean, and the range of 95% of campaigns."""
    standing: Standing


def check(
    log: VoteLog, scenario: Scenario, workers: Workers, whole: dict[str, float] | None = None
) -> dict[str, PredictiveCheck]:
    """`whole` has statistics that were counted before the log was sampled."""
    tests = _tests(log, scenario, workers, whole or {})
    return {name: _compared(STATISTICS[name], *test, len(tests)) for name, test in tests.items()}


def check_fit(fitted: Fitted, workers: Workers) -> dict[str, PredictiveCheck]:
    """Each arm is set beside campaigns under its own guideline. The first arm's checks have the plain names."""
    pilot, whole = fitted.pilot, {"skip_share": fitted.skips / (fitted.skips + fitted.votes)}
    if not pilot.arms:
        return check(pilot.log, fitted.scenario, workers, whole)
    tests = {}
    for place, arm in enumerate(pilot.arms):
        log = VoteLog(pilot.log.table[pilot.arm == place].reset_index(drop=True))
        for name, test in _tests(
            log, _one_arm(fitted, place), workers, {"skip_share": math.nan} if place else whole
        ).items():
            if name == "skip_share":  # the log does not say under which guideline a pair was skipped
                tests[name] = STATISTICS[name], *test
            # Arms may run together or in turn, so an arm's own span says nothing of the panel's pace.
            elif name != "days":
                statistic = replace(STATISTICS[name], label=f"{STATISTICS[name].label}, under {short_name(arm)}")
                tests[f"{name} under {arm}" if place else name] = statistic, *test
    return {name: _compared(*test, len(tests)) for name, test in tests.items()}


def _one_arm(fitted: Fitted, arm: int) -> Scenario:
    """With that arm's guideline, and its share of the money and the people."""
    pilot, scenario = fitted.pilot, fitted.scenario
    shares, protocol = voters(pilot)[arm].groupby(pilot.groups[1]).mean(), scenario.protocol
    groups = [
        group.model_copy(update={"size": max(round(share * group.size), min(group.size, protocol.votes_per_pair))})
        for group, share in zip(scenario.annotators, shares, strict=True)
    ]
    protocol = protocol.model_copy(update={"budget": protocol.budget * float(np.mean(pilot.arm == arm))})
    guideline = fitted.guidelines[arm].guideline
    return scenario.model_copy(update={"annotators": groups, "protocol": protocol, "guideline": guideline})


def _tests(
    log: VoteLog, scenario: Scenario, workers: Workers, whole: dict[str, float]
) -> dict[str, tuple[float, Floats]]:
    """Each statistic's real value, and its simulated ones."""
    real = {name: value for name, value in (statistics(log) | whole).items() if math.isfinite(value)}
    lacks = [column for column in ("annotator", "prompt") if not log.has(column)]
    lacks = [column for column in lacks if column != "prompt" or scenario.world.kind == "arena"]
    jobs = [(Run(scenario, replicate).seeded, lacks) for replicate in range(CAMPAIGNS)]
    simulated = pd.DataFrame(workers.map(_simulated, jobs, "Checking the fit"), columns=list(real), dtype=float)
    # What could not have come out otherwise, such as no ties where none are allowed, is no test.
    return {name: (real[name], simulated[name].to_numpy()) for name in real if (simulated[name] != real[name]).any()}


def _simulated(job: tuple[Scenario, list[str]]) -> dict[str, float]:
    scenario, lacks = job
    try:
        return statistics(
            VoteLog(vote_log(Campaign(_one_question(varied(scenario))).run(), with_texts=False).drop(columns=lacks))
        )
    except InputError:  # a draw from the far end of the intervals could not be completed
        return {}


def _one_question(scenario: Scenario) -> Scenario:
    """The check is of the overall question, so the others are not answered. They still take their time."""
    form = scenario.form.model_copy(update={"criteria": []})
    slowing = scenario.form.time_factor / form.time_factor
    groups = [group.model_copy(update={"seconds": slowing * group.seconds}) for group in scenario.annotators]
    return scenario.model_copy(update={"form": form, "annotators": groups})


def _compared(statistic: Statistic, real: float, values: Floats, tests: int) -> PredictiveCheck:
    shown, values = statistic.metric(real), values[np.isfinite(values)]
    if len(values) < _LEAST_CAMPAIGNS:
        return PredictiveCheck(statistic, shown, None, "not simulated")
    # Amounts are skewed, and never negative.
    in_logs = statistic.unit in ("amount", "count") and values.min() > 0 and real > 0
    values, real = (np.log(values), math.log(real)) if in_logs else (values, real)
    predicted = student(values, prediction=True, min_se=_LEAST_SPREAD[in_logs])
    p_value, ends = predicted.p_value(real), np.array(interval(predicted))
    ends = np.exp(ends) if in_logs else np.clip(ends, 0, 1) if statistic.unit == "share" else ends
    standing: Standing = (
        "missed" if p_value < _FALSE_MISS_RATE / tests else "doubtful" if p_value < 0.05 else "within range"
    )
    return PredictiveCheck(statistic, shown, statistic.metric(*ends.tolist()), standing)
