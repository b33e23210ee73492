"""A log's detection limits: a power analysis by simulation, for the smallest size of each fault that it would reveal.

Power is taken to rise with size, so the sizes are searched by bisection.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.finding import Finding
from prefaudit.audits.core.runner import run_audits
from prefaudit.errors import InputError
from prefaudit.simulator.scenario_file import validate
from prefaudit.simulator.schema import Scenario
from prefaudit.stats.metric import Metric
from prefaudit.studies.blind_spots.faults import FAULTS, Fault
from prefaudit.studies.blind_spots.stand_in import StandIn
from prefaudit.studies.fit.fitting import fit_votes_and_times
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.studies.intervals import share_of_runs
from prefaudit.studies.log_measures import LOG_MEASURES
from prefaudit.studies.replicates import Run
from prefaudit.studies.workers import Workers
from prefaudit.text import listed
from prefaudit.votes.log import VoteLog

CLEAN_LOGS, PLANTED_LOGS = 60, 20
POWER = 0.8
_BISECTIONS = 3
"""Each fault has seven sizes. Trying the middle one leaves three, then one, so three rounds settle the limit."""


@dataclass
class DetectionLimit:
    """The search for the smallest size at which one fault is flagged with a power of `POWER`."""

    fault: Fault
    undetectable_because: str = ""
    flagged: dict[float, int] = field(default_factory=dict)
    """For each size tried, in how many logs."""
    shares: dict[float, float] = field(default_factory=dict)
    """For each size tried, the mean of the measure that the fault shows in."""

    def _in_words(self, size: float) -> str:
        words = self.fault.shown.format(size)
        if np.isfinite(self.shares.get(size, np.nan)):
            words += f" ({LOG_MEASURES[self.fault.shows_in][0].label.lower()} {self.shares[size]:.0%})"
        return words

    @property
    def smallest(self) -> float | None:
        return min((size for size, flags in self.flagged.items() if flags >= POWER * PLANTED_LOGS), default=None)

    @property
    def next_size(self) -> float:
        missed = max((size for size, flags in self.flagged.items() if flags < POWER * PLANTED_LOGS), default=0)
        open_sizes = [size for size in self.fault.sizes if missed < size < (self.smallest or np.inf)]
        return open_sizes[len(open_sizes) // 2]

    @property
    def finding(self) -> str:
        if self.undetectable_because:
            return f"No size. {self.undetectable_because}"
        if self.smallest is None:
            return f"Not even {self._in_words(self.fault.sizes[-1])}."
        least = ", the least tried" if self.smallest == self.fault.sizes[0] else ""
        words = self._in_words(self.smallest)
        return f"{words[0].upper()}{words[1:]}{least}."

    @property
    def evidence(self) -> str:
        size = "{:.0%}" if "%" in self.fault.shown else "{:g}"
        counts = [f"{self.flagged[each]} at {size.format(each)}" for each in sorted(self.flagged)]
        return f"Logs flagged, of {PLANTED_LOGS}: {listed(counts)}." if counts else ""

    def to_dict(self) -> dict[str, Any]:
        tried = [{"size": size, "flagged": self.flagged[size], "logs": PLANTED_LOGS} for size in sorted(self.flagged)]
        return {"audit": self.fault.audit, "smallest": self.smallest, "finding": self.finding, "tried": tried}


@dataclass(frozen=True)
class BlindSpots:
    limits: dict[str, DetectionLimit]
    accused: Metric | None
    """Clean logs with any flag from these faults' audits; None if none of them can run."""
    false_flags: dict[str, int]
    method: str

    @property
    def accusations(self) -> str:
        if not self.accused:
            return ""
        by = listed([f"{audit} ({flags})" for audit, flags in self.false_flags.items() if flags])
        return f"Of {CLEAN_LOGS} simulated logs with no fault, {self.accused} were accused{f', by {by}' if by else ''}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "simulated": True,
            "faults": {name: limit.to_dict() for name, limit in self.limits.items()},
            "clean_logs": CLEAN_LOGS,
            "accused": self.accused and self.accused.to_dict(),
            "false_flags": self.false_flags,
            "method": self.method,
        }


