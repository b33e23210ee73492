"""How likely each pair's label is to be wrong, and what that would cost.

A pair has a gap in log-odds, from which its votes are drawn. The prior of the gap is normal about what the held-out
reward model and the LLM judges say, and is fitted to the log by marginal likelihood (empirical Bayes). The model thus
counts for as much as it predicts in this log, and never outweighs several votes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, softmax

from prefaudit.actions.panel import Panel
from prefaudit.votes.arrays import Floats, Mask, first_rows, joint_codes

_GAPS = np.linspace(-9.4, 9.4, 48)
_MOST_VOTES = 40
"""More on one pair are scaled down, which keeps its likelihood wider than a step of `_GAPS`."""
_CASES_FITTED, _CASES_AT_ONCE = 3_000, 50_000
_USUAL_SD = 1.5
"""With one vote a pair the spread of the gaps cannot be told, and stays here."""


@dataclass(frozen=True, eq=False)
class Tally:
    """By pair. Each trusted voter has one say."""

    first: Floats
    second: Floats
    ties: Floats
    both_bad: Floats
    discounted: Floats
    judges: Floats
    """From -1 to 1 for the first response, where judges voted beside people."""
    model: Floats

    @classmethod
    def of(cls, panel: Panel, rows: Mask) -> "Tally":
        log, say = panel.log, panel.once_each(rows & panel.trusted)

        def total(values: Floats | Mask) -> Floats:
            return np.bincount(log.response_pair, values).astype(float).round(9)

        credit, by_judges = log.first_credit, rows & ~panel.labelling
        kinds = (credit == 1, credit == 0, ~log.decisive & ~log.both_bad, log.both_bad)
        first, second, ties, both_bad = (total(say * kind) for kind in kinds)
        judges = total(by_judges * (2 * credit - 1)) / np.maximum(total(by_judges), 1)
        return cls(first, second, ties, both_bad, total(rows & panel.discounted), judges, panel.pair_merit)

    @property
    def voters(self) -> Floats:
        return self.first + self.second + self.ties + self.both_bad

    @property
    def label(self) -> Floats:
        """1 or -1 for the majority's side, and 0 without one."""
        return np.sign(self.first - self.second)


def doubt(tally: Tally, pairs: Mask) -> tuple[Floats, Floats]:
    """For these pairs: the chance that the label is on the wrong side, and the expected regret.

    Regret is the share of votes that the better side would win beyond the labelled one's. It is small for a pair on
    which people are known to split evenly, since either label will do. No label counts as a toss of a coin.
    """
    sides = np.array([tally.first, tally.second])[:, pairs] + tally.ties[pairs] / 2
    sides *= np.minimum(1, _MOST_VOTES / np.maximum(sides.sum(axis=0), 1))
    # Rounded, a million pairs come to a few thousand different cases.
    steps = np.array([0.25, 0.25, 0.1, 0.5, 1])[:, None]
    facts = np.array([*sides, tally.model[pairs].clip(-5, 5), tally.judges[pairs], tally.label[pairs]])
    facts = np.round(facts / steps).astype(np.int64)
    case = joint_codes(*facts)
    facts = facts[:, first_rows(case)] * steps
    fitted = _fit(facts, np.bincount(case).astype(float))
    results = [_posterior(part, fitted) for part in np.array_split(facts, facts.shape[1] // _CASES_AT_ONCE + 1, axis=1)]
    chance, regret = np.concatenate(results, axis=1)[:, case]
    return chance, regret


def _likelihood(facts: Floats) -> Floats:
    return softmax(np.outer(facts[0], log_expit(_GAPS)) + np.outer(facts[1], log_expit(-_GAPS)), axis=1)


def _prior(facts: Floats, parameters: Floats) -> Floats:
    mean = (parameters[:2] @ facts[2:4]).clip(-8, 8)
    return softmax(-0.5 * ((_GAPS - mean[:, None]) / np.exp(parameters[2])) ** 2, axis=1)


def _fit(facts: Floats, counts: Floats) -> Floats:
    """The weights of the model and the judges, and the log of the prior's standard deviation."""
    # An even sample of the pairs, each case once with its count.
    places = (np.arange(_CASES_FITTED) + 0.5) * counts.sum() / _CASES_FITTED
    if len(counts) > _CASES_FITTED:
        cases, times = np.unique(np.searchsorted(np.cumsum(counts), places), return_counts=True)
        facts, counts = facts[:, cases], times * counts.sum() / _CASES_FITTED
    likelihood, start = _likelihood(facts), np.array([0.0, 0.0, np.log(_USUAL_SD)])

    def loss(parameters: Floats) -> float:
        fit = counts @ np.log((likelihood * _prior(facts, parameters)).sum(axis=1) + 1e-300)
        return float(0.5 * (((parameters - start) / [1, 1.5, 0.4]) ** 2).sum() - fit) / counts.sum()

    # A log of one vote a pair would settle the spread by the shape of the model's errors alone.
    is_single = not (facts[:2].sum(axis=0) > 1).any()
    spread = (start[2], start[2]) if is_single else (np.log(0.5), np.log(5))
    return minimize(loss, start, method="L-BFGS-B", bounds=[(0, 4), (0, 6), spread]).x


def _posterior(facts: Floats, parameters: Floats) -> Floats:
    belief = _likelihood(facts) * _prior(facts, parameters) + 1e-300
    wrong = belief / belief.sum(axis=1, keepdims=True) * (1 - np.outer(facts[4], np.sign(_GAPS))) / 2
    return np.array([wrong.sum(axis=1), wrong @ np.abs(np.tanh(_GAPS / 2))]).round(6)
