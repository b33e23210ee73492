"""A comparison of groups, or a search for camps, as a finding."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from prefaudit.audits.bias.groups.comparison import Decision, DifferenceInWeights, Reversal
from prefaudit.audits.bias.groups.examples import opposite_picks
from prefaudit.audits.core import gauges
from prefaudit.audits.core.decision import SMALL_PANEL, DecisionRule
from prefaudit.audits.core.finding import Chart, CurveChart, Finding, Gauge, IntervalChart, Row, Verdict
from prefaudit.audits.core.remedies import if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.numerals import fixed
from prefaudit.reward.tastes import Tastes
from prefaudit.stats.metric import Metric
from prefaudit.stats.multiplicity import SUGGESTIVE
from prefaudit.text import counted, listed, short_name
from prefaudit.votes.arrays import Floats

ADD_GROUPS = "Add a column named group, with each annotator's team, locale or expertise."
_NO_CAMPS = Metric("Camps with opposite tastes found", "count", 0)
_CAMPS_METHOD = (
    "Annotators are placed on the main axis of their disagreement, found without them. Camps need a gap along that "
    "axis, a difference beyond one side being noisier, and a better fit to the votes than any single-peaked spread of "
    "tastes gives."
)
_METHOD = (
    "Annotators, not votes, are shuffled between groups, within pools that shared work, after allowing for some being "
    "noisier or leaning to one side. Each group's weights are partially pooled towards the others'. A reversal is "
    "listed only if the groups differ overall and it survives a test clustered by annotator, with false discoveries "
    "controlled."
)


def of_groups(decided: Decision, rule: DecisionRule) -> Finding:
    verdict, comparison, group = decided.verdict, decided.comparison, decided.deciding.group
    distance = Metric("Typical difference in a pair's win probability", "share", *decided.deciding.distance)
    metrics, tables, reversals = {}, {}, []
    if found := decided.in_weights:
        metrics = _metrics(found)
        if verdict == "flag" and found is decided.deciding:
            reversals = [_reversal(reversal, group) for reversal in found.clearest]
        tables = {
            "reversals": reversals,
            "partially_pooled_weights": _pooled_weights(found, comparison.tastes, comparison.groups),
        }
    method = _METHOD
    if comparison.on_pairs:
        metrics["shared_pairs_p"] = Metric(
            "Disagreement on shared pairs, p-value", "number", comparison.on_pairs.p_value
        )
        method += " Shared pairs are also tested for disagreement beyond each side's own noise."
    rest = short_name(next(iter(comparison.groups))) if comparison.is_of_two else "the rest"
    value, low, high = (fixed(100 * end, 1) for end in decided.deciding.distance)
    sides, gap = f"{short_name(group)} and {rest}", f"typically differs by {value} points ({low} to {high})"
    summary = f"Between {sides}, a response's chance of winning {gap}."
    if verdict == "flag":
        summary = f"Tastes differ between {sides}: a response's chance of winning {gap}."
    if reversals:
        summary += (
            f" They are shown to lean opposite ways in {counted(metrics['surviving_reversals'].value, 'case')},"
            f" most clearly on {reversals[0].name}."
        )
    elif verdict != "flag":
        outcome = "ruled out" if verdict == "clear" else "neither shown nor ruled out"
        summary += f" A difference of {rule.points} is {outcome}."
    weights = [(f"{row.name}: {metric.label}", metric) for row in reversals[:4] for metric in row.metrics.values()]
    charts: list[Chart] = [
        IntervalChart("How far tastes differ", "Difference in win probability", [(group, distance)], rule.threshold),
        IntervalChart("The clearest reversals", "Log-odds", weights, 0.0),
    ]
    return Finding(
        verdict,
        summary,
        _advice(verdict, rule),
        method,
        metrics | {"distance": distance},
        tables,
        charts[::-1] if reversals else charts,
        examples=opposite_picks(decided) if verdict == "flag" else {},
        gauge=gauges.at_most(distance.labelled("Groups' gap in the chance of a win"), verdict, rule, _doubt(decided)),
    )


def _advice(verdict: Verdict, rule: DecisionRule) -> str:
    if verdict == "clear":
        return NOTHING_TO_CHANGE
    if verdict == "flag":
        more = if_collecting(rule, "say in the guideline which you want.")
        return (
            "Decide whose taste you want, since a model trained on all the votes follows whichever group cast more. "
            f"Then keep that group's votes, weight the groups, or train a model for each. Neither group is wrong.{more}"
        )
    more = "add annotators to the smaller group, and give them the same pairs as the rest."
    return "Pool the groups' votes, since no difference is shown." + if_collecting(rule, more)


def _doubt(decided: Decision) -> str:
    """What keeps a small difference from being clear."""
    if not decided.in_weights:
        return "ruling it out takes the responses' texts or features"
    if decided.comparison.tastes.annotators <= SMALL_PANEL:
        return f"ruling it out takes over {SMALL_PANEL} annotators"
    on_pairs = decided.comparison.on_pairs
    return "pairs that both groups saw hint at a difference" if on_pairs and on_pairs.p_value < SUGGESTIVE else ""


def _metrics(found: DifferenceInWeights) -> dict[str, Metric]:
    metrics = {
        "permutation_p": Metric("Permutation test, p-value", "number", found.permutation_p),
        "tau": Metric("SD of groups' offsets, log-odds", "number", found.tau),
    }
    if found.correlation is not None:
        metrics["score_correlation"] = Metric("Correlation of the two sides' weights", "number", found.correlation)
    return metrics | {
        "reversals": Metric("Pairs or features on which the sides reverse", "count", found.reversals),
        "surviving_reversals": Metric("Of which survive testing", "count", found.surviving),
    }


def _reversal(reversal: Reversal, group: str) -> Row:
    labels = {"group": short_name(group, 20), "rest": "the rest"}
    return Row(
        " v ".join(short_name(subject, 30) for subject in reversal.subjects),
        {
            key: Metric(label, "log_odds", value, value - margin, value + margin)
            for (key, label), (value, margin) in zip(labels.items(), reversal.weights, strict=True)
        },
    )


def _pooled_weights(found: DifferenceInWeights, tastes: Tastes, groups: Iterable[str]) -> list[Row]:
    most_varied = np.argsort(-np.ptp(list(found.pooled.values()), axis=0), kind="stable")[:200]
    return [
        Row(tastes.names[i], {name: Metric(short_name(name, 20), "log_odds", found.pooled[name][i]) for name in groups})
        for i in most_varied
    ]


def of_camps(decided: Decision, places: Floats, rule: DecisionRule) -> Finding:
    """`places` has each annotator's place on the main axis of disagreement."""
    finding, tastes = of_groups(decided, rule), decided.comparison.tastes
    larger, smaller = decided.comparison.groups.values()
    codes = np.flatnonzero(smaller)
    names = tastes.log.annotator_names(codes)
    members = [
        Row(name, {"votes": Metric("Decisive votes", "count", tastes.votes[code])})
        for name, code in zip(names, codes, strict=True)
    ]
    examples = listed([short_name(name) for name in names], most=3)
    opening = (
        f"Annotators fall into two camps with different tastes, of {larger.sum():,} and {len(codes):,} ({examples})."
    )
    return replace(
        finding,
        summary=f"{opening} {finding.summary}",
        method=f"{_CAMPS_METHOD} {finding.method}",
        tables=finding.tables | {"smaller_camp": members},
        charts=[_spread_chart(places), *finding.charts],
    )


