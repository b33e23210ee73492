"""Gold whose key is probably wrong, because careful voters mostly answer against it.

Careful people also slip, and on some gold more than on other. So the misses on a pair with a sound key are taken to be
beta-binomial, and a wrong key turns hits into misses.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, expit, logit

from prefaudit.actions.panel import Panel
from prefaudit.audits.core.context import Context
from prefaudit.stats.gold import gold_results
from prefaudit.text import counted
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import criteria

_CAREFUL, _SHORTFALL = 0.7, 0.05
"""The accuracy on other gold that makes a voter careful, or how far under the panel's it may be."""
_PRIOR_ANSWERS = 4
_WRONG_KEYS, _CONCENTRATION = 0.05, 8.0
"""The prior: the share of keys that are wrong, and how alike in difficulty the sound ones are."""
_LEAST_AGAINST = 2


@dataclass(frozen=True, eq=False)
class GoldCheck:
    missed: Mask
    doubted: Mask
    """Both for each vote."""
    rows: Ints
    """A vote on each doubted pair. The remaining arrays run along with it."""
    against: Floats
    careful: Floats
    """How many careful voters answered."""
    chance: Floats


def check_gold(panel: Panel) -> GoldCheck:
    log = panel.log
    right, answered = gold_results(log)
    missed, doubted = answered & (right == 0), np.zeros(len(log), dtype=bool)
    if not (log.knows_responses and (answered & panel.trusted).any()):
        return GoldCheck(missed, doubted, np.zeros(0, dtype=np.int64), *np.zeros((3, 0)))
    rows = np.flatnonzero(log.gold)
    # One pair may have two keys in different rows, and then only one of them is wrong.
    key = joint_codes(log.response_pair[rows], (log.gold_side * np.where(log.first_is_left, 1, -1))[rows])
    say, right = panel.once_each(answered & panel.trusted)[rows], right[rows]
    say = say * _is_careful(joint_codes(log.annotator[rows]), joint_codes(log.annotator_and_pair[rows]), right, say)
    hits, misses = (np.bincount(key, say * each).astype(float) for each in (right, 1 - right))
    chance = _chance_of_a_wrong_key(hits, misses)
    listed = (misses >= _LEAST_AGAINST - 1e-9) & (misses > hits) & (chance >= 0.5)
    doubted[rows] = listed[key]
    return GoldCheck(
        missed, doubted, rows[first_rows(key)][listed], misses[listed], (hits + misses)[listed], chance[listed]
    )


def without_wrong_gold(log: VoteLog) -> tuple[VoteLog, list[str]]:
    """With a note, if any was left out. A fit would take unanimous misses for a strong bias."""
    doubted = np.zeros(len(log), dtype=bool)
    for criterion, part in criteria(log).items() if log.gold.any() else ():
        # Judges often share a mistake, so only people can put a key in doubt.
        if not part.by_judge.all():
            panel = Panel.of(Context(part, may_have_copies=False), criterion, {})
            doubted[log.places_of(part)] = check_gold(panel).doubted
    if not doubted.any():
        return log, []
    told = f"Left out: {counted(log.count(doubted), 'vote')} on gold whose key is probably wrong. `audit` lists it."
    return log.apart(~doubted), [told]


def _is_careful(who: Ints, cell: Ints, right: Floats, say: Floats) -> Mask:
    """By their record on other gold, so that missing a wrong key is not held against them."""
    usual = float(np.average(right, weights=say))
    hits, tries = (np.bincount(who, each)[who] - np.bincount(cell, each)[cell] for each in (say * right, say))
    return (hits + _PRIOR_ANSWERS * usual) / (tries + _PRIOR_ANSWERS) >= min(_CAREFUL, usual - _SHORTFALL)


def _chance_of_a_wrong_key(hits: Floats, misses: Floats) -> Floats:
    """The accuracy on sound keys is that of the majority, whichever way it went, with a few imagined answers."""
    accuracy = (np.maximum(hits, misses).sum() + 8) / ((hits + misses).sum() + 10)
    alpha, beta = _CONCENTRATION * accuracy, _CONCENTRATION * (1 - accuracy)
    evidence = betaln(alpha + misses, beta + hits) - betaln(alpha + hits, beta + misses)
    share = _WRONG_KEYS
    # Many wrong keys, as when a column was filled the wrong way round, make each of them likelier.
    for _ in range(20):
        share = (expit(evidence + logit(share)).sum() + 20 * _WRONG_KEYS) / (len(evidence) + 20)
    return expit(evidence + logit(share))
