"""Shown a pair again, does an annotator give the same answer?"""

import math
from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.annotators.reliability import gauge_of, reliability_advice, what_a_clear_takes
from prefaudit.audits.core.audit import ANNOTATOR, VOTERS_AND_SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, IntervalChart, Verdict
from prefaudit.errors import NotMeasurable
from prefaudit.stats.agreement import Repeats, repeated_votes
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import clustered_rate
from prefaudit.stats.metric import Metric
from prefaudit.text import counted
from prefaudit.votes.arrays import Ints
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog

_ADD_REPEATS = "Show about 5% of pairs to the same annotator again, some time later and swapped."
_VOTERS = replace(ANNOTATOR, is_met=lambda context: context.log.ordinary.has("annotator"))
_LABELS = {
    "consistency": "Same answer, both votes decisive",
    "same_order": "In the same order",
    "swapped_order": "In swapped order",
    "with_ties": "Same answer, ties as a third answer",
}
_METHOD = (
    "Each vote is set against the same annotator's other votes on the same two responses, where both are decisive. "
    "With consistency c, no model can predict such votes better than (1 + sqrt(2c - 1)) / 2. "
    "Annotators who remember an answer look more consistent than they are."
)


@dataclass(frozen=True)
class _Consistency:
    log: VoteLog
    rates: dict[str, Estimate]
    """By the keys of `_LABELS`, where there are such repeats."""
    repeats: int
    reversals: Ints
    """Two rows: the earlier vote, and the later one that picked the other response."""


def measure(context: Context) -> _Consistency:
    log = context.log.ordinary
    log = log.select(~log.identical)
    kinds = {
        "consistency": Repeats.of(log, log.decisive),
        "same_order": Repeats.of(log, log.decisive & log.shown, swapped=False),
        "swapped_order": Repeats.of(log, log.decisive & log.shown, swapped=True),
        "with_ties": Repeats.of(log, np.ones(len(log), dtype=bool)),
    }
    rates = {key: _rate(log, repeats) for key, repeats in kinds.items() if repeats.compared.any()}
    if "consistency" not in rates:
        lack = "No annotator picked a side on the same pair twice"
        if copies := len(context.recorded) - len(context.everyone):
            lack += f", apart from {counted(copies, 'exact copy', 'exact copies')} of earlier rows"
        raise NotMeasurable(f"{lack}.", _ADD_REPEATS, takes_labelling=True)
    earlier, later = repeated_votes(log)
    is_reversed = np.abs(log.first_credit[earlier] - log.first_credit[later]) == 1
    return _Consistency(log, rates, len(later), np.array([earlier, later])[:, is_reversed])


def _rate(log: VoteLog, repeats: Repeats) -> Estimate:
    rows = repeats.compared > 0
    return clustered_rate(repeats.rate[rows], repeats.compared[rows], by_annotator_and_content(log).take(rows))


def decide(found: _Consistency, rule: DecisionRule) -> Verdict:
    return rule.reliable(found.rates["consistency"], same_responses=found.log.knows_responses)


def describe(found: _Consistency, verdict: Verdict, rule: DecisionRule) -> Finding:
    metrics = {key: Metric.of(_LABELS[key], "share", estimate) for key, estimate in found.rates.items()}
    overall = metrics["consistency"]
    ceiling, low, high = [
        (1 + math.sqrt(max(0.0, 2 * (end or 0) - 1))) / 2 for end in (overall.value, overall.low, overall.high)
    ]
    metrics["accuracy_ceiling"] = Metric("Ceiling on any model's accuracy", "share", ceiling, low, high)
    metrics["repeats"] = Metric("Repeats", "count", found.repeats)
    summary = f"Shown a pair again, a voter picks the same response {overall} of the time, where guessing gives 50%."
    summary += what_a_clear_takes(verdict, rule)
    if verdict != "flag":
        summary += f" No model can be right on more than about {metrics['accuracy_ceiling'].shown} of such votes."
    orders = [("all repeats", "consistency"), ("same order", "same_order"), ("swapped", "swapped_order")]
    drawn = [(name, metrics[key]) for name, key in orders if key in metrics]
    return Finding(
        verdict,
        summary,
        reliability_advice(found.rates["consistency"], verdict, rule),
        f"{_METHOD} {by_annotator_and_content(found.log).describe()}",
        metrics,
        charts=[IntervalChart("The same answer twice", "Repeats answered alike", drawn[: 3 if drawn[2:] else 1], 0.5)],
        votes={"reversed": found.log.numbering[found.reversals[1]]},
        examples={"pairs on which a voter changed their answer": _changed_answers(found)} if verdict == "flag" else {},
        gauge=gauge_of("Same answer when asked again", found.rates["consistency"], verdict, rule),
    )


def _changed_answers(found: _Consistency) -> list[Example]:
    log, (earlier, later) = found.log, found.reversals

    def note(row: int) -> str:
        other = earlier[later == row][0]
        order = (
            ", with the sides swapped" if log.shown[row] and log.first_is_left[row] != log.first_is_left[other] else ""
        )
        return f"The same voter picked the other response in vote {log.numbering[other] + 1:,}{order}."

    return typical_examples(log, np.isin(np.arange(len(log)), later), note=note)


AUDIT = Audit(
    id="repeats",
    title="Self-consistency",
    threshold=0.53,
    needs=[_VOTERS],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=VOTERS_AND_SUBSETS,
    leeway=-0.1,
    headline=["consistency"],
    makes_a_test=lambda context: context.log.repeats,
)