def of_no_camps(places: Floats, p_value: float) -> Finding:
    return Finding(
        "inconclusive",
        f"No hidden camps show among {len(places):,} annotators. Small or overlapping ones would be missed.",
        ADD_GROUPS,
        _CAMPS_METHOD,
        {
            "camps_p": Metric("Gap between annotators, p-value", "number", p_value),
            "annotators": Metric("Annotators examined", "count", len(places)),
        },
        charts=[_spread_chart(places)],
        gauge=Gauge(_NO_CAMPS, note="without a group column, only a sharp split would show"),
    )


def of_one_axis(places: Floats) -> Finding:
    """It has no chart of the places, whose two peaks would be taken for camps."""
    return Finding(
        "inconclusive",
        f"Tastes differ strongly among {len(places):,} annotators, but two camps are not shown. "
        "An unbroken range of tastes along one axis explains their votes about as well, or better.",
        f"The pooled votes may suit neither end of that range. {ADD_GROUPS}",
        _CAMPS_METHOD,
        {"annotators": Metric("Annotators examined", "count", len(places))},
        gauge=Gauge(_NO_CAMPS, note="tastes differ widely, but not as two camps"),
    )


def _spread_chart(place: Floats) -> CurveChart:
    counts, edges = np.histogram((place - place.mean()) / (place.std() or 1), bins=10)
    points = [
        (middle, Metric("Annotators", "count", count))
        for middle, count in zip((edges[1:] + edges[:-1]) / 2, counts, strict=True)
    ]
    return CurveChart(
        "Camps would show as two peaks", "Place on the main axis of disagreement, SDs", "Annotators", {"all": points}
    )
