"""The changes that concern the `controls` audit."""

from dataclasses import replace

from prefaudit.audits.annotators.changes.search import CARELESS_FALLS, Change, Changes
from prefaudit.stats.gold import gold_results
from prefaudit.stats.records import LEAST_VOTES


def falls_on_gold(changes: Changes, standard: float, alpha: float) -> list[Change]:
    """Those in which gold accuracy was under the `standard`. A fall need not reach chance to miss it."""
    right, answered = gold_results(changes.days.log)
    found = []
    for change in changes.decide(alpha, (*CARELESS_FALLS, "partial", "gold")):
        rows = change.stretch.rows
        if not (answered[rows].any() or answered[change.usual].any()):
            continue
        weight = changes.days.weight[rows] * answered[rows]
        if weight @ right[rows] < standard * weight.sum():
            is_too_few = change.status == "changed" and weight.sum() < LEAST_VOTES
            found.append(replace(change, status="in doubt") if is_too_few else change)
        elif change.status == "changed" and change.stretch.fall in CARELESS_FALLS:
            # Someone who is guessing has met no standard, even if they were lucky or got no gold.
            found.append(replace(change, status="in doubt"))
    return found
