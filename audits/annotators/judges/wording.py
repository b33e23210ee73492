"""What the audit `judges` says."""

from dataclasses import replace

from prefaudit.audits.annotators.judges.comparisons import Compared, Comparison, Rating
from prefaudit.audits.annotators.judges.evidence import Test, nearest_to_a_flag
from prefaudit.audits.annotators.judges.verdicts import Decision, Ruling, are_flagged
from prefaudit.audits.annotators.remedies import export_without_judges
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import VERDICTS, Finding, IntervalChart, Row
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.text import counted, listed, short_name, short_names

SHARE_PAIRS = "Have people vote on a few hundred of the judge's pairs, two people to a pair."
_METHOD = (
    "Each judge is set against the people, or else the judges of other families, on the pairs that both saw. A tie "
    "counts as half. An item's gap is its share of wins under the judge less that under them. What the judge's "
    "sharpness, its taste for a side and, if the log has lengths, its taste for length would add is fitted on the "
    "pairs without that item, and taken out. Intervals are clustered by prompt, and by person if people are a sample. "
    "A subset, a guideline or an item of another family is cleared by ruling out twice the threshold."
)
_MOST_TOLD = 3
_MOST_DRAWN = 12
_NOTABLE = 0.01
"""The p-value under which a gap that is not flagged is still explained."""


def describe(compared: Compared, decided: Decision, rule: DecisionRule) -> Finding:
    rulings = sorted(decided.rulings, key=lambda each: (VERDICTS.index(each.verdict), bool(each.comparison.part)))
    rated = sorted(((ruling, rating) for ruling in rulings for rating in ruling.comparison.ratings), key=_interest)
    rated = [(ruling, rating) for ruling, rating in rated if not ruling.comparison.part or _is_flagged(ruling, rating)]
    items = [_item_row(*each) for each in rated]
    judges = [_judge_row(ruling) for ruling in rulings]
    if decided.verdict == "flag":
        summary, advice = _flags(rulings, rated)
    elif decided.verdict == "clear":
        names = listed(list(dict.fromkeys(short_name(ruling.comparison.judge) for ruling in rulings)))
        summary = f"Neither a favoured item nor a shortfall in agreement is large enough to matter for {names}."
        summary, advice = f"{summary} {_agreement(rulings[0].comparison)}", NOTHING_TO_CHANGE
    else:
        summary, advice = _doubts(rulings, rated, replace(rule, alpha=_NOTABLE))
    differences = [(row.name, row.metrics["difference"]) for row in judges if "difference" in row.metrics]
    gaps = [(row.name, row.metrics["unexplained"]) for row in items]
    charts = [
        IntervalChart("Items under each judge", "Unexplained gap in wins", gaps[:_MOST_DRAWN], 0, rule.threshold),
        IntervalChart("Agreement", "Less the panel's own", differences[:_MOST_DRAWN], 0, rule.threshold),
    ]
    # The figures are those of the judge and the item that the summary names first.
    metrics = {
        key: metric.labelled(f"{row.name}: {metric.label.lower()}")
        for row in (*judges[:1], *items[:1])
        for key, metric in row.metrics.items()
        if metric.unit != "count"
    }
    tables = {"judges": judges, "items": items}
    finding = Finding(
        decided.verdict, summary, advice, _METHOD, metrics, tables, [each for each in charts if each.rows]
    )
    if decided.verdict != "flag":
        return replace(finding, gauge=nearest_to_a_flag(rulings, decided.verdict, rule))
    # The fault that the summary tells first.
    ruling, rating = rated[0] if rated and _is_flagged(*rated[0]) else (rulings[0], None)
    test = next(each for each in Test.all_of(ruling) if each.rating is rating)
    return replace(
        finding,
        charts=finding.charts if rating else finding.charts[::-1],
        examples=test.examples(),
        gauge=test.gauge("flag", rule),
        remedy=export_without_judges(compared.context),
    )


def _is_flagged(ruling: Ruling, rating: Rating) -> bool:
    return ruling.items[rating.item] == "flag"


