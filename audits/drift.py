"""Do the same annotators vote differently in the second half of the campaign?"""

import numpy as np

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.effort import Check, difference, in_points
from prefaudit.audits.finding import Metric
from prefaudit.audits.verdicts import two_sided
from prefaudit.text import listed
from prefaudit.votes.arrays import joint_codes


def check(context: Context, standard: Standard) -> Check | None:
    log, time = context.log, context.log.column("time")
    late, stratum = (time > time.median()).to_numpy(), joint_codes(log.annotator, log.gold)
    left, right = log.numbers("length")
    longer = np.where(log.decisive & (left != right), 0.5 + np.sign(left - right) * (log.left_credit - 0.5), np.nan)
    shown = log.decisive & ~log.equals("display_order", "unknown")
    outcomes = {
        "agreement": context.goes_along,
        "ties": 1.0 - log.decisive,
        "left wins": np.where(shown, log.left_credit, np.nan),
        "longer wins": longer,
    }
    rows = time.notna().to_numpy() & ~log.twin
    changes = {
        name: change for name, outcome in outcomes.items() if (change := difference(log, stratum, late, outcome, rows))
    }
    if not changes:
        return None
    verdicts = {name: two_sided(change, 0, standard, log) for name, change in changes.items()}
    moved = [
        f"{name} {'rose' if changes[name].value > 0 else 'fell'} by {in_points(changes[name])}"
        for name in changes
        if verdicts[name] == "flag"
    ]
    return Check(
        "flag" if moved else "clear" if set(verdicts.values()) == {"clear"} else "inconclusive",
        {
            f"drift_{name.replace(' ', '_')}": Metric.of(f"Drift in {name}", "points", change)
            for name, change in changes.items()
        },
        f"From the first half of the campaign to the second, among the same annotators, {listed(moved)}.",
        "Find out whether the pairs, the guideline or the annotators' habits changed before you pool the two halves.",
    )
