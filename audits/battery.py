"""The list of audits, and running them on one log."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from prefaudit.audits import (
    agreement,
    annotators,
    calibration,
    controls,
    cycles,
    goodhart,
    graph,
    groups,
    integrity,
    length,
    position,
    repeats,
    surface,
    ties,
    timing,
)
from prefaudit.audits.context import Context, Standard
from prefaudit.audits.finding import Finding
from prefaudit.audits.subsets import subset_contexts, with_subsets

FALSE_ALARM_RATE = 0.05
"""For a whole report. Each audit has an equal part, whichever are run, so `only` changes no verdict."""


@dataclass(frozen=True)
class Audit:
    title: str
    run: Callable[[Context, Standard], Finding]
    threshold: float
    """The default for "large enough to matter"."""
    by_subset: tuple[str, ...] = ()
    """The metrics to show for each subset. With none, the audit is about the log as a whole."""


AUDITS = {
    "integrity": Audit("Broken pairs", integrity.audit, 0.01, ("broken_share",)),
    "graph": Audit("Comparison graph", graph.audit, 0.2),
    "position": Audit("Position bias", position.audit, 0.03, ("left_share", "effect")),
    "length": Audit("Length bias", length.audit, 0.05, ("longer_share", "padded_share")),
    "surface": Audit("Surface shortcuts", surface.audit, 0.05, ("surface_accuracy", "full_accuracy")),
    "repeats": Audit("Self-consistency", repeats.audit, 0.53, ("consistency",)),
    "controls": Audit("Gold accuracy", controls.audit, 0.8, ("accuracy",)),
    "annotators": Audit("Careless annotators", annotators.audit, 0.01),
    "agreement": Audit("Agreement", agreement.audit, 0.53, ("agreement", "alpha")),
    "timing": Audit("Effort over time", timing.audit, 0.05, ("median_seconds", "rushed_share")),
    "ties": Audit("Ties", ties.audit, 0.1, ("tie_share", "accuracy_inflation")),
    "groups": Audit("Group tastes", groups.audit, 0.05, ("distance",)),
    "cycles": Audit("Preference cycles", cycles.audit, 0.05, ("misfit", "majority_cycles")),
    "calibration": Audit("Calibration", calibration.audit, 0.03, ("overconfidence", "ece", "accuracy")),
    "goodhart": Audit("Goodhart risk", goodhart.audit, 0.1, ("late_gain",)),
}


def run_audits(context: Context, thresholds: Mapping[str, float]) -> dict[str, Finding]:
    subsets, findings = subset_contexts(context), {}
    # The matrices are small, and starting threads for them costs more than it saves.
    with threadpool_limits(1):
        for name, threshold in thresholds.items():
            context.progress(f"Auditing {name}")
            audit, standard = AUDITS[name], Standard(threshold, FALSE_ALARM_RATE / len(AUDITS))
            if subsets and audit.by_subset:
                parts = {key: audit.run(part, standard.shared_by(2 * len(subsets))) for key, part in subsets.items()}
                whole = audit.run(context, standard.shared_by(2))
                findings[name] = with_subsets(whole, parts, audit.by_subset, standard.alpha)
            else:
                findings[name] = audit.run(context, standard)
    return findings
