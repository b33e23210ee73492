"""Pairs that can teach a reward model nothing, or teach it the same thing twice."""

import numpy as np

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.finding import Finding, IntervalChart, Metric, Verdict
from prefaudit.models.jackknife import clustered_rate
from prefaudit.text import listed
from prefaudit.votes.arrays import Mask
from prefaudit.votes.clusters import by_content
from prefaudit.votes.log import VoteLog

_KINDS = {
    "identical": "the same response on both sides",
    "empty": "an empty response",
    "duplicated": "a copy of an earlier row",
    "contradictory": "a pair that is also labelled the other way",
}
_METHOD = (
    "These are counts, not tests. A row is a copy if annotator, pair, order and winner match an earlier one and so do "
    "its times; without times, only if such repeats almost never disagree. So is a person's click on the same answer "
    "within five seconds, and every row of a file that was given twice. Opposite labels count as contradictory "
    "when annotator, order and time all match, or in a chosen/rejected file; otherwise they are disagreement."
)


def audit(context: Context, standard: Standard) -> Finding:
    log = context.recorded
    faults = {"identical": log.identical & ~log.twin & ~log.gold}
    if log.has("left_length"):
        faults["empty"] = has_an_empty_side(log)
    faults |= context.repeated_rows
    broken = np.logical_or.reduce(list(faults.values()))

    def share(label: str, rows: Mask) -> Metric:
        return Metric.of(label, "share", clustered_rate(rows.astype(float), log.weight, by_content(log)))

    shares = {kind: share(kind, rows) for kind, rows in faults.items()}
    counts = {
        kind: Metric(f"Votes with {_KINDS[kind]}", "count", log.weight[rows].sum()) for kind, rows in faults.items()
    }
    total = share("Votes on broken pairs", broken)
    found = listed([f"{count.shown} with {_KINDS[kind]}" for kind, count in counts.items() if count.value])
    summary = (
        f"Broken pairs make up {total.shown} of votes: {found}."
        if found
        else f"No pair is {listed(list(faults), joiner='or')}."
    )
    unchecked = [kind for kind in _KINDS if kind not in faults]
    verdict: Verdict = (
        "flag"
        if total.value >= standard.threshold
        else "inconclusive"
        if "empty" in unchecked or "duplicated" in unchecked
        else "clear"
    )
    advice = (
        "Leave these votes out of training, and look for their cause in the pipeline; report.json lists them."
        if found
        else "Nothing to change."
    )
    if verdict == "inconclusive":
        summary += f" The log cannot show {listed(unchecked, joiner='or')} pairs."
        advice = "Add the texts, prompt, annotator and time of each vote." + (f" {advice}" if found else "")
    return Finding(
        verdict,
        summary,
        advice,
        _METHOD,
        {"broken_share": total, "broken_votes": Metric("Their number", "count", log.weight[broken].sum())} | counts,
        charts=[IntervalChart("Broken pairs", "Share of votes", list(shares.items()), standard.threshold)],
        votes={kind: log.numbering[rows] for kind, rows in faults.items()},
    )


def has_an_empty_side(log: VoteLog) -> Mask:
    if not log.has("left_text"):
        return (log.numbers("length") == 0).sum(axis=0) > 0
    codes, texts = log.shared_texts
    blank = (texts.lengths == 0) | np.asarray(texts.values.str.isspace())
    return blank[codes[0]] | blank[codes[1]]
