"""Findings split by `subset`. A fault in one subset is flagged even where the average hides it."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from prefaudit.audits.context import Context
from prefaudit.audits.finding import Finding, IntervalChart, Metric, Row
from prefaudit.models.estimate import Z_95
from prefaudit.text import short_name
from prefaudit.votes.arrays import first_rows

MOST_SUBSETS = 30


def subset_contexts(context: Context) -> dict[str, Context]:
    """The largest subsets, if there are at least two."""
    log = context.log
    codes = log.codes("subset")
    if not codes.any():
        return {}
    names = log.column("subset").iloc[first_rows(codes)].fillna("(none)").tolist()
    largest = np.sort(np.argsort(-np.bincount(codes, log.weight), kind="stable")[:MOST_SUBSETS])
    return {names[code]: context.within(log.select(codes == code)) for code in largest}


def with_subsets(whole: Finding, parts: dict[str, Finding], headline: tuple[str, ...], alpha: float) -> Finding:
    """`headline` names the metrics to show for each subset. `alpha` is the chance of quoting a gap that is noise."""
    rows = [
        Row(name, {key: part.metrics[key] for key in headline if key in part.metrics}, part.verdict)
        for name, part in parts.items()
    ]
    key = next((key for key in headline if any(key in row.metrics for row in rows)), None)
    if key is None:
        return whole
    measured = sorted(
        ((row.name, row.metrics[key]) for row in rows if key in row.metrics), key=lambda entry: entry[1].value
    )
    finding = replace(
        whole,
        method=(whole.method or max(part.method for part in parts.values()))
        + f" Each subset, up to the {MOST_SUBSETS} largest, is also tested by itself.",
        tables=whole.tables | {"subsets": rows},
        charts=[*whole.charts, IntervalChart("By subset", measured[0][1].label, measured)],
    )
    flagged = {name: part for name, part in parts.items() if part.verdict == "flag"}
    if flagged and whole.verdict != "flag":
        summary = " ".join(f"Subset {short_name(name)}: {part.summary}" for name, part in list(flagged.items())[:3])
        return replace(finding, verdict="flag", summary=summary, advice=next(iter(flagged.values())).advice)
    pairs = [(low, high) for low, high in combinations(measured, 2) if _separation(low[1], high[1])]
    if not pairs:
        return finding
    (lowest, low), (highest, high) = max(pairs, key=lambda pair: _separation(pair[0][1], pair[1][1]))
    # The clearest gap was picked among all pairs of subsets.
    if _separation(low, high) > -ndtri(alpha / 2 / math.comb(len(measured), 2)):
        spread = f"{high.shown} for subset {short_name(highest)} and {low.shown} for subset {short_name(lowest)}"
        return replace(finding, summary=f"{whole.summary} {low.label}: {spread}.")
    return finding


def _separation(low: Metric, high: Metric) -> float:
    """The gap in standard errors, as the intervals imply them; 0 without intervals. A share's may be cut at one end."""
    margins = []
    for metric in (low, high):
        if metric.low is None or metric.high is None or not math.isfinite(metric.value + metric.margin):
            return 0.0
        margins.append(max(metric.high - metric.value, metric.value - metric.low))
    return Z_95 * (high.value - low.value) / max(math.hypot(*margins), 1e-12)
