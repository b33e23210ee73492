"""The list of audits, and running them on one log."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from prefaudit.audits import calibration, length, position, surface
from prefaudit.audits.context import Context, Standard
from prefaudit.audits.finding import Finding
from prefaudit.errors import InputError, require_choice

FALSE_ALARM_RATE = 0.05
"""For a whole report. Each audit has an equal part, whichever are run, so `only` changes no verdict."""


@dataclass(frozen=True)
class Audit:
    title: str
    run: Callable[[Context, Standard], Finding]
    threshold: float
    """The default for "large enough to matter"."""


AUDITS = {
    "position": Audit("Position bias", position.audit, 0.03),
    "length": Audit("Length bias", length.audit, 0.05),
    "surface": Audit("Surface shortcuts", surface.audit, 0.05),
    "calibration": Audit("Calibration", calibration.audit, 0.03),
}


def choose_thresholds(only: Collection[str] | None, given: Mapping[str, float | str]) -> dict[str, float]:
    """The audits to run, each with its threshold."""
    for name in [*(only or ()), *given]:
        require_choice("audit", name, AUDITS)
    thresholds = {name: audit.threshold for name, audit in AUDITS.items()}
    for name, value in given.items():
        try:
            thresholds[name] = float(value)
        except (TypeError, ValueError):
            thresholds[name] = math.nan
        if not 0 < thresholds[name] < 0.5:
            raise InputError(f"The threshold for {name} is a share between 0 and 0.5, such as 0.03, not {value!r}.")
    return {name: threshold for name, threshold in thresholds.items() if not only or name in only}


def run_audits(context: Context, thresholds: Mapping[str, float]) -> dict[str, Finding]:
    findings = {}
    # The matrices are small, and starting threads for them costs more than it saves.
    with threadpool_limits(1):
        for name, threshold in thresholds.items():
            context.progress(f"Auditing {name}")
            findings[name] = AUDITS[name].run(context, Standard(threshold, FALSE_ALARM_RATE / len(AUDITS)))
    return findings