def find_blind_spots(
    log: VoteLog, findings: Mapping[str, Finding], thresholds: Mapping[str, float], workers: Workers
) -> BlindSpots:
    pilot = PilotLog.of(log)
    stand_in, noise = _stand_in(pilot, workers)
    limits = {name: DetectionLimit(fault) for name, fault in FAULTS.items() if fault.audit in thresholds}
    if not limits:
        raise InputError("--blind-spots plants no fault for the audits in --only. Leave --only out, or add position.")
    for limit in limits.values():
        fault = limit.fault
        if fault.needs and not any(map(log.has, fault.needs)):
            limit.undetectable_because = f"The log has no {listed(fault.needs, joiner='or')} column."
        elif findings[fault.audit].verdict == "not_measurable":
            limit.undetectable_because = findings[fault.audit].summary
        elif _planted(stand_in.clean, fault, fault.sizes[0]) is None:
            limit.undetectable_because = "The same items do not recur across prompts."
    testable = [limit for limit in limits.values() if not limit.undetectable_because]
    audits = {limit.fault.audit: thresholds[limit.fault.audit] for limit in testable}
    clean_jobs = [(stand_in, Run(stand_in.clean, number).seeded, audits, "") for number in range(CLEAN_LOGS)]
    clean = [flags for flags, _ in workers.map(_audited, clean_jobs if audits else [], "Auditing clean votes", "log")]
    for step in range(1, _BISECTIONS + 1):
        _try_next_sizes(testable, stand_in, audits, workers, f"Planting faults, round {step} of {_BISECTIONS}")
    sample = f" A sample of {len(pilot.log):,} votes stood in, so the whole log reveals more."
    return BlindSpots(
        limits,
        Metric("Clean logs accused", "share", *share_of_runs(sum(map(bool, clean)), CLEAN_LOGS)) if audits else None,
        {audit: sum(audit in flags for flags in clean) for audit in audits},
        f"Simulated annotators voted on this log's design: who saw which pair, which way round and when. {noise} "
        f"A size counts as revealed if {POWER:.0%} of {PLANTED_LOGS} such logs are flagged. Qualities were drawn "
        "afresh and texts left out, so audits that learn from the words may see more on real votes."
        + (sample if len(pilot.log) < log.votes else ""),
    )


def _stand_in(pilot: PilotLog, workers: Workers) -> tuple[StandIn, str]:
    try:
        pilot.require_enough()
    except InputError:
        return StandIn.of(pilot, {}), "The log is too small to fit, so their noise is assumed."
    # The real votes stay on this machine.
    draws, _ = fit_votes_and_times(pilot, 0, replace(workers, cluster=None))
    return StandIn.of(pilot, draws), "Their noise, ties and individual habits were fitted to its votes."


def _planted(clean: Scenario, fault: Fault, size: float) -> Scenario | None:
    try:
        return validate(clean.model_dump(), fault.keys(size))
    except InputError:  # such as a cycle outside an arena
        return None


def _try_next_sizes(
    limits: list[DetectionLimit], stand_in: StandIn, audits: dict[str, float], workers: Workers, doing: str
) -> None:
    sizes = [limit.next_size for limit in limits]
    jobs = [
        (stand_in, Run(scenario, CLEAN_LOGS + number).seeded, {fault.audit: audits[fault.audit]}, fault.shows_in)
        for fault, size in zip((limit.fault for limit in limits), sizes, strict=True)
        if (scenario := _planted(stand_in.clean, fault, size))
        for number in range(PLANTED_LOGS)
    ]
    results = [(bool(flags), share) for flags, share in workers.map(_audited, jobs, doing, "log")]
    totals = np.reshape(results, (-1, PLANTED_LOGS, 2)).sum(axis=1).tolist()
    for limit, size, (flags, shares) in zip(limits, sizes, totals, strict=True):
        limit.flagged[size], limit.shares[size] = round(flags), shares / PLANTED_LOGS


def _audited(job: tuple[StandIn, Scenario, dict[str, float], str]) -> tuple[list[str], float]:
    """The audits that flag, and the named measure."""
    stand_in, scenario, thresholds, measure = job
    log = stand_in.voted(scenario)
    findings, tally = (
        run_audits(Context(log, may_have_copies=False), thresholds),
        LOG_MEASURES[measure][1](log) if measure else None,
    )
    flags = [name for name, finding in findings.items() if finding.verdict == "flag"]
    return flags, tally.mean if tally and len(tally.rows) else np.nan
