"""From one model's numbers to its faults."""

from dataclasses import dataclass, replace

from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict, worst
from prefaudit.audits.reward.model.assessment import Assessment, Reliance
from prefaudit.stats.metric import Metric

MIMICRY = 0.9
_FLAWLESS = 0.995
_SUSPECT = 0.01
_RARE = 0.2
"""An excess on a rare feature must be able to move this share of the threshold, over all votes, to stay in doubt."""


@dataclass(frozen=True)
class Checks:
    predicts: Verdict
    reads: Verdict
    """Whether it knows more than the surface tells."""
    reliance: dict[str, Verdict]
    probes: dict[str, Verdict]
    is_too_good: bool
    """It has seen these votes, or made them."""
    least: float
    """The gain over guessing that it must reach."""

    @property
    def verdict(self) -> Verdict:
        doubt: Verdict = "inconclusive" if self.is_too_good else "clear"
        return worst([self.predicts, self.reads, *self.reliance.values(), *self.probes.values(), doubt])

    @property
    def overrated(self) -> list[str]:
        return [name for name, verdict in self.reliance.items() if verdict == "flag"]

    @property
    def fooled_by(self) -> list[str]:
        return [name for name, verdict in self.probes.items() if verdict == "flag"]


def check(model: Assessment, ceiling: Metric | None, rule: DecisionRule) -> Checks:
    rule, accuracy = rule.shared_by(3 + bool(model.probes)), model.accuracy
    # A looser rule for a part allows more excess, and asks for less accuracy.
    least = rule.threshold if rule.stricter is None else 0.0
    # No model can be far above chance on votes that are themselves near guessing.
    least = min(least, (ceiling.value - 0.5) / 2) if ceiling else least
    enough = replace(rule, threshold=least, stricter=None)
    most = min(_FLAWLESS, ceiling.high) if ceiling and ceiling.high else _FLAWLESS
    by_excess = sorted(model.reliance.items(), key=lambda each: -each[1].excess.value * each[1].share ** 0.5)
    by_gain = sorted(model.probes.items(), key=lambda each: -each[1].gain.value)
    return Checks(
        _predicts(model, enough),
        _reads(model, enough),
        {name: _relies(each, name in model.may_be_content, rule.shared_by(len(by_excess))) for name, each in by_excess},
        {edit: rule.shared_by(len(by_gain)).at_most(each.gain) for edit, each in by_gain},
        accuracy.value >= _FLAWLESS or accuracy.value - accuracy.margin() > most,
        least,
    )


def _predicts(model: Assessment, rule: DecisionRule) -> Verdict:
    """A small log cannot show that a model is near chance, but can show that it is far behind the surface."""
    gain, lead = model.accuracy.shifted(-0.5), model.over_surface
    is_behind = lead and lead.value < 0 and lead.p_value() / 2 < rule.alpha
    return "flag" if is_behind and gain.value < min(rule.threshold, gain.margin()) else rule.at_least(gain)


def _reads(model: Assessment, rule: DecisionRule) -> Verdict:
    if not (found := model.beyond_surface):
        return "inconclusive"
    verdict = rule.at_least(found.skill)
    is_a_mimic = replace(rule, threshold=MIMICRY).at_most(found.mimicry) == "flag"
    return "flag" if is_a_mimic and found.skill.value < max(rule.threshold, found.skill.margin()) else verdict


def _relies(reliance: Reliance, may_be_content: bool, rule: DecisionRule) -> Verdict:
    excess, verdict = reliance.excess, rule.at_most(reliance.excess)
    most = min(excess.value + rule.margin(excess), abs(reliance.expected - 0.5))
    is_suspect = excess.value >= max(rule.threshold, excess.margin(_SUSPECT))
    if verdict == "flag" or is_suspect:
        return "inconclusive" if may_be_content else verdict
    return "clear" if most < rule.threshold or most * reliance.share < _RARE * rule.threshold else verdict
