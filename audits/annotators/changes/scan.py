"""Finding the stretch of days, if any, in which someone's votes fell away from their usual work.

The evidence is a Bayes factor, averaged over every stretch and kind of fall, against the same person working as usual
with good and bad days. Its mean is 1 if they did, so by Markov's inequality it reaches 1/p with a chance of at most p,
however small p is. The average pays for the search.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, xlogy

from prefaudit.audits.annotators.changes.forecasts import OF_A_PERSON, SLOPES, Forecasts, log_likelihoods
from prefaudit.audits.annotators.changes.workdays import LEAST_DAYS, Workdays
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes

FALLS = {"chance": 0.8, "left": 0.03, "right": 0.03, "ties": 0.02, "partial": 0.04, "gold": 0.03, "ordinary": 0.05}
"""What the votes became, with its prior. The last two fall on that kind of pair alone."""
_ONE_ANSWER = 0.9
_FORM = np.array([0.125, 0.25, 0.5, 0.7, 1, 1.4, 2])
"""What a good or bad day multiplies someone's slopes by."""
_POOR_FORM = slice(1, 3)
_SPREADS = np.array([0.15, 0.2, 0.25, 0.35, 0.5, 0.7, 1.0])
"""Of the log of form. The panel's own is used."""
_LOST_DAY = 1e-4
"""The chance of a single day without any care, which caps what one day can prove."""
_AS_GOOD_A_FIT = 1.0
_ONGOING = 0.8
_WORTH_A_SCAN = 2.0
_WORTH_A_SECOND_LOOK = 3.0
_MOST_STRETCHES = 3


@dataclass(frozen=True, eq=False)
class Stretch:
    annotator: int
    rows: Ints
    start: int
    """Its first workday."""
    days: int
    is_ongoing: bool
    """It runs to their last vote."""
    fall: str
    """One of `FALLS`."""
    evidence: float
    """The log of the Bayes factor."""


class Scanner:
    def __init__(self, days: Workdays, least: float) -> None:
        """Stretches are reported if their evidence passes `least`."""
        self._days, self._least, self._one_answer = days, least, _one_answer(days)

    def stretches(self, forecasts: Forecasts, first: Stretch | None) -> list[Stretch]:
        """Whatever made the `first` suspect stop may have reached others, so that day is likelier for them."""
        form, codes = self._form(forecasts), self._screen(forecasts).tolist()
        found = (each for code in codes for each in self._of_one(code, forecasts.margin, form, first))
        return [stretch for stretch in found if stretch.evidence > self._least]

    def _screen(self, forecasts: Forecasts) -> Ints:
        """Those with a run of days that a coin or one answer fits better than any one slope fits all their days.

        This only saves time: it is rougher than the Bayes factor, and more lenient.
        """
        days, gold = self._days, self._days.log.gold
        slopes, owner = np.array([0.2, 0.5, 0.8, 1.2]), days.owner[days.followed]
        starts, person = np.flatnonzero(np.diff(owner, prepend=-1)), joint_codes(owner)
        ordinary, on_gold = (
            log_likelihoods(days.workday, forecasts.margin, days.weight * rows, slopes, len(days.owner))[days.followed]
            for rows in (~gold, gold)
        )

        last, count = np.r_[starts[1:], len(owner)] - 1, np.bincount(person)
        for_searching = np.log(np.maximum(count**2 / 10, 1))[:, None]

        def best_run(gains: Floats) -> Floats:
            total = np.cumsum(gains, axis=0)
            # The drop at each person's first day restarts the running minimum.
            drop = (2 * np.abs(gains).sum(axis=0).max() + 1) * person[:, None]
            runs = total - drop - np.minimum.accumulate(total - gains - drop)
            return np.maximum(runs[last], np.maximum.reduceat(runs, starts) - for_searching)

        best = best_run(self._one_answer[days.followed]).max(axis=1)
        for fits, rarity in ((ordinary, _WORTH_A_SCAN), (on_gold, _WORTH_A_SCAN), (ordinary + on_gold, 0)):
            throughout = np.add.reduceat(fits, starts)
            gain = (throughout + best_run(-fits)).max(axis=1) - throughout.max(axis=1, initial=0)
            best = np.maximum(best, gain - rarity)
        return owner[starts][best > self._least + _WORTH_A_SCAN]

    def _form(self, forecasts: Forecasts) -> Floats:
        """The widest log prior on `_FORM` that fits this panel's days about as well as any."""
        days = self._days
        priors = np.gradient(np.log(_FORM)) * np.exp(-((np.log(_FORM) / _SPREADS[:, None]) ** 2) / 2)
        priors /= priors.sum(axis=1, keepdims=True)
        margin, weight = forecasts.margin * forecasts.slope, days.weight * forecasts.trusted
        fits = log_likelihoods(days.workday, margin, weight, np.r_[0, _FORM], len(days.owner))[days.followed]
        fits = np.exp(fits - fits.max(axis=1, keepdims=True))
        # Lost days that are not yet under suspicion must not pass for everyone's spread.
        support = np.log(fits[:, 1:] @ priors.T + 0.05 * fits[:, :1]).sum(axis=0)
        return np.log(priors[support >= support.max() - _AS_GOOD_A_FIT][-1])

    def _of_one(self, annotator: int, margin: Floats, form: Floats, first: Stretch | None) -> list[Stretch]:
        days, rows = self._days, self._days.rows_of(annotator)
        workdays, day = np.unique(days.workday[rows], return_inverse=True)
        usual, falls = _day_by_day(
            log_likelihoods(
                2 * day + days.log.gold[rows],
                margin[rows],
                days.weight[rows],
                np.outer(_FORM, SLOPES).ravel(),
                2 * len(workdays),
            ).reshape(len(workdays), 2, len(_FORM), len(SLOPES)),
            self._one_answer[workdays],
            form,
        )
        is_likely_start = np.zeros(len(workdays), dtype=bool)
        if first and first.annotator != annotator:
            since = day[days.date[rows] >= days.date[first.rows].min()]
            is_likely_start[np.sort(since)[:1]] = True
        found: list[Stretch] = []
        left = np.arange(len(workdays))
        while len(left) >= LEAST_DAYS and len(found) < _MOST_STRETCHES:
            start, end, fall, evidence = _best_stretch(usual[left], falls[:, left], is_likely_start[left])
            if found and evidence < _WORTH_A_SECOND_LOOK:
                break
            inside, is_ongoing = rows[np.isin(day, left[start:end])], left[end - 1] == len(workdays) - 1
            found.append(
                Stretch(annotator, inside, int(workdays[left[start]]), end - start, bool(is_ongoing), fall, evidence)
            )
            if evidence < _WORTH_A_SECOND_LOOK:
                break
            left = np.r_[left[:start], left[end:]]
        return found


