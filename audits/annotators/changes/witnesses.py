"""Whether a fall is the annotator's own, or comes from the pairs, the company or a taste.

The witnesses of a stretch are other people's trusted votes on its pairs. If the pairs got harder, they fell too.
"""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.annotators.careless.minorities import has_a_view
from prefaudit.audits.annotators.careless.side_habits import BALANCED_PANEL, ONE_SIDED, left_by_placement
from prefaudit.audits.annotators.careless.signal import PairVotes
from prefaudit.audits.annotators.changes.forecasts import Forecasts, log_likelihoods
from prefaudit.audits.annotators.changes.scan import Stretch
from prefaudit.audits.annotators.changes.workdays import Lookup, Workdays
from prefaudit.audits.core.context import Context
from prefaudit.stats.agreement import from_others
from prefaudit.stats.records import LEAST_VOTES
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, joint_codes

_EASE, _SKILL = np.linspace(0, 1, 21), np.linspace(0, 2, 21)
_SURE = 2.33
"""Standard errors, for a one-sided p-value of 0.01."""
_NOTICEABLE, _CLEAR = 1.0, 3.5
"""Log-likelihood ratios."""
_AS_EASY, _MUCH_OF_THE_PANEL = 0.7, 0.4
_FEW_PEERS = 2
_VOTES_PER_RECURRING_PROMPT = 2
_VOTES_TO_SHOW_A_HABIT = 20


@dataclass(frozen=True)
class Testimony:
    strength: float = 0.0
    """The log-likelihood ratio for the suspects' having fallen further than the witnesses."""
    kept_up: bool = False
    """The witnesses did as well as they usually do."""
    fell_too: bool = True
    """They did clearly worse. A few witnesses may show neither."""


