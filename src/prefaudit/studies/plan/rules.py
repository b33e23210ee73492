"""Rules that remove people, and why a plan refuses to recommend one."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from prefaudit.numerals import plain, with_unit
from prefaudit.simulator.annotators import Status
from prefaudit.simulator.scenario_file import validate
from prefaudit.simulator.schema import Scenario
from prefaudit.studies.plan.trials import Scores, Trials, replicates_for
from prefaudit.studies.plan.unknowns import Doubt, Unknowns
from prefaudit.studies.robustness import SCREENING, is_complete, mean_lead
from prefaudit.votes.arrays import Floats

_CONFIRMING = 24
_LEVEL = 0.95

Reason = Literal["unmeasured gold", "too few gold pairs", "wrongful removals", "unfinished campaigns"]


@dataclass(frozen=True)
class Rule:
    choice: Literal["firing", "qualification"]
    words: str
    status: Status
    """Of those whom it removes."""
    gold_votes: int = 0
    """That it takes before it decides about a person."""
    gold_share: float = 0.0


@dataclass(frozen=True)
class Refusal:
    rule: Rule
    reason: Reason
    honest: float | None = None
    """Removed by this rule in an average campaign, where that was simulated."""
    careless: float | None = None
    doubt: Doubt | None = None
    """The end of an assumed value's range at which it was found, if it took one."""
    is_late: bool = False
    """Whether it was found only in the finished protocol."""

    def recounted(self, scores: Scores) -> "Refusal":
        """With the counts of these campaigns, where they show the same fault, so that a plan gives one figure."""
        as_stated = self.reason == "wrongful removals" and not (self.doubt or self.is_late) and scores.deliveries
        return (as_stated and _on_average(self.rule, scores)) or self


def rules_of(scenario: Scenario) -> list[Rule]:
    """Each is judged alone, so that a fair test cannot hide an unfair firing rule."""
    protocol, rules = scenario.protocol, []
    if test := protocol.qualification:
        rules.append(Rule("qualification", f"{test.pass_mark:.0%} of {test.tasks} gold", "failed the test", test.tasks))
    if (removal := protocol.removal) and removal.gold_accuracy:
        words = f"under {removal.gold_accuracy:.0%} after {removal.after_gold} gold"
        rules.append(Rule("firing", words, "removed for gold", removal.after_gold, protocol.gold))
    if removal and removal.seconds:
        rules.append(Rule("firing", f"faster than {with_unit(plain(removal.seconds), 'second')}", "removed for speed"))
    return rules


def without(scenario: Scenario, rule: Rule) -> Scenario:
    keys: dict[str, Any] = {f"protocol.{'qualification' if rule.choice == 'qualification' else 'removal'}": "none"}
    if sum(other.choice == rule.choice for other in rules_of(scenario)) > 1:
        keys = {f"protocol.removal.{'gold_accuracy' if rule.gold_votes else 'seconds'}": 0}
    return validate(scenario.model_dump(), keys)


@dataclass
class Vetting:
    """A rule passes only if it is shown to remove no more honest people than careless ones, on gold that is known."""

    trials: Trials
    unknowns: Unknowns
    exempt: frozenset[str]
    """The choices whose rules the user has kept, or has asked to have considered."""
    _barred: dict[Rule, Refusal] = field(default_factory=dict)

    def in_advance(self, scenario: Scenario) -> Refusal | None:
        """What can be said without simulating."""
        found = (self._barred.get(rule) or self._about_gold(rule, scenario) for rule in self._rules(scenario))
        return next(filter(None, found), None)

    def as_stated(self, scenario: Scenario) -> Refusal | None:
        return self.in_advance(scenario) or self._simulated(scenario, None)

    def at_every_end(self, scenario: Scenario) -> Refusal | None:
        ends = (Doubt(each, at) for each in self.unknowns.fitted_in(scenario) for at in each.others)
        return self.as_stated(scenario) or next(filter(None, (self._simulated(scenario, end) for end in ends)), None)

    def allowed(self, scenario: Scenario) -> tuple[Scenario, list[Refusal]]:
        """The scenario without those of its own rules that are refused."""
        refusals: list[Refusal] = []
        while refusal := self.as_stated(scenario):
            scenario, refusals = without(scenario, refusal.rule), [*refusals, refusal]
        return scenario, refusals

    def bars(self, chosen: Scenario, fresh: Scores) -> bool:
        """Whether the finished protocol has a rule to refuse. A change to the panel or the budget can make one so."""
        refusal = next(filter(None, (_on_average(rule, fresh) for rule in self._rules(chosen))), None)
        if refusal := refusal or self.at_every_end(chosen):
            self._barred[refusal.rule] = replace(refusal, is_late=True)
        return refusal is not None

    def objections(self, chosen: Scenario, fresh: Scores) -> list[Refusal]:
        """To the rules that are in the plan only because the user allowed them."""
        rules = [rule for rule in rules_of(chosen) if rule.choice in self.exempt]
        return [each for rule in rules for each in (self._about_gold(rule, chosen), _on_average(rule, fresh)) if each]

    def _rules(self, scenario: Scenario) -> list[Rule]:
        return [rule for rule in rules_of(scenario) if rule.choice not in self.exempt]

    def _about_gold(self, rule: Rule, scenario: Scenario) -> Refusal | None:
        if rule.gold_votes and not self.unknowns.gold_is_known:
            return Refusal(rule, "unmeasured gold")
        # The simulator shows a gold pair again, but a task sheet does not, so there the rule would never apply.
        return Refusal(rule, "too few gold pairs") if rule.gold_votes > scenario.protocol.gold_pairs else None

    def _simulated(self, scenario: Scenario, end: Doubt | None) -> Refusal | None:
        """More replicates are run only while the answer is unclear."""
        moved = end.assumed.at(end.at, scenario) if end else scenario
        for rule in self._rules(scenario):
            for count in (SCREENING, max(SCREENING, len(replicates_for(scenario, _CONFIRMING)))):
                if not (scores := self._finished(moved, count)):
                    to_blame = (each for each in self._rules(moved) if self._finished(without(moved, each), count))
                    return Refusal(next(to_blame, rule), "unfinished campaigns", doubt=end)
                honest, careless = _removed(rule, scores)
                _, low, high = mean_lead(careless - honest, _LEVEL)
                if low >= 0 or high < 0:
                    break
            if low < 0:
                return Refusal(rule, "wrongful removals", float(honest.mean()), float(careless.mean()), end)
        return None

    def _finished(self, scenario: Scenario, replicates: int) -> Scores | None:
        (scores,) = self.trials.score([scenario], range(replicates), "Counting whom a rule removes")
        return scores if is_complete(scores.quality) else None


def _removed(rule: Rule, scores: Scores) -> Floats:
    """A row of honest people and a row of careless ones, with a column for each campaign."""
    return np.array([(each.honest[rule.status], each.careless[rule.status]) for each in scores.deliveries], float).T


def _on_average(rule: Rule, scores: Scores) -> Refusal | None:
    honest, careless = _removed(rule, scores).mean(axis=1).tolist()
    return Refusal(rule, "wrongful removals", honest, careless) if honest > careless else None
