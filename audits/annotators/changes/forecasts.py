"""What a typical annotator would have answered, for each vote, from evidence apart from that vote.

A vote's *margin* is the forecast's log-odds for the side that was picked. Someone's *slope* multiplies those log-odds:
it is 1 for a typical annotator and 0 for a coin. Ordinary pairs and gold have separate slopes, since a minority taste
lowers only the first.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.special import expit, logit, softmax

from prefaudit.audits.annotators.changes.workdays import Workdays
from prefaudit.reward.logistic import fit_logistic
from prefaudit.stats.agreement import from_others
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes, sum_by

SLOPES = np.array([-1, -0.4, 0, 0.2, 0.35, 0.5, 0.65, 0.8, 1, 1.2, 1.5, 2])
_STEP, _MOST_STEPS = 0.05, 160
"""Margins are rounded, so that one table of likelihoods serves a log of any size."""
_SLIPS = 0.001
_PEERS_WORTH_A_MODEL, _ANSWERS_WORTH_THE_USUAL_GOLD = 3, 10
_PRIOR_SD = 5.0
_RELIABLE_SLOPE = 0.6


def _around_one(sd: float, anywhere: float) -> Floats:
    near = np.gradient(SLOPES) * np.exp(-(((SLOPES - 1) / sd) ** 2) / 2)
    return np.log((1 - anywhere) * near / near.sum() + anywhere / len(SLOPES))


OF_A_PERSON, _OF_THE_PANEL = _around_one(0.35, 0.15), _around_one(0.15, 0.1)
"""Log priors on `SLOPES`."""


def log_likelihoods(group: Ints, margin: Floats, weight: Floats, slopes: Floats, size: int) -> Floats:
    """By group and slope, less a coin's."""
    step = np.clip(np.rint(margin / _STEP), -_MOST_STEPS, _MOST_STEPS).astype(np.int64) + _MOST_STEPS
    margins = _STEP * np.arange(-_MOST_STEPS, _MOST_STEPS + 1)
    if len(margin) < len(margins):
        margins, step = margins[step], np.arange(len(margin))
    table = np.log(2 * (_SLIPS + (1 - 2 * _SLIPS) * expit(np.outer(margins, slopes))))
    return coo_array((weight, (group, step)), shape=(size, len(margins))) @ table


@dataclass(frozen=True)
class Forecasts:
    """For each vote."""

    trusted: Mask
    """Only these votes go into forecasts."""
    margin: Floats
    """0 for a tie, or without a forecast."""
    slope: Floats
    """The voter's own, on their trusted votes of this kind."""
    ease: Floats
    """Other people's slope on that subset, guideline and date. The margins already allow for it."""


class Forecaster:
    """From gold, other people's votes on the pair, and the held-out reward model's log-odds that left wins."""

    def __init__(self, days: Workdays, model: Floats) -> None:
        log = days.log
        self._days, self._model, self._vote = days, model, 2 * log.left_credit - 1
        self._say = days.weight * log.decisive
        if log.knows_responses:
            self._say = (
                self._say / np.maximum(np.bincount(log.annotator_and_pair, self._say), 1)[log.annotator_and_pair]
            )
        self._parts_of_the_work = []
        """One annotator's votes in one part share a code. These give each code's part, and each vote's code."""
        for part in (joint_codes(log.gold, each) for each in (days.task, days.date)):
            own_part = joint_codes(part, log.annotator)
            self._parts_of_the_work.append((part[first_rows(own_part)], own_part))
        everything, fitted = np.ones(len(log), dtype=bool), log.decisive & ~log.gold & (days.weight > 0)
        parts = self._parts(*self._peers(everything))
        self._weights = np.zeros(parts.shape[1])
        if parts[fitted].any():
            self._weights = fit_logistic(parts[fitted], log.left_credit[fitted], days.weight[fitted], _PRIOR_SD)
        # Being teamed with someone who always guessed must not look like a change.
        self._say = self._say * np.clip(self.from_votes(everything).slope / _RELIABLE_SLOPE, 0, 1)

    def from_votes(self, trusted: Mask) -> Forecasts:
        log, weight = self._days.log, self._days.weight * trusted
        lead, peers = self._peers(trusted)
        forecast = np.where(log.gold, self._on_gold(lead, peers, weight), self._parts(lead, peers) @ self._weights)
        margin = forecast * self._vote * (self._days.weight > 0)
        # A subset, a guideline or a date counts as harder by as much as other people found it so.
        ease = np.ones(len(log))
        for part, own_part in self._parts_of_the_work:
            own = log_likelihoods(own_part, margin, weight, SLOPES, len(part))
            whole = sum_by(part, own)[part]
            others = np.maximum(softmax(whole - own + _OF_THE_PANEL, axis=1) @ SLOPES, 0)[own_part]
            margin, ease = margin * others, ease * others
        voter = 2 * log.annotator + log.gold
        fits = log_likelihoods(voter, margin, weight, SLOPES, voter.max() + 1)
        return Forecasts(trusted, margin, (softmax(fits + OF_A_PERSON, axis=1) @ SLOPES)[voter], ease)

    def _peers(self, trusted: Mask) -> tuple[Floats, Floats]:
        """The left response's lead in other people's votes on the pair, and the number of those votes."""
        log, say = self._days.log, self._say * trusted
        lead, peers = from_others(log, np.column_stack([say * (2 * log.first_credit - 1), say])).T.round(9)
        return np.where(log.first_is_left, lead, -lead), peers

    def _parts(self, lead: Floats, peers: Floats) -> Floats:
        total = peers + _PEERS_WORTH_A_MODEL
        return np.column_stack([self._model * _PEERS_WORTH_A_MODEL, self._model * peers, lead]) / total[:, None]

    def _on_gold(self, lead: Floats, peers: Floats, weight: Floats) -> Floats:
        key, forecast = self._days.log.gold_side, np.zeros(len(lead))
        rows = key != 0
        result = (key * self._vote)[rows]
        usual = (weight[rows] @ (result > 0) + 1) / (weight[rows] @ (result != 0) + 2)
        right = (peers + key * lead)[rows] / 2 + _ANSWERS_WORTH_THE_USUAL_GOLD * usual
        forecast[rows] = key[rows] * logit(right / (peers[rows] + _ANSWERS_WORTH_THE_USUAL_GOLD))
        return forecast
