"""From an estimate to a verdict.

A flag takes an effect that is both significant and large enough to matter. A clear takes an interval that rules such an
effect out, as in an equivalence test.
"""

import math
from dataclasses import dataclass, replace

from scipy.special import ndtri

from prefaudit.audits.core.finding import Verdict
from prefaudit.stats.estimate import Z_95, Estimate
from prefaudit.votes.arrays import distinct
from prefaudit.votes.log import VoteLog

CLEAR_ALPHA = 0.05
CLEARLY_RELIABLE = 0.6
SMALL_PANEL = 10
"""So few annotators cannot show that annotators in general are unbiased."""
JUDGE_RATE = 0.002
PARTS_AT_FULL_RATE = 10
"""Up to this many, one more judge or group changes nothing for the others."""


@dataclass(frozen=True)
class DecisionRule:
    """What it takes to flag, and to clear. Use `two_sided`, `at_least` or `at_most` to get a verdict."""

    threshold: float
    """The smallest effect that matters, or the level that must be kept to."""
    alpha: float
    """This test's part of the report's false-alarm budget."""
    of_part: bool = False
    """The verdict is about these voters themselves, and not about others who might be hired."""
    stricter: float | None = None
    """Where a part is cleared against a looser threshold than its own: that one, which it must not seem to pass."""
    sampled_annotators: int | None = None
    """How many people stand for annotators in general, if the verdict is about those."""
    clear_alpha: float = CLEAR_ALPHA
    """The chance that the interval on which a clear rests misses the truth. It is smaller after an earlier look."""
    can_collect: bool = True
    """Whether more votes can be had. It changes the advice, and never the verdict."""

    def margin(self, estimate: Estimate) -> float:
        """Half the interval on which a clear rests."""
        return estimate.margin(self.clear_alpha)

    @property
    def widening(self) -> float:
        """How many times as wide that interval is as a 95% one."""
        return float(ndtri(1 - self.clear_alpha / 2)) / Z_95

    def limit(self, value: float, end: float) -> float:
        """Its end, for a figure that comes with the `end` of its 95% interval."""
        return value + (end - value) * self.widening

    def shared_by(self, tests: int) -> "DecisionRule":
        """Bonferroni's correction, for an audit that makes several tests."""
        return replace(self, alpha=self.alpha / max(1, tests))

    def for_each_judge(self, judges: int) -> "DecisionRule":
        """For an audit that tests the judges itself, and not as parts of the log."""
        alpha = min(self.alpha, JUDGE_RATE) * min(1, PARTS_AT_FULL_RATE / judges)
        return DecisionRule(self.threshold, alpha, of_part=True, clear_alpha=self.clear_alpha)

    def on(self, log: VoteLog) -> "DecisionRule":
        """For a test that rests on these votes."""
        return replace(self, sampled_annotators=distinct(log.annotator) if log.is_sample and not self.of_part else None)

    @property
    def is_small_panel(self) -> bool:
        return self.sampled_annotators is not None and self.sampled_annotators <= SMALL_PANEL

    @property
    def points(self) -> str:
        return f"{100 * self.threshold:g} points"

    def two_sided(self, estimate: Estimate, null: float) -> Verdict:
        """For a figure that should lie within the threshold of `null`, such as a share of wins of a half."""
        distance = abs(estimate.value - null)
        if distance >= self.threshold and estimate.p_value(null) < self.alpha:
            return "flag"
        seems_biased = distance >= max(self.stricter or math.inf, estimate.margin())
        if distance + self.margin(estimate) < self.threshold and not (seems_biased or self.is_small_panel):
            return "clear"
        return "inconclusive"

    def at_least(self, estimate: Estimate) -> Verdict:
        """For a figure that should reach the threshold, such as an accuracy."""
        if estimate.value < self.threshold and estimate.p_value(self.threshold) / 2 < self.alpha:
            return "flag"
        seems_short = self.stricter is not None and estimate.value + estimate.margin() < self.stricter
        return (
            "clear" if estimate.value - self.margin(estimate) > self.threshold and not seems_short else "inconclusive"
        )

    def at_most(self, estimate: Estimate) -> Verdict:
        """For a figure that should stay under the threshold, such as a share of faulty votes."""
        mirrored = replace(self, threshold=-self.threshold, stricter=self.stricter and -self.stricter)
        return mirrored.at_least(estimate.scaled(-1))

    def reliable(self, rate: Estimate, *, same_responses: bool) -> Verdict:
        """For how often two votes on one pair match. Honest votes on close pairs often do not.

        Without `same_responses`, two votes on the same items may have been about different prompts.
        """
        verdict = self.at_least(rate)
        is_low = rate.value - self.margin(rate) <= (0.5 if self.stricter else CLEARLY_RELIABLE)
        in_doubt = (verdict == "flag" and not same_responses) or (verdict == "clear" and is_low)
        return "inconclusive" if in_doubt else verdict