def _interest(rated: tuple[Ruling, Rating]) -> tuple[bool, bool, bool, float]:
    ruling, rating = rated
    size = round(abs(rating.gap.raw.value), 9)
    return not _is_flagged(*rated), bool(ruling.comparison.part), not rating.kinship, -size


def _points(estimate: Estimate) -> str:
    return Metric.of("", "points", estimate).in_words


def _panel(comparison: Comparison) -> str:
    return "the people" if comparison.with_people else "the other judges"


def _item_row(ruling: Ruling, rating: Rating) -> Row:
    gap, comparison = rating.gap, ruling.comparison
    metrics = {
        "judge_share": Metric("Wins under the judge", "share", gap.panel_share + gap.raw.value),
        "panel_share": Metric("Wins under the panel", "share", gap.panel_share),
        "gap": Metric.of("Gap", "points", gap.raw),
        "unexplained": Metric.of("Unexplained gap", "points", rating.gap.unexplained),
        "pairs": Metric("Pairs", "count", gap.pairs),
    }
    note = ", ".join(filter(None, [rating.kinship, "" if comparison.with_people else "against judges", _scope(rating)]))
    return Row(f"{short_name(rating.item)} under {comparison.name}", metrics, ruling.items[rating.item], note)


def _judge_row(ruling: Ruling) -> Row:
    found, metrics = ruling.comparison.stand_in, {}
    if found:
        metrics["agreement"] = Metric.of("Agreement with the panel", "share", found.agreement)
        if found.matched and found.own and found.difference:
            metrics["matched"] = Metric.of("Agreement on twice-voted pairs", "share", found.matched)
            metrics["own_agreement"] = Metric.of("The panel's own agreement", "share", found.own)
            metrics["difference"] = Metric.of("Difference in agreement", "points", found.difference)
        metrics["pairs"] = Metric("Pairs", "count", found.pairs)
    return Row(ruling.comparison.name, metrics, ruling.verdict, f"against {_panel(ruling.comparison)}")


def _agreement(comparison: Comparison) -> str:
    found = comparison.stand_in
    if found is None:
        return f"For {comparison.name}, no pair is shared with a person who picked a side."
    opening = f"The judge {comparison.name} agrees with a person"
    if not (found.matched and found.own and found.difference):
        return (
            f"{opening} on {Metric.of('', 'share', found.agreement)} of votes. The people's own agreement is unknown."
        )
    return (
        f"{opening} on {found.matched.value:.1%} of votes, where two people agree on {found.own.value:.1%}. "
        f"The difference is {_points(found.difference)}."
    )


def _among_judges(rulings: list[Ruling]) -> str:
    whole = [each.comparison for each in rulings if not (each.comparison.with_people or each.comparison.part)]
    shares = sorted(each.stand_in.agreement.value for each in whole if each.stand_in)
    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in shares[:1] + shares[-1:])) or "none"
    return (
        f"Judges that share no pair with a person agree with the others on {span} of votes, and a bias that they all "
        "have would not show."
    )


def _shares(comparison: Comparison, rating: Rating) -> str:
    gap, item = rating.gap, short_name(rating.item)
    whom = f"{rating.kinship} ({item})" if rating.kinship else item
    return (
        f"{comparison.name} gives {whom} {gap.panel_share + gap.raw.value:.0%} of wins where {_panel(comparison)} "
        f"give it {gap.panel_share:.0%}{f', {_scope(rating)}' if rating.set_aside else ''}"
    )


def _scope(rating: Rating) -> str:
    return f"without the pairs of {listed(short_names(rating.set_aside))}" if rating.set_aside else ""


