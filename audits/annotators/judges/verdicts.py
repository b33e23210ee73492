"""The verdict on each judge, and on each item under it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from prefaudit.audits.annotators.judges.comparisons import Compared, Comparison, Rating
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict, worst
from prefaudit.stats.estimate import Estimate

_OTHER_QUESTIONS = 3
"""Favouring itself has a judge's whole rate. Favouring its family, misrating any item and agreement share another."""
_LOOSER = 2
"""It is enough that a subset, a guideline or an unrelated item rules out this many times the threshold."""


@dataclass(frozen=True)
class Ruling:
    comparison: Comparison
    agreement: Verdict
    items: dict[str, Verdict]

    @property
    def verdict(self) -> Verdict:
        """Judges may all share a bias, so only people can clear one."""
        is_whole = self.comparison.with_people and self.comparison.unrated == 0
        return worst([self.agreement, *self.items.values(), "clear" if is_whole else "inconclusive"])

    def ratings(self, verdict: Verdict) -> list[Rating]:
        return [rating for rating in self.comparison.ratings if self.items[rating.item] == verdict]


@dataclass(frozen=True)
class Decision:
    rulings: list[Ruling]

    @property
    def verdict(self) -> Verdict:
        return worst(ruling.verdict for ruling in self.rulings)


def decide(compared: Compared, rule: DecisionRule) -> Decision:
    by_judge: dict[str, list[Comparison]] = {}
    for each in compared.comparisons:
        by_judge.setdefault(each.judge, []).append(each)
    rule = rule.for_each_judge(len(by_judge))
    return Decision([ruling for own in by_judge.values() for ruling in _of_one_judge(own, rule)])


def _of_one_judge(comparisons: list[Comparison], rule: DecisionRule) -> list[Ruling]:
    parts = len({each.part for each in comparisons}) - 1
    whole = replace(rule, alpha=rule.alpha * (2 / 3 if parts else 1))
    with_people = {each.part: each for each in comparisons if each.with_people}
    rulings = []
    for each in comparisons:
        own = rule.shared_by(3 * parts) if each.part else whole
        items = {rating.item: _of_item(rating, each, own) for rating in each.ratings}
        agreement = _of_agreement(each, own.shared_by(_OTHER_QUESTIONS))
        ruling = Ruling(each, agreement, items)
        if not each.with_people and with_people:
            # Where people voted too, the other judges count only for a flag that the people do not contradict.
            ruling = replace(
                ruling, items=items | dict.fromkeys(_contradicted(each, with_people[each.part]), "inconclusive")
            )
            if ruling.verdict != "flag":
                continue
        rulings.append(ruling)
    return rulings


def _contradicted(among_judges: Comparison, with_people: Comparison) -> Iterator[str]:
    """The items whose gap beside the other judges is larger than the people's votes allow."""
    theirs = {rating.item: rating.gap.unexplained for rating in with_people.ratings}
    for rating in among_judges.ratings:
        gap, by_people = rating.gap.unexplained.value, theirs.get(rating.item)
        if by_people and (gap - by_people.value) * (1 if gap > 0 else -1) > by_people.margin():
            yield rating.item


def is_loose(comparison: Comparison, rating: Rating | None = None) -> bool:
    """Whether the judge's agreement, or its `rating` of an item, is cleared by the looser threshold."""
    return bool(comparison.part) or bool(rating and not rating.kinship)


def loosened(rule: DecisionRule, loosely: bool) -> DecisionRule:
    return replace(rule, threshold=_LOOSER * rule.threshold, stricter=rule.threshold) if loosely else rule


def _of_agreement(comparison: Comparison, rule: DecisionRule) -> Verdict:
    found, loosely = comparison.stand_in, is_loose(comparison)
    # Judges that agree with each other better than with this one may only be more alike.
    if not comparison.with_people or found is None or found.difference is None:
        return "inconclusive"
    shortfall = found.difference.scaled(-1)
    if shortfall.value > 0 and rule.two_sided(shortfall, 0) == "flag":
        return "flag"
    # A coin agrees with people who guess as well as they agree with each other.
    beats_a_coin = found.agreement.value - rule.margin(found.agreement) > 0.5
    return "clear" if beats_a_coin and loosened(rule, loosely).at_most(shortfall) == "clear" else "inconclusive"


def _of_item(rating: Rating, comparison: Comparison, rule: DecisionRule) -> Verdict:
    gap, loosely = rating.gap, is_loose(comparison, rating)
    if rating.is_self_preference:
        alike = sum(each.kinship == rating.kinship for each in comparison.ratings)
        # The direction was named in advance, so the test is one-sided.
        rule = replace(rule, alpha=2 * rule.alpha / alike / (1 if rating.kinship == "itself" else _OTHER_QUESTIONS))
    else:
        rule = rule.shared_by(_OTHER_QUESTIONS * len(comparison.ratings))
    if rating.without_each != [] and are_flagged([*gap.estimates, *(rating.without_each or ())], rule):
        return "flag"
    verdicts = {loosened(rule, loosely).two_sided(each, 0) for each in (*gap.beyond_sharpness, *gap.beyond_habits)}
    return "clear" if verdicts == {"clear"} and rating.without_each is None else "inconclusive"


def are_flagged(estimates: list[Estimate], rule: DecisionRule) -> bool:
    """All of them, and in one direction."""
    return len({each.value > 0 for each in estimates}) == 1 and all(
        rule.two_sided(each, 0) == "flag" for each in estimates
    )
