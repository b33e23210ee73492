"""The figure and the votes that show best what was decided about the judges."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from prefaudit.audits.annotators.dissent import Dissent, filled
from prefaudit.audits.annotators.judges.comparisons import Rating
from prefaudit.audits.annotators.judges.verdicts import Ruling, is_loose, loosened
from prefaudit.audits.core import gauges
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.text import short_name
from prefaudit.votes.examples import Example


@dataclass(frozen=True)
class Test:
    """Of a judge's rating of one item or, without a `rating`, of its agreement with the people."""

    ruling: Ruling
    rating: Rating | None
    estimate: Estimate
    verdict: Verdict

    @classmethod
    def all_of(cls, ruling: Ruling) -> Iterator["Test"]:
        comparison = ruling.comparison
        for rating in comparison.ratings:
            yield cls(ruling, rating, rating.gap.unexplained, ruling.items[rating.item])
        if comparison.with_people and comparison.stand_in and comparison.stand_in.difference:
            yield cls(ruling, None, comparison.stand_in.difference, ruling.agreement)

    @property
    def nearness(self) -> float:
        """To a flag, in standard errors. Agreeing better than people do is no fault."""
        return round((abs(self.estimate.value) if self.rating else -self.estimate.value) / self.estimate.se, 6)

    def gauge(self, verdict: Verdict, rule: DecisionRule) -> Gauge:
        """`verdict` is the audit's."""
        comparison = self.ruling.comparison
        is_wider = verdict == "clear" and is_loose(comparison, self.rating)
        rule = loosened(rule.for_each_judge(1), is_wider)
        doubts = {
            "only people's votes can clear a judge": not comparison.with_people,
            "self-preference is not measured": comparison.unrated is None,
            "too few pairs to test every item": comparison.unrated,
        }
        doubt = next((doubt for doubt, holds in doubts.items() if holds), "")
        part = f"{short_name(self.rating.item)} under {comparison.name}" if self.rating else comparison.name
        if self.rating:
            label = "its own family" if self.rating.kinship == "its family" else self.rating.kinship or "one item"
            metric = Metric.of(f"Extra wins a judge gives {label}", "points", self.estimate)
            gauge = gauges.two_sided(metric, 0, verdict, rule, doubt)
        else:
            metric = Metric.of("Judge's agreement, less a person's", "points", self.estimate)
            gauge = gauges.at_least(metric, verdict, replace(rule, threshold=-rule.threshold), doubt)
        return replace(gauge, part=part, note="held to twice the threshold" if is_wider else gauge.note)

    def examples(self) -> dict[str, list[Example]]:
        comparison, log = self.ruling.comparison, self.ruling.comparison.log
        own, panel = comparison.votes()
        whose, way = "People" if comparison.with_people else "Other judges", ""
        if self.rating:
            on_left, on_right = log.items == log.item_names.get_loc(self.rating.item)
            is_favoured = self.estimate.value > 0
            own = own & (on_left != on_right) & (log.credit_of(on_left) == is_favoured)
            way = f" {'for' if is_favoured else 'against'} {short_name(self.rating.item)}"
        subject = f"votes by {comparison.name}{way} where {whose.lower()} disagreed"
        return filled({subject: Dissent.of(log, panel).examples(own, whose)})


def nearest_to_a_flag(rulings: list[Ruling], verdict: Verdict, rule: DecisionRule) -> Gauge | None:
    """For an audit that is not flagged. Tests that are unsettled come before those that are clear."""
    tests = [test for ruling in rulings if ruling.verdict == verdict for test in Test.all_of(ruling)]
    if tests:
        return max(tests, key=lambda test: (test.verdict == verdict, test.nearness)).gauge(verdict, rule)
    shared = [(each.comparison, each.comparison.stand_in) for each in rulings if each.comparison.stand_in]
    if not shared:
        return None
    comparison, found = min(shared, key=lambda each: (bool(each[0].part), each[1].agreement.value))
    whom = "people" if comparison.with_people else "other judges"
    note = "people's own agreement is unknown" if comparison.with_people else "only people's votes can clear a judge"
    return Gauge(Metric.of(f"A judge agrees with {whom}", "share", found.agreement), note=note, part=comparison.name)