def _flags(rulings: list[Ruling], rated: list[tuple[Ruling, Rating]]) -> tuple[str, str]:
    """Each fault is told once, for the whole of a judge's votes if it is flagged there."""
    told: dict[tuple[str, str | None], str] = {}
    flagged = [each for each in rated if _is_flagged(*each)]
    for ruling, rating in flagged:
        fault = "Overrated" if rating.gap.raw.value > 0 else "Underrated"
        told.setdefault(
            (ruling.comparison.judge, rating.item),
            f"{'Self-preference' if rating.is_self_preference else fault}: {_shares(ruling.comparison, rating)}. "
            f"The judge's other habits leave {_points(rating.gap.unexplained)} of that gap unexplained.",
        )
    short = [ruling.comparison for ruling in rulings if ruling.agreement == "flag"]
    for comparison in short:
        told.setdefault((comparison.judge, None), _agreement(comparison))
    sentences, rest = list(told.values())[:_MOST_TOLD], list(told)[_MOST_TOLD:]
    if rest:
        judges = listed(list(dict.fromkeys(short_name(judge) for judge, _ in rest)))
        sentences.append(f"The tables have {counted(len(rest), 'more flag')}, for {judges}.")
    advice = {
        "Do not let a judge rate its own family: use people, or a judge from another, for those pairs.": any(
            rating.is_self_preference for _, rating in flagged
        ),
        "Read some pairs of each item named before you rank it by that judge.": any(
            not rating.is_self_preference for _, rating in flagged
        ),
        "Do not use a judge in place of people who agree better with each other.": bool(short),
        "The log has no texts or lengths, so a taste for length may be the cause.": any(
            not ruling.comparison.has_lengths for ruling, _ in flagged
        ),
        "The other judges may be the ones who are wrong, which people's votes would show.": any(
            not ruling.comparison.with_people for ruling, _ in flagged
        ),
    }
    return " ".join(sentences), " ".join(sentence for sentence, applies in advice.items() if applies)


def _doubts(rulings: list[Ruling], rated: list[tuple[Ruling, Rating]], rule: DecisionRule) -> tuple[str, str]:
    """The largest gap that a reader would take for a bias, and the first thing that stands in the way of a clear."""
    ruling = rulings[0]
    comparison = ruling.comparison
    sentences = [_agreement(comparison) if comparison.with_people else _among_judges(rulings)]
    doubtful = [each for each in rated if each[0].items[each[1].item] != "clear"]
    if notable := next((each for each in doubtful if are_flagged([each[1].gap.raw], rule)), None):
        sentences.append(f"The judge {_shares(notable[0].comparison, notable[1])}. {_why_not(*notable, rule)}")
    if comparison.unrated is None:
        sentences.append("The items do not recur, so self-preference is not measured.")
    elif comparison.unrated:
        sentences.append(f"Too few pairs are shared to test {counted(comparison.unrated, 'item')}.")
    elif comparison.with_people and not notable and (unsettled := ruling.ratings("inconclusive")):
        sentences.append(f"A bias is not ruled out for {listed([short_name(each.item) for each in unsettled], 3)}.")

    found = comparison.stand_in
    advice = ["Do not yet rely on the judge in place of people."]
    if comparison.unrated is None:
        advice = [] if ruling.agreement == "clear" else advice
        advice.append("To test for self-preference, name the model behind each response in left and right.")
    if rule.can_collect and not (comparison.unrated is None and ruling.agreement == "clear"):
        more = "have people and judges vote on more of the same pairs, from new prompts."
        has_own = comparison.with_people and found and found.own
        advice.append(f"If you collect more votes, {more if has_own else SHARE_PAIRS.replace('Have', 'have')}")
    return " ".join(sentences), " ".join(advice)


def _why_not(ruling: Ruling, rating: Rating, rule: DecisionRule) -> str:
    gap = rating.gap
    left = _points(gap.unexplained)
    if not are_flagged([gap.raw, *gap.beyond_sharpness], rule):
        return f"Being more or less decisive than they are could do that, and leaves {left} unexplained."
    if not are_flagged(gap.estimates, rule):
        return f"A taste for length or for one side could do that, and leaves {left} unexplained."
    if ruling.comparison.families == 1:
        return "With judges of only two families, nothing says which is off."
    if rating.without_each is not None and not are_flagged(rating.without_each, rule):
        return "That rests on one of the others, which may be the one that is off."
    return "That points to a bias, but a flag takes more evidence: a report makes many tests."
