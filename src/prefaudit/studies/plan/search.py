"""The search for a protocol: coordinate ascent over its choices, on common random numbers.

Each step races the alternatives for one choice: paired replicates are added in stages, and a rival drops out once it
is behind. The best replaces the incumbent only if it gains by two standard errors, has no rule that is refused, can be
carried out, and does not hang on a value that was assumed.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from prefaudit.errors import InputError
from prefaudit.simulator.schema import Scenario
from prefaudit.stats.metric import Metric
from prefaudit.studies.intervals import student
from prefaudit.studies.plan.assumed import doubt_about
from prefaudit.studies.plan.choices import CHOICES, Change, changed, describe, steps
from prefaudit.studies.plan.rules import Refusal, Vetting, rules_of
from prefaudit.studies.plan.trials import Scores, replicates_for
from prefaudit.studies.plan.unknowns import Doubt, Need
from prefaudit.studies.replicates import gain_of
from prefaudit.votes.arrays import Floats

_HEAT, _SCREENING, _HALFWAY, _CONFIRMING = 4, 8, 16, 24
_STANDARD_ERRORS, _TO_STOP_EARLY = 2.0, 4.0
_REVISITED = ("votes a pair", "gold and firing")


@dataclass(frozen=True)
class Tried:
    change: str
    gain: Metric | None
    """In quality, over the best protocol at that point. None if it was refused in advance, or a campaign failed."""
    is_kept: bool
    doubt: Doubt | None = None
    """With `refusal` and `need`, why a change was not kept although it may gain."""
    refusal: Refusal | None = None
    need: Need | None = None


def search(start: Scenario, keep: Collection[str], vetting: Vetting) -> tuple[Scenario, list[Tried]]:
    trials = vetting.trials
    options, made, best = steps(start, trials.goal, keep), Change(), start
    if error := trials.score([start], replicates_for(start, _SCREENING), "Trying the scenario as it is")[0].error:
        raise InputError(error)
    tried: dict[str, list[Tried]] = {}
    taken_from: dict[str, Scenario] = {}
    for step in (*options, *_REVISITED):
        if taken_from.get(step) == best:
            continue
        rivals = {}
        for change in options[step]:
            rival = changed(start, made | change)
            if rival and describe(rival) != describe(best):
                rivals[_difference(rival, best)] = (rival, change)
        contest = _Contest(best, {name: rival for name, (rival, _) in rivals.items()}, start, vetting, step)
        results = contest.run()
        if winner := next((each.change for each in results if each.is_kept), None):
            best, made = rivals[winner][0], made | rivals[winner][1]
        tried[step] = [each for each in tried.get(step, []) if each.is_kept] + results
        taken_from[step] = best
    return best, [each for results in tried.values() for each in results]


@dataclass
class _Contest:
    best: Scenario
    rivals: dict[str, Scenario]
    start: Scenario
    vetting: Vetting
    step: str
    _scores: dict[str, tuple[Scores, Scores]] = field(default_factory=dict)
    """Each rival's and the incumbent's, on as many replicates as that rival has had."""

    def run(self) -> list[Tried]:
        """A few replicates pick the likeliest rival, and more decide. If it is ruled out, the next is tried."""
        refused = {name: each for name, rival in self.rivals.items() if (each := self.vetting.in_advance(rival))}
        settled = {name: Tried(name, None, False, refusal=refusal) for name, refusal in refused.items()}
        running = [name for name in self.rivals if name not in refused]
        for replicates, allowance in ((_HEAT, 1.0), (_SCREENING, 0.0)):
            self._score(running, replicates)
            running = [name for name in running if self._is_ahead(name, -allowance)]
        for name in sorted(running, key=lambda name: -self._leads(name).mean()):
            if not (outcome := self._decide(name)):
                break
            settled[name] = outcome
            if outcome.is_kept:
                break
        return [settled.get(name) or Tried(name, self._gain(name), False) for name in self.rivals]

    def _decide(self, name: str) -> Tried | None:
        """None if no gain is shown."""
        rival, vetting = self.rivals[name], self.vetting
        has_new_rules = rules_of(rival) != rules_of(self.best)
        if has_new_rules and (refusal := vetting.as_stated(rival)):
            return Tried(name, self._gain(name), False, refusal=refusal)
        if not self._is_confirmed(name):
            return None
        if need := vetting.unknowns.need_of(rival, self.best):
            return Tried(name, self._gain(name), False, need=need)
        if has_new_rules and (refusal := vetting.at_every_end(rival)):
            return Tried(name, self._gain(name), False, refusal=refusal)
        doubt = doubt_about(rival, self.best, vetting.unknowns, vetting.trials, len(self._scores[name][0].quality))
        return Tried(name, self._gain(name), not doubt, doubt)

    def _is_confirmed(self, name: str) -> bool:
        for replicates in (_SCREENING, _HALFWAY):
            self._score([name], replicates)
            if self._is_ahead(name, _TO_STOP_EARLY) or not self._is_ahead(name, 0.0):
                return self._is_ahead(name, 0.0)
        self._score([name], _CONFIRMING)
        return self._is_ahead(name, _STANDARD_ERRORS)

    def _score(self, names: list[str], usual: int) -> None:
        if names:
            scenarios, replicates = (
                [self.best, *(self.rivals[name] for name in names)],
                replicates_for(self.start, usual),
            )
            incumbent, *scores = self.vetting.trials.score(scenarios, replicates, f"Choosing {self.step}")
            self._scores |= {name: (each, incumbent) for name, each in zip(names, scores, strict=True)}

    def _leads(self, name: str) -> Floats:
        rival, incumbent = self._scores[name]
        return np.asarray((rival.surrogate - incumbent.surrogate)[np.isfinite(incumbent.surrogate)])

    def _is_ahead(self, name: str, standard_errors: float) -> bool:
        if self._scores[name][0].error or len(leads := self._leads(name)) < 2:
            return False
        lead = student(leads)
        return lead.value > standard_errors * lead.se

    def _gain(self, name: str) -> Metric | None:
        rival, incumbent = self._scores[name]
        return None if rival.error else gain_of(self.vetting.trials.goal.label, rival.quality - incumbent.quality)


def _difference(rival: Scenario, best: Scenario) -> str:
    now, then = describe(best), describe(rival)
    return "; ".join(f"{CHOICES[name]}: {then[name]}" for name in CHOICES if then[name] != now[name])
