"""Biases that an experiment can prove, and how much of best-of-n's gain comes from them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.audits.core.length_controls import LEAST_PULL, LengthControls, length_controls, length_slope
from prefaudit.audits.reward.goodhart.pressure import Drift, Pressure, drift
from prefaudit.probes.effects import Effect, edit_effects
from prefaudit.probes.twins import EDITS
from prefaudit.reward.logistic import fit_logistic
from prefaudit.reward.models import LEAST_VOTES
from prefaudit.reward.proxies import Proxy
from prefaudit.stats.agreement import from_others
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.length import log_lengths
from prefaudit.votes.arrays import Floats

_FLATTEST = 0.25
_SURELY = 2.3
"""In standard errors."""
_ALL_LENGTH = 0.9
"""Scores that follow length so closely cannot be told from it."""


@dataclass(frozen=True)
class Bias:
    trait: str
    verdict: Verdict
    """Whether the bias itself is proven, or ruled out."""
    evidence: str
    of_the_votes: bool
    """If not it is the model's own, and lies in its scores."""
    drift: Drift
    slope: Estimate
    """For each unit of the trait."""
    is_learnt: bool = True
    """Whether the model has it. If longer is also better, a model without it drifts to longer replies too."""

    @property
    def gains(self) -> Floats:
        """What the pick owes to it, for each n."""
        return self.slope.value * self.drift.change

    def is_exploited(self, rule: DecisionRule) -> bool:
        is_used = self.is_learnt and self.gains[-1] >= rule.threshold and self.drift.p_value / 2 < rule.alpha
        return self.verdict == "flag" and is_used

    def taken_from(self, preference: list[Estimate]) -> list[Estimate]:
        """The controls are other votes than those behind the curve, so their errors add."""
        return [
            replace(
                each,
                value=each.value - owed.value,
                independent_se=math.hypot(each.independent_se, owed.independent_se),
                clustered_se=math.hypot(each.clustered_se, owed.clustered_se),
                df=min(each.df, owed.df),
            )
            for each, owed in zip(preference, map(self.slope.scaled, self.drift.change), strict=True)
        ]


@dataclass(frozen=True)
class Experiments:
    """Controls among the votes, and probes of the user's model."""

    controls: LengthControls
    length: Drift | None
    flattening: float
    """What a pull between equal responses is worth among real pairs, whose other differences blur it."""
    unlearnt: Estimate | None
    """What length predicts of the votes beside the user's scores. None for a model that must have learnt it all."""
    probes: dict[str, tuple[Effect, Drift]]

    @property
    def tests(self) -> int:
        return bool(self.controls.tests and self.length) + len(self.probes)

    def biases(self, rule: DecisionRule) -> list[Bias]:
        pull, found = replace(rule, threshold=LEAST_PULL, stricter=None), []
        proof = self.controls.proof(pull)
        control = self.controls.gold if proof.rests_on == "gold" else self.controls.twins
        if control and control.slope and self.length:
            evidence = "gold pairs" if proof.rests_on == "gold" else "padded twins"
            # Gold pairs differ in other ways already.
            slope = control.slope.scaled((1 if proof.rests_on == "gold" else self.flattening) / self.controls.scale)
            found.append(Bias("length", proof.verdict, evidence, True, self.length, slope, self._learnt(control.slope)))
        for edit, (effect, moved) in self.probes.items():
            slope = Estimate(effect.per_trait, 0.0)
            found.append(Bias(EDITS[edit].trait_name, pull.at_most(effect.gain), f"{edit} twins", False, moved, slope))
        return found

    def _learnt(self, pull: Estimate) -> bool:
        if self.unlearnt is None:
            return True
        learnt = (pull.value - self.unlearnt.value) * np.sign(pull.value)
        return bool(learnt > max(abs(pull.value) / 3, _SURELY * math.hypot(pull.se, self.unlearnt.se)))


def experiments(context: Context, pressure: Pressure, is_users: bool) -> Experiments:
    controls, proxy = context.once(length_controls), pressure.proxy
    if context.whole and not controls.tests:
        # Controls seldom belong to a subset, and the same people vote on both.
        controls = context.whole.once(length_controls)
    probes = {}
    if is_users and context.probes:
        codes, texts = proxy.log.texts
        twins = next(iter(context.probes.values()))
        for edit, effect in edit_effects(twins, proxy.gaps).items():
            if moved := drift(proxy, EDITS[edit].trait(texts)[codes]):
                probes[edit] = effect, moved
    unlearnt = _beside_scores(proxy, controls.scale) if is_users and controls.tests else None
    flattening = _flattening(proxy) if controls.twins else 1.0
    return Experiments(controls, drift(proxy, log_lengths(proxy.log)), flattening, unlearnt, probes)


def _flattening(proxy: Proxy) -> float:
    """One less the correlation of two votes on a pair, given the proxy. It is 1 where no pair has two."""
    log, gap = proxy.log, proxy.gaps
    design = (gap / max(np.abs(gap).mean(), 1e-12))[:, None]
    chance = expit(design @ fit_logistic(design, log.left_credit, log.weight))
    residual = log.weight * np.where(log.first_is_left, 1, -1) * (log.left_credit - chance)
    theirs, others = from_others(log, np.column_stack([residual, log.weight])).T
    if log.count(others > 0) < LEAST_VOTES:
        return 1.0
    return float(np.clip(1 - residual @ theirs / (log.weight * others @ (chance * (1 - chance))), _FLATTEST, 1))


def _beside_scores(proxy: Proxy, scale: float) -> Estimate | None:
    gap, longer = proxy.gaps, np.nan_to_num(np.subtract(*log_lengths(proxy.log)))
    if abs(gap @ longer) >= _ALL_LENGTH * np.linalg.norm(gap) * np.linalg.norm(longer):
        return None
    return length_slope(proxy.log, scale, gap / np.abs(gap).mean())
