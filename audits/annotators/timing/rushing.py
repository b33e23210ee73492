"""Are very quick votes worse than the rest?"""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.annotators.dissent import Dissent, filled, gold_says
from prefaudit.audits.annotators.timing.change import Change
from prefaudit.audits.annotators.timing.check import MORE_VOTES, Advice, Remarks
from prefaudit.audits.annotators.timing.untested import NO_EVIDENCE
from prefaudit.audits.core import gauges
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.numerals import duration, percent
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import clustered_rate
from prefaudit.stats.metric import Metric
from prefaudit.stats.records import named
from prefaudit.text import listed, short_names
from prefaudit.votes.arrays import Mask
from prefaudit.votes.clusters import by_annotator
from prefaudit.votes.examples import Example, typical_examples

_RUSHED = 1 / 3
"""Of the median time."""
_FEW_RUSHED = 0.02
_VOTES_FOR_A_PACE = 5


@dataclass(frozen=True)
class Rushing:
    median: float
    limit: float
    """Both in seconds. A quicker vote than the limit is rushed."""
    context: Context
    rushed: Mask
    share: Estimate
    change: Change | None

    @classmethod
    def of(cls, context: Context) -> "Rushing":
        log = context.log
        seconds = log.seconds
        timed, median = ~np.isnan(seconds), float(np.nanmedian(seconds))
        # Where most annotators rush, the median is theirs. A person's own median is not moved by their breaks.
        paces = log.column("seconds")[timed].groupby(log.annotator[timed]).agg(["median", "count"])
        steady = paces["median"][paces["count"] >= _VOTES_FOR_A_PACE]
        limit = _RUSHED * max(median, float(np.quantile(steady, 0.8, method="lower")) / 2 if len(steady) else 0)
        rushed = seconds < limit
        share = clustered_rate(rushed[timed].astype(float), log.weight[timed], by_annotator(log).take(timed))
        change = Change.in_agreement(context, np.zeros(len(log), dtype=np.int64), rushed, timed)
        return cls(median, limit, context, rushed, share, change)

    def _is_rare(self, rule: DecisionRule) -> bool:
        share = self.share
        return share.value < _FEW_RUSHED and self.median > 0 and share.value + rule.margin(share) < rule.threshold

    def decide(self, rule: DecisionRule) -> Verdict:
        if self._is_rare(rule):
            return "clear"
        if self.change and self.share.value >= _FEW_RUSHED:
            return self.change.verdict(rule, only_a_fall=True)
        return "inconclusive"

    def describe(self, rule: DecisionRule) -> Remarks:
        change, doubt = self.change, ""
        metrics = {
            "median_seconds": Metric("Median time per vote", "number", self.median, quantity="second"),
            "rushed_share": Metric.of("Rushed votes", "share", self.share),
        }
        if change:
            metrics["rushing"] = Metric.of("Agreement when rushed", "points", change.overall)
            if not self._is_rare(rule) and change.overall.value < 0 and change.is_in_doubt(rule):
                doubt = f"on rushed votes, agreement is {change.points} lower"
        fault = (
            f"{percent(self.share.value)} of votes took under {duration(self.limit)}, "
            f"and they go with the rest {change and change.points} less often than slower votes do."
        )
        votes = {"rushed": self.context.log.numbering[self.rushed]}
        return Remarks(metrics, fault, self._advice(rule), self._gauge(rule), votes, doubt, self._examples)

    def _advice(self, rule: DecisionRule) -> Advice:
        if not self.median:
            return Advice("Check the column of seconds, in which most votes took no time at all.")
        if self.share.value < _FEW_RUSHED:
            return MORE_VOTES
        votes, who = f"the votes that took under {duration(self.limit)}", self._who_rushes()
        if self.decide(rule) == "flag":
            check = f" Most are by {who}, so check the rest of their work too." if who else ""
            return Advice(f"Leave out {votes}.{check}", "relabel the rushed pairs")
        return Advice(
            f"Read some of {votes}{f', most of them by {who},' if who else ''} to see whether they are careless.",
            "give the fastest annotators more gold" if self.context.log.gold.any() else NO_EVIDENCE,
        )

    def _who_rushes(self) -> str:
        """Those who rush most of their votes, if most of the rushed votes are theirs."""
        log = self.context.log
        rushed, votes = (np.bincount(log.annotator, log.weight * rows) for rows in (self.rushed, 1))
        codes = np.flatnonzero(named(log) & (2 * rushed > votes) & (votes >= _VOTES_FOR_A_PACE))
        if 2 * rushed[codes].sum() <= rushed.sum():
            return ""
        return listed(short_names(log.annotator_names(codes[np.argsort(-rushed[codes], kind="stable")])), most=3)

    def _gauge(self, rule: DecisionRule) -> Gauge:
        share = Metric.of("Rushed votes", "share", self.share)
        if self.share.value < _FEW_RUSHED:
            return gauges.at_most(share, self.decide(rule), rule, "" if self.median else "most votes took no time")
        if self.change:
            return self.change.gauge("Change in agreement when rushed", rule, only_a_fall=True)
        return Gauge(share, note="no gold or second vote shows whether they are worse")

    def _examples(self) -> dict[str, list[Example]]:
        log = self.context.log
        slower = Dissent.of(log, ~self.rushed)

        def note(row: int) -> str:
            return (
                f"It took {duration(log.seconds[row])}. {gold_says(log, row) if log.gold[row] else slower.tally(row)}"
            )

        is_off = np.where(log.gold, self.context.agrees_with_evidence == 0, slower.is_outvoted)
        shown = typical_examples(log, self.rushed & is_off, log.seconds, note)
        return filled({"rushed votes that go against gold or slower votes": shown})
