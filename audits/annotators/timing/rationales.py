"""Are written reasons empty, or pasted from pair to pair?"""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.annotators.timing.check import Advice, Remarks
from prefaudit.audits.core import gauges
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import clustered_rate
from prefaudit.stats.metric import Metric
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.clusters import by_annotator
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import hide_addresses

_PASTED_FROM = 3
_MENU_SIZE = 12


@dataclass(frozen=True)
class Rationales:
    empty: Estimate
    pasted: Estimate
    is_optional: bool
    """The box is mostly empty, so leaving it so is no fault."""
    log: VoteLog
    weak: Mask
    uses: Ints
    """For each vote, the pairs for which its annotator gave that rationale; 0 if it is empty."""

    @classmethod
    def of(cls, log: VoteLog) -> "Rationales":
        written = log.codes("rationale")
        text = log.column("rationale").iloc[first_rows(written)].fillna("")
        text = text.str.lower().str.replace(r"[\s.!]+", " ", regex=True).str.strip()
        empty, wording = text.isin(["", "n/a", "na", "-", "none"]).to_numpy()[written], joint_codes(text)[written]
        use = joint_codes(log.annotator, wording)
        pairs = np.bincount(use[first_rows(joint_codes(use, log.response_pair))])
        # A few wordings shared by everyone come from a menu.
        pasted = (pairs[use] >= _PASTED_FROM) & ~empty & (not 1 < distinct(wording[~empty]) <= _MENU_SIZE)
        is_optional = bool(empty.mean() >= 0.5)
        weak = pasted | (empty & (not is_optional))
        shares = [clustered_rate(rows.astype(float), log.weight, by_annotator(log)) for rows in (empty, pasted)]
        return cls(shares[0], shares[1], is_optional, log, weak, pairs[use] * ~empty)

    @property
    def weak_share(self) -> float:
        return self.log.count(self.weak) / self.log.votes

    def decide(self, rule: DecisionRule) -> Verdict:
        if self.weak_share >= 2 * rule.threshold:
            return "flag"
        return "inconclusive" if self.is_optional else "clear"

    def describe(self, rule: DecisionRule) -> Remarks:
        empty = Metric.of("Empty rationales", "share", self.empty)
        pasted = Metric.of("Pasted rationales", "share", self.pasted)
        weak, doubled = (
            Metric("Empty or pasted rationales", "share", self.weak_share),
            replace(rule, threshold=2 * rule.threshold),
        )
        now = (
            "Spot-check the votes that lack a real rationale."
            if self.decide(rule) == "flag"
            else "If the rationale was optional, add --map rationale= to leave that mostly empty column out."
        )
        return Remarks(
            {"empty_rationales": empty, "pasted_rationales": pasted},
            f"{empty.shown} of rationales are empty and {pasted.shown} are pasted.",
            Advice(now, "require a reason of the annotator's own for each pair"),
            gauges.at_most(
                weak, self.decide(rule), doubled, "most votes give no rationale, so effort cannot be judged"
            ),
            {"empty or pasted rationale": self.log.numbering[self.weak]},
            examples=self._examples,
        )

    def _examples(self) -> dict[str, list[Example]]:
        def note(row: int) -> str:
            if not self.uses[row]:
                return "No rationale was given."
            written = excerpt(hide_addresses(str(self.log.column("rationale").iloc[row])), 80)
            return f'This annotator wrote "{written}" for {self.uses[row]:,} pairs.'

        return {"votes with an empty or pasted rationale": typical_examples(self.log, self.weak, note=note)}
