"""Findings split by `subset`. A fault in one subset is flagged even where the average hides it."""

from dataclasses import replace

import numpy as np

from prefaudit.audits.context import Context
from prefaudit.audits.finding import Finding, IntervalChart, Row
from prefaudit.text import excerpt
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


def with_subsets(whole: Finding, parts: dict[str, Finding], headline: tuple[str, ...]) -> Finding:
    """`headline` names the metrics to show for each subset."""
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
    (lowest, low), (highest, high) = measured[0], measured[-1]
    finding = replace(
        whole,
        method=(whole.method or max(part.method for part in parts.values()))
        + f" Each subset, up to the {MOST_SUBSETS} largest, is also tested by itself.",
        tables=whole.tables | {"subsets": rows},
        charts=[*whole.charts, IntervalChart("By subset", low.label, measured)],
    )
    flagged = {name: part for name, part in parts.items() if part.verdict == "flag"}
    if flagged and whole.verdict != "flag":
        summary = " ".join(f"Subset {excerpt(name)}: {part.summary}" for name, part in list(flagged.items())[:3])
        return replace(finding, verdict="flag", summary=summary, advice=next(iter(flagged.values())).advice)
    if low.excludes(high.value) and high.excludes(low.value):
        spread = f"{high.shown} for subset {excerpt(highest)} and {low.shown} for subset {excerpt(lowest)}"
        return replace(finding, summary=f"{whole.summary} {low.label}: {spread}.")
    return finding
