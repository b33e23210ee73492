"""Are very quick votes worse than the rest?"""

import numpy as np

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.effort import Check, decline, difference, in_points
from prefaudit.audits.finding import Metric
from prefaudit.models.jackknife import clustered_rate
from prefaudit.votes.clusters import by_annotator

_RUSHED = 1 / 3
"""Of the median time."""
_FEW_RUSHED = 0.02


def check(context: Context, standard: Standard) -> Check:
    log = context.log
    seconds = log.column("seconds").to_numpy(float)
    timed, median = ~np.isnan(seconds), float(np.nanmedian(seconds))
    # Where most annotators rush, the median is theirs.
    limit = _RUSHED * max(median, float(np.nanquantile(seconds, 0.8)) / 2)
    rushed = seconds < limit
    share = clustered_rate(rushed[timed].astype(float), log.weight[timed], by_annotator(log).take(timed))
    metrics = {
        "median_seconds": Metric("Median seconds a vote", "number", median),
        "rushed_share": Metric.of("Rushed votes", "share", share),
    }
    # Gold is easier than ordinary work, so each is compared with its own kind.
    change = difference(log, log.gold.astype(np.int64), rushed, context.goes_along, timed)
    if change:
        metrics["rushing"] = Metric.of("Agreement when rushed", "points", change)
    rare = share.value < _FEW_RUSHED and median > 0 and share.value + share.margin() < standard.threshold
    verdict = (
        "clear" if rare else decline(change, standard) if change and share.value >= _FEW_RUSHED else "inconclusive"
    )
    fault = (
        f"{share.value:.1%} of votes took under {limit:.3g} seconds, "
        f"and they agree with other evidence {in_points(change)} less often."
    )
    advice = "Check the fastest annotators against gold, and relabel rushed votes."
    return Check(verdict, metrics, fault, advice, {"rushed": log.numbering[rushed]})