class Witnesses:
    def __init__(self, context: Context, days: Workdays, forecasts: Forecasts, stretches: list[Stretch]) -> None:
        log = days.log
        self._context, self._days, self._log, self._forecasts = context, days, log, forecasts
        self._can_testify = forecasts.trusted & (forecasts.margin != 0) & (forecasts.slope > 0)
        self._suspected = np.array(
            [(each.annotator, days.time[each.rows].min(), days.time[each.rows].max()) for each in stretches]
        )
        self._is_shared = from_others(log, np.ones((len(log), 1)))[:, 0] > 0
        recur = log.has("prompt") and len(log) >= _VOTES_PER_RECURRING_PROMPT * distinct(log.prompt)
        self._pairs = Lookup(log.response_pair)
        self._stand_in = Lookup(log.prompt if recur else joint_codes(days.task, days.date))
        self._sided, self._is_randomised = (
            days.weight * log.decisive * log.shown,
            log.equals("display_order", "randomised"),
        )
        counts = {
            "all": log.weight,
            "suspect": log.weight * ~forecasts.trusted,
            "sided": self._sided * forecasts.trusted,
            "lefts": self._sided * forecasts.trusted * log.left_credit,
        }
        self._by_date = {name: np.bincount(days.date, votes).astype(float) for name, votes in counts.items()}

    def usual_work(self, stretch: Stretch) -> Ints:
        rows = self._days.rows_of(stretch.annotator)
        return rows[self._forecasts.trusted[rows]]

    def shows_care(self, rows: Ints, stretch: Stretch) -> bool:
        """Whether these other votes of theirs are free of the stretch's fault."""
        log, weight = self._log, self._days.weight[rows] * self._log.decisive[rows]
        if stretch.fall in ("left", "right") and not self._forecasts.margin[rows].any():
            is_enough = weight.sum() >= _VOTES_TO_SHOW_A_HABIT
            return bool(is_enough and abs(weight @ log.left_credit[rows] / weight.sum() - 0.5) < BALANCED_PANEL - 0.5)
        return max(self._above_chance(rows), self._above_chance(rows[log.gold[rows]])) > _SURE

    def fell_on_gold(self, stretch: Stretch) -> bool:
        """Which no taste explains."""
        rows = stretch.rows[self._log.gold[stretch.rows]]
        return bool(self._fit(rows, np.ones(1), scale=self._forecasts.slope[rows])[0] < -_NOTICEABLE)

    def against(self, stretches: list[Stretch]) -> Testimony:
        (ordinary, agreeing), (gold, passing) = (self._on(stretches, on_gold=each) for each in (False, True))
        shortfall = sum(each.max() - each[-1] for each in (agreeing, passing))
        kept_up = agreeing[-1] + passing[-1] > 0 and shortfall < ordinary + gold + _NOTICEABLE
        if any(map(self._was_hard_for_all, stretches)) or not (agreeing.any() or passing.any()):
            return Testimony(ordinary + gold)
        return Testimony(ordinary + gold, bool(kept_up), not kept_up and shortfall >= _CLEAR)

    def _was_hard_for_all(self, stretch: Stretch) -> bool:
        """Then the witnesses are only those who suffered least."""
        meanwhile = self._meanwhile(stretch)
        if meanwhile["suspect"].sum() > _MUCH_OF_THE_PANEL * meanwhile["all"].sum():
            return True
        gold, ease, usual = self._log.gold, self._forecasts.ease, self.usual_work(stretch)
        kinds = ((stretch.rows[gold[stretch.rows] == each], usual[gold[usual] == each]) for each in (False, True))
        return any(len(now) and len(then) and ease[now].mean() < _AS_EASY * ease[then].mean() for now, then in kinds)

    def _on(self, stretches: list[Stretch], *, on_gold: bool) -> tuple[float, Floats]:
        """The log-likelihood ratio for falling further than the witnesses, and theirs for each `_EASE`.

        Both the ease of the pairs and the usual skill of the suspects are fitted, under each hypothesis.
        """
        parts = [self._like_for_like(stretch, on_gold=on_gold) for stretch in stretches]
        rows, usual, share, witnesses = (np.concatenate(each) for each in zip(*parts, strict=True))
        if not len(rows) or not len(witnesses):
            return 0.0, np.zeros(len(_EASE))
        # Two witnesses' agreement is counted under both.
        ease = self._testimony(np.unique(witnesses)) / (1 if on_gold else 2)
        before = self._fit(usual, _SKILL, share)
        during = self._fit(rows, np.outer(_SKILL, _EASE).ravel()).reshape(len(_SKILL), len(_EASE))
        alike, worse = ((before[:, None] + ease + own).max() for own in (during, np.maximum.accumulate(during, axis=1)))
        return float(worse - alike), ease

    def _beyond_suspicion(self, stretch: Stretch) -> Mask:
        """By annotator code. The good days of someone who is suspected at the same time would be a biased sample."""
        time, clear = self._days.time[stretch.rows], np.ones(self._days.owner[-1] + 1, dtype=bool)
        suspect, first, last = self._suspected.T
        clear[suspect[(first <= time.max()) & (last >= time.min())].astype(np.int64)] = False
        clear[stretch.annotator] = False
        return clear

    def _like_for_like(self, stretch: Stretch, *, on_gold: bool) -> tuple[Ints, Ints, Floats, Ints]:
        """The votes in the stretch that can be compared, their usual ones with how far each counts, and witnesses."""
        log, clear = self._log, self._beyond_suspicion(stretch)
        rows, usual = (each[log.gold[each] == on_gold] for each in (stretch.rows, self.usual_work(stretch)))

        def sharing(unit: Lookup, own: Ints) -> Ints:
            others = unit.rows(unit.codes[own])
            return others[self._can_testify[others] & (log.gold[others] == on_gold) & clear[log.annotator[others]]]

        unit, witnesses = self._pairs, sharing(self._pairs, rows)
        if on_gold:
            return rows[self._is_shared[rows]], usual, np.ones(len(usual)), witnesses
        # Items that recur are as far apart for one person as for another, unless the very same pairs say otherwise.
        if self._context.regime == "arena" and self._testimony(witnesses)[-1] >= 0:
            unit, witnesses = self._stand_in, sharing(self._stand_in, rows)
        elif len(peers := np.unique(log.annotator[witnesses])) <= _FEW_PEERS:
            # Two new teammates may simply share another taste.
            met = sharing(unit, usual)
            usual = usual[np.isin(unit.codes[usual], unit.codes[met[np.isin(log.annotator[met], peers)]])]
        rows, share = _same_tasks(self._days.task, rows[np.isin(unit.codes[rows], unit.codes[witnesses])], usual)
        return rows, usual, share, sharing(unit, rows)

    def clicks_one_side(self, stretch: Stretch) -> bool:
        """Whether they did in this stretch, and the placement of their pairs does not explain it."""
        log, rows = self._log, stretch.rows

        def share(lefts: Floats, votes: Floats) -> float:
            if votes.sum() < LEAST_VOTES:
                return np.nan
            return float((lefts if stretch.fall == "left" else votes - lefts).sum() / votes.sum())

        votes, placement = self._sided[rows], self._context.once(left_by_placement)[rows]
        own = share(votes * log.left_credit[rows], votes)
        placed = share(votes * np.nan_to_num(placement), votes * ~np.isnan(placement))
        panel = share(self._meanwhile(stretch)["lefts"], self._meanwhile(stretch)["sided"])
        is_own_doing = panel <= BALANCED_PANEL and not own - placed < (own - 0.5) / 2
        return own > ONE_SIDED and (is_own_doing or bool(self._is_randomised[rows].all()))

    def have_a_view(self, stretches: list[Stretch]) -> Mask:
        """For each: in the stretch they oppose the panel, follow a taste of their own, or follow one another."""
        log, codes = self._log, [stretch.annotator for stretch in stretches]
        suspects = np.isin(np.arange(log.annotator.max() + 1), codes)
        kept = self._forecasts.trusted & ~suspects[log.annotator]
        kept[np.concatenate([stretch.rows for stretch in stretches])] = True
        kept &= log.decisive & ~log.gold & (self._days.weight > 0)
        opposed = np.array([self._above_chance(each.rows[~log.gold[each.rows]]) < -_SURE for each in stretches])
        if not kept[suspects[log.annotator]].any():
            return opposed
        work = log.select(kept)
        votes = PairVotes.of(work, log.annotator[kept])
        return opposed | has_a_view(work, votes, suspects, suspects, self._context.reward_options)[codes]

    def _meanwhile(self, stretch: Stretch) -> dict[str, Floats]:
        dates = self._days.date[stretch.rows]
        return {name: votes[dates.min() : dates.max() + 1] for name, votes in self._by_date.items()}

    def _above_chance(self, rows: Ints) -> float:
        margin, weight = self._forecasts.margin[rows], self._days.weight[rows]
        return float(weight @ margin / np.sqrt(weight @ margin**2 + 1e-9))

    def _testimony(self, rows: Ints) -> Floats:
        return self._fit(rows, _EASE, scale=self._forecasts.slope[rows])

    def _fit(self, rows: Ints, slopes: Floats, share: Floats | float = 1.0, scale: Floats | float = 1.0) -> Floats:
        margin, weight = self._forecasts.margin[rows] * scale, self._days.weight[rows] * share
        return log_likelihoods(np.zeros(len(rows), dtype=np.int64), margin, weight, slopes, 1)[0]


def _same_tasks(task: Ints, rows: Ints, usual: Ints) -> tuple[Ints, Floats]:
    """The rows whose subset and guideline the usual work has too, and weights that give that work the same mix.

    Someone may side with the panel on one subset and never have done so on another.
    """
    now, then = (
        np.bincount(task[each], minlength=task[np.r_[rows, usual]].max(initial=0) + 1) for each in (rows, usual)
    )
    rows = rows[then[task[rows]] > 0]
    if not len(rows):
        return rows, np.zeros(len(usual))
    typical = np.median(then[task[rows]] / now[task[rows]])
    return rows, np.minimum(1, typical * now[task[usual]] / then[task[usual]])
