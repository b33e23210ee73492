"""Shown a pair again, does an annotator give the same answer?"""

import math
from dataclasses import dataclass, field

import numpy as np

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.finding import Finding, IntervalChart, Metric, Verdict
from prefaudit.audits.judges import by_judge, subject
from prefaudit.audits.verdicts import reliable_enough
from prefaudit.models.jackknife import clustered_rate
from prefaudit.models.peers import repeated_votes
from prefaudit.text import counted
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.copies import repeated_rows
from prefaudit.votes.log import VoteLog

_ADD_REPEATS = "Show about 5% of pairs to the same annotator again, some time later and swapped."
_METHOD = (
    "Each vote is set against the same annotator's previous vote on the same two responses, where both are decisive. "
    "With consistency c, no model can predict such votes better than (1 + sqrt(2c - 1)) / 2. "
    "Annotators who remember an answer look more consistent than they are."
)


@dataclass(frozen=True)
class _Consistency:
    verdict: Verdict
    metrics: dict[str, Metric] = field(default_factory=dict)
    advice: str = _ADD_REPEATS


def audit(context: Context, standard: Standard) -> Finding:
    log = context.log.ordinary
    if not log.has("annotator"):
        return Finding("not_measurable", "The log does not say who voted.", f"Add an annotator column. {_ADD_REPEATS}")
    copies = repeated_rows(log).get("duplicated", np.zeros(len(log), dtype=bool))
    log = log.select(~log.identical & ~copies)
    results = by_judge(log, _measure, standard)
    metrics = results.whole.metrics
    if not metrics:
        lack = "No annotator picked a side on the same pair twice"
        if copies.any():
            lack += f", apart from {counted(copies.sum(), 'exact copy', 'exact copies')} of earlier rows"
        return Finding("not_measurable", f"{lack}.", _ADD_REPEATS)

    speakers = results.flagged or {"": results.whole}
    summary = " ".join(
        f"{subject(judge)} same answer is given on {result.metrics['consistency']} of repeated pairs, "
        "where guessing gives 50%."
        for judge, result in speakers.items()
    )
    if not results.flagged:
        summary += f" No model can be right on more than about {metrics['accuracy_ceiling'].shown} of such votes."
        if results.judges:
            least = min(
                (name for name in results.judges if results.judges[name].metrics),
                key=lambda name: results.judges[name].metrics["consistency"].value,
            )
            summary += f" {subject(least)} figure is {results.judges[least].metrics['consistency']}."
    earlier, later = repeated_votes(log)
    orders = [
        (name, metrics[key])
        for name, key in (("same order", "same_order"), ("swapped", "swapped_order"))
        if key in metrics
    ]
    return Finding(
        results.verdict,
        summary,
        next(
            result.advice
            for result in [*results.tested.values(), _Consistency(results.verdict)]
            if result.verdict == results.verdict
        ),
        f"{_METHOD} {by_annotator_and_content(log).describe()}",
        metrics,
        results.tables(),
        [
            results.share_chart("consistency", "The same answer twice", "Repeats answered alike"),
            IntervalChart("By order", "Repeats answered alike", orders if len(orders) > 1 else [], 0.5),
        ],
        {"reversed": log.numbering[later[np.abs(log.first_credit[earlier] - log.first_credit[later]) == 1]]},
    )


def _measure(log: VoteLog, standard: Standard) -> _Consistency:
    earlier, later = repeated_votes(log)
    same = (log.first_credit[earlier] == log.first_credit[later]).astype(float)
    decisive = log.decisive[earlier] & log.decisive[later]
    if not decisive.any():
        return _Consistency("not_measurable")
    swapped, clusters = log.responses[0][earlier] != log.responses[0][later], by_annotator_and_content(log)
    order_known = ~log.equals("display_order", "unknown")[later]
    kinds = {
        "consistency": ("Same answer, both votes decisive", decisive),
        "same_order": ("In the same order", decisive & order_known & ~swapped),
        "swapped_order": ("In swapped order", decisive & order_known & swapped),
        "with_ties": ("Same answer, ties as a third answer", np.ones(len(later), dtype=bool)),
    }
    rates = {
        key: clustered_rate(same[rows], np.ones(rows.sum()), clusters.take(later[rows]))
        for key, (_, rows) in kinds.items()
        if rows.any()
    }
    metrics = {key: Metric.of(kinds[key][0], "share", rate) for key, rate in rates.items()}
    overall = metrics["consistency"]
    ceiling = [(1 + math.sqrt(max(0.0, 2 * (end or 0) - 1))) / 2 for end in (overall.value, overall.low, overall.high)]
    metrics["accuracy_ceiling"] = Metric("Ceiling on any model's accuracy", "share", *ceiling)
    metrics["repeats"] = Metric("Repeats", "count", len(later))
    verdict, advice = reliable_enough(rates["consistency"], standard, log)
    return _Consistency(verdict, metrics, advice)