def _one_answer(days: Workdays) -> Floats:
    """By workday, for left, right and ties: how much better that answer throughout fits than anyone's habit does."""
    log, first = days.log, first_rows(days.workday)
    sided, gains = days.weight * log.decisive * log.shown, []
    for answer, weight in ((log.left_credit == 1, sided), (log.left_credit == 0, sided), (~log.decisive, days.weight)):
        counts = [np.bincount(days.workday, weight * each) for each in (answer, ~answer)]
        own = [np.bincount(days.owner, each)[days.owner] for each in counts]
        panel = [np.bincount(days.date[first], each)[days.date[first]] - each for each in counts]
        shares: list[Floats | float] = [
            _ONE_ANSWER,
            0.5,
            *((hits + 1) / (hits + misses + 2) for hits, misses in (own, panel)),
        ]
        fits = np.array([xlogy(counts[0], share) + xlogy(counts[1], 1 - share) for share in shares])
        gains.append(fits[0] - fits[1:].max(axis=0))
    return np.column_stack(gains)


def _day_by_day(fits: Floats, one_answer: Floats, form: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood of each day and pair of slopes: as usual, and under each of `FALLS`.

    `fits` is by day, kind of pair (ordinary, then gold), form and slope.
    """
    ordinary, gold = fits[:, 0, :, :, None], fits[:, 1, :, None, :]
    form = form[:, None, None]
    left, right, ties = one_answer.T[:, :, None, None]
    careful = logsumexp(form + ordinary + gold, 1)
    lost = np.log(_LOST_DAY) + logsumexp(np.column_stack([np.zeros(len(fits)), one_answer]), 1)[:, None, None]
    falls = {
        "chance": np.zeros(1),
        "left": left,
        "right": right,
        "ties": ties + np.minimum(careful, 0),
        "partial": logsumexp((ordinary + gold)[:, _POOR_FORM], 1) - np.log(2),
        "gold": logsumexp(form + ordinary, 1) + logsumexp(gold[:, : _POOR_FORM.stop], 1) - np.log(_POOR_FORM.stop),
        "ordinary": logsumexp(form + gold, 1),
    }
    usual = np.logaddexp(careful, lost)
    each = np.array([np.broadcast_to(falls[name], usual.shape) for name in FALLS])
    return usual.reshape(len(fits), -1), each.reshape(len(FALLS), len(fits), -1)


def _best_stretch(usual: Floats, falls: Floats, is_likely_start: Mask) -> tuple[int, int, str, float]:
    """Its first day, the day after its last, its kind, and the evidence for any stretch at all."""
    days = len(usual)
    slopes = usual.sum(axis=0) + np.add.outer(OF_A_PERSON, OF_A_PERSON).ravel()
    prior = np.log(list(FALLS.values()))[:, None, None] + slopes - logsumexp(slopes, 0)
    gain = np.concatenate([np.zeros_like(falls[:, :1]), np.cumsum(falls - usual, axis=1)], axis=1)

    def by_start(starts: slice, end: int) -> Floats:
        return logsumexp(prior + gain[:, end, None] - gain[:, starts], 2)

    # A stretch that is over lasted two days or more. One that is not is likelier to be short, in a log read daily.
    over = logsumexp(prior + gain[:, 2:-1] + np.logaddexp.accumulate(-gain[:, :-3], axis=1), (0, 2))
    over += np.log((1 - _ONGOING) / ((days - 1) * (days - 2) / 2))
    length = np.arange(days - 1, 0, -1)
    recency = length * 0.5**length / 2 + 0.5 / length / np.sum(1 / length)
    recency = recency / recency.sum() + is_likely_start[1:]
    ongoing = by_start(slice(1, days), days) + np.log(_ONGOING * recency / recency.sum())
    ends = np.r_[over, logsumexp(ongoing, (0, 1))]
    end = int(ends.argmax()) + 2
    fits = ongoing if end == days else by_start(slice(0, end - 1), end)
    start = int(logsumexp(fits, 0).argmax())
    return start + (end == days), end, list(FALLS)[fits[:, start].argmax()], float(logsumexp(ends, 0))
