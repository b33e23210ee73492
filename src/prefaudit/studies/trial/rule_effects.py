"""What each rule does: the whole guideline, less the same without the rule."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from prefaudit.judges.rules import Rule
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.studies.gold_winner import DECIDING, WITHOUT_TIES
from prefaudit.studies.trial.answers import Answers, mean_of_known
from prefaudit.studies.trial.measures import OUTCOMES, PROBES, Measured
from prefaudit.studies.trial.sway import MATTERS, habit
from prefaudit.votes.arrays import Floats

Effect = Literal["helps", "hurts", "moves_votes", "changes_nothing", "inconclusive"]

_ALPHA = 0.05
_ON_GOLD = (DECIDING, WITHOUT_TIES)
_TESTED = (*_ON_GOLD, "no_vote_share", "tie_share", "left_share", *PROBES)
_MOVEMENT = {"changed_share": "Answers changed beyond noise", "moved_share": "Pairs moved in both orders"}
"""Only a rise in these is an effect."""
_LABELS = {name: OUTCOMES[name].label for name in _TESTED} | _MOVEMENT


@dataclass(frozen=True)
class RuleEffect:
    arm: int
    """That lacks the rule."""
    whole: int
    rule: Rule
    effect: Effect
    metrics: dict[str, Metric]
    """With the rule, less without it."""
    moved: list[tuple[int, int]]
    """Each pair that it moved, the furthest first, with the judge that moved most."""

    @property
    def shown(self) -> dict[str, Metric]:
        return _shown(self.metrics)


def rule_effects(measured: Measured) -> list[RuleEffect]:
    protocol = measured.answers.protocol
    cases = [
        (arm, protocol.guidelines.index(each.guideline), each.left_out)
        for arm, each in enumerate(protocol.arms)
        if each.left_out and each.left_out.number
    ]
    return [_effect_of(measured, arm, whole, rule, _ALPHA / len(cases)) for arm, whole, rule in cases]


def _effect_of(measured: Measured, arm: int, whole: int, rule: Rule, alpha: float) -> RuleEffect:
    answers = measured.answers
    gaps = {name: gap for name, gap in measured.differences(whole, arm).items() if name in _TESTED}
    shift = mean_of_known(answers.credit[whole]) - answers.credit[arm, ..., 0]
    moves = {
        "changed_share": _differs(answers, whole, arm) - _differs(answers, whole, arm - rule.number),
        # A rule that only adds noise changes no more answers than the placebo does. This shows it, and is zero on
        # average otherwise, since noise in one order is independent of noise in the other.
        "moved_share": shift.prod(axis=-1, keepdims=True),
    }
    for name, cells in moves.items():
        if found := answers.estimate(np.where(answers.own[:, None], cells, np.nan)):
            gaps[name] = found
    # Gold, where there is any, gets half the budget.
    shares = dict.fromkeys(gaps, 1) | {DECIDING: len(gaps) - 1}
    total = sum(shares[name] for name in gaps)
    metrics = {
        name: Metric.of(_LABELS[name], "points", gap, alpha * shares[name] / total) for name, gap in gaps.items()
    }
    effect = _direction(metrics, measured.levels(whole), measured.levels(arm))
    if effect == "inconclusive":
        is_small = all(name in gaps and gaps[name].value + gaps[name].margin() < MATTERS for name in _MOVEMENT)
        # With no change among n pairs, 3/n of others may still change.
        is_small &= MATTERS * (~np.isnan(shift[:, answers.own])).any(axis=(0, 2)).sum() >= 3
        reads_the_pairs = not all(habit(answers, whole, judge) for judge in range(len(answers.protocol.judges)))
        effect = "changes_nothing" if is_small and reads_the_pairs else effect
    return RuleEffect(
        arm,
        whole,
        rule,
        effect,
        metrics,
        [] if effect in ("inconclusive", "changes_nothing") else _moved(answers, arm, whole, shift),
    )


def _direction(metrics: dict[str, Metric], with_it: dict[str, Estimate], without: dict[str, Estimate]) -> Effect:
    """By gold; failing that, by twins that win more than their half, and by replies with no vote."""
    signs = {name: np.sign(metric.value) for name, metric in _shown(metrics).items()}
    gains = {signs[name] for name in _ON_GOLD if name in signs} if DECIDING in signs else set()
    faults = [name for name in PROBES if name in signs and any(_is_swayed(each[name]) for each in (with_it, without))]
    gains = gains or {-signs[name] for name in (*faults, "no_vote_share") if name in signs}
    if len(gains) == 1:
        return "helps" if gains.pop() > 0 else "hurts"
    return "moves_votes" if signs else "inconclusive"


def _shown(metrics: dict[str, Metric]) -> dict[str, Metric]:
    return {name: m for name, m in metrics.items() if m.excludes(0) and (m.value > 0 or name not in _MOVEMENT)}


def _is_swayed(share: Estimate) -> bool:
    return share.value - share.margin() > 0.5


def _differs(answers: Answers, whole: int, arm: int) -> Floats:
    """By judge, pair and order: how often that arm's vote is another than the whole guideline's."""
    return mean_of_known(np.ceil(np.abs(answers.credit[whole] - answers.credit[arm, ..., :1])))


def _moved(answers: Answers, arm: int, whole: int, shift: Floats) -> list[tuple[int, int]]:
    """Without the rule, a judge gave an answer that it never gave with it."""
    is_new = (answers.readings[whole] != answers.readings[arm, ..., :1]).all(axis=-1) & answers.asked[arm, ..., 0]
    size = is_new.sum(axis=-1) + np.abs(np.nansum(shift * is_new, axis=-1))
    order = np.argsort(-size.sum(axis=0), kind="stable")[: np.count_nonzero(size.sum(axis=0))]
    return list(zip(order.tolist(), size.argmax(axis=0)[order].tolist(), strict=True))
