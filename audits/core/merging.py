"""One finding from many. A fault in any part is flagged, and the whole is clear only if every part is."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

from scipy.special import ndtri

from prefaudit.audits.core.audit import SUBSETS, AnyAudit
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import VERDICTS, Finding, Gauge, IntervalChart, Row, Verdict
from prefaudit.stats.estimate import Z_95
from prefaudit.stats.metric import Metric
from prefaudit.text import listed, short_name

_KINDS = {
    "subsets": ("subsets", "subset", "subset {}"),
    "guidelines": ("guidelines", "guideline", "guideline {}"),
    "weeks": ("weeks", "week", "the days {}"),
    "judges": ("judges", "judge", "{}"),
    "heavy voters": ("judges", "person with a tenth of the votes", "{}"),
    "others": ("others", "", "the people with under a tenth of the votes each"),
    "groups": ("groups", "group", "group {}"),
}
"""The table that lists each kind of part, what one is called, and how it is named."""


@dataclass(frozen=True)
class Part:
    kind: str
    name: str
    finding: Finding
    threshold: float
    is_cleared: bool
    """By its own threshold, or by the looser one that is enough for a part."""

    @property
    def title(self) -> str:
        return _KINDS[self.kind][2].format(short_name(self.name))

    @property
    def gauge(self) -> Gauge | None:
        return _of_part(self.finding.gauge, self.title)

    def row(self, headline: tuple[str, ...]) -> Row:
        metrics, is_voter = self.finding.metrics, _KINDS[self.kind][0] == "judges"
        shown = metrics if is_voter else {key: metrics[key] for key in headline if key in metrics}
        note = {"judges": "LLM judge", "heavy voters": "person"}.get(self.kind, "")
        return Row(self.name, shown, self.finding.verdict, note)


def with_parts(audit: AnyAudit, whole: Finding, parts: list[Part], rule: DecisionRule, subject: str) -> Finding:
    """`subject` says whose votes `whole` is."""
    headline = _headline(audit, [whole, *(part.finding for part in parts)])
    measured = [part for part in parts if part.finding.verdict != "not_measurable"]
    if not measured and whole.verdict != "clear":
        return whole
    if subject == "people":
        whole = replace(whole, summary=f"People's votes: {whole.summary}")
    tables: dict[str, list[Row]] = {}
    for part in parts:
        tables.setdefault(_KINDS[part.kind][0], []).append(part.row(headline))
    charts = {table: _chart(table, rows, headline, whole) for table, rows in tables.items() if table != "others"}
    each = listed([_KINDS[kind][1] for kind in dict.fromkeys(part.kind for part in parts) if kind != "others"])
    first = measured[0].finding if measured else whole
    finding = replace(
        whole,
        method=f"{whole.method or first.method} Each {each} is also tested separately.".lstrip(),
        metrics=whole.metrics or first.metrics,
        tables=whole.tables | tables,
        charts=[*whole.charts, *charts.values()],
    )
    spread = _spread(charts["subsets"].rows, rule.alpha) if "subsets" in charts else ""
    if flagged := _worst_first([part for part in parts if part.finding.verdict == "flag"]):
        stands = whole.verdict == "flag" and (subject != "judges" or all(part.kind != "judges" for part in flagged))
        summary = _flags(flagged, headline if audit.quotes_headline else (), 0 if stands else 1)
        advice = whole.advice if whole.verdict == "flag" else flagged[0].finding.advice
        if stands:
            # A judge's own summary is quoted beside the other judges', which its subsets would bury.
            summary = whole.summary if rule.of_part else f"{whole.summary}{spread} {summary}"
        else:
            finding = _illustrated_by(flagged[0], finding, charts.get(_KINDS[flagged[0].kind][0]))
        return replace(finding, verdict="flag", summary=summary, advice=advice)
    if whole.verdict == "not_measurable":
        told = f"{whole.summary} For {measured[0].title}: {measured[0].finding.summary}"
        return replace(finding, verdict="inconclusive", summary=told, gauge=measured[0].gauge)
    if whole.verdict != "clear":
        return replace(finding, summary=whole.summary + spread)
    if unsettled := [part for part in parts if not part.is_cleared]:
        names = listed([part.title for part in unsettled], most=4)
        summary = f"{whole.summary}{spread} That holds on average, and is not settled for {names}."
        note = f"fine overall, but not settled for {listed([part.title for part in unsettled], most=1)}"
        advice = f"For {unsettled[0].title}: {unsettled[0].finding.advice}"
        return replace(finding, verdict="inconclusive", summary=summary, advice=advice, gauge=_noted(whole.gauge, note))
    by_less = any(part.finding.verdict != "clear" or part.threshold != rule.threshold for part in parts)
    told = f"Each {each} is cleared too{', though some only by a looser threshold' if by_less else ''}."
    return replace(finding, summary=f"{whole.summary}{spread} {told}")


def _worst_first(parts: list[Part]) -> list[Part]:
    """Within each kind. Weeks stay in order, since the first is when the fault began."""
    kinds = list(dict.fromkeys(part.kind for part in parts))

    def excess(part: Part) -> float:
        return part.gauge.excess if part.gauge and part.kind != "weeks" else -math.inf

    return sorted(parts, key=lambda part: (kinds.index(part.kind), -excess(part)))


def _illustrated_by(part: Part, finding: Finding, chart: IntervalChart | None) -> Finding:
    """Where only a part is at fault, the whole's figure and pairs would not show it."""
    own = part.finding
    examples = {f"{subject}, for {part.title}": votes for subject, votes in own.examples.items()}
    charts = sorted(finding.charts, key=lambda each: each is not chart)
    # Leaving faulty rows out works wherever they are. Balancing the whole would not balance the part.
    mends_anywhere = own.remedy and not own.remedy.options and part.kind in SUBSETS
    remedy = finding.remedy if finding.verdict == "flag" else own.remedy if mends_anywhere else None
    return replace(finding, gauge=part.gauge, examples=examples or finding.examples, charts=charts, remedy=remedy)


def _of_part(gauge: Gauge | None, name: str) -> Gauge | None:
    return gauge and replace(gauge, part=", ".join(filter(None, (name, gauge.part))))


def _noted(gauge: Gauge | None, note: str) -> Gauge | None:
    return gauge and replace(gauge, note=note)


def _headline(audit: AnyAudit, findings: Iterable[Finding]) -> tuple[str, ...]:
    first = tuple(key for finding in findings for key in finding.metrics)[:1]
    return first if audit.headline is None else tuple(audit.headline)


def _flags(flagged: list[Part], headline: tuple[str, ...], most_told: int) -> str:
    def opening(part: Part) -> str:
        return f"Subset {short_name(part.name)}" if part.kind == "subsets" else f"For {part.title}"

    def briefly(part: Part) -> str:
        metric = next((part.finding.metrics[key] for key in headline if key in part.finding.metrics), None)
        return f"{part.title} ({metric.shown})" if metric else part.title

    told = [f"{opening(part)}: {part.finding.summary}" for part in flagged[:most_told]]
    rest = listed([briefly(part) for part in flagged[most_told:]], most=10)
    return " ".join([*told, *([f"It is also flagged for {rest}."] if rest else [])])


def _chart(table: str, rows: list[Row], headline: tuple[str, ...], whole: Finding) -> IntervalChart:
    key = next((key for key in headline if any(key in row.metrics for row in rows)), "")
    points = [(row.name, row.metrics[key]) for row in rows if key in row.metrics]
    title = "By voter" if table == "judges" else f"By {_KINDS[table][1]}"
    # The audit's own chart of this metric knows what is fair.
    like = (chart for chart in whole.charts if isinstance(chart, IntervalChart))
    reference = next((chart.reference for chart in like if whole.metrics.get(key) in dict(chart.rows).values()), None)
    points = points if table == "weeks" else sorted(points, key=lambda point: point[1].value)
    return IntervalChart(title, points[0][1].label if points else "", points, reference)


def _spread(measured: list[tuple[str, Metric]], alpha: float) -> str:
    """The clearest gap between two subsets. `alpha` is the chance of quoting one that is noise."""
    pairs = [(low, high) for low, high in combinations(measured, 2) if _separation(low[1], high[1])]
    if not pairs:
        return ""
    (lowest, low), (highest, high) = max(pairs, key=lambda pair: _separation(pair[0][1], pair[1][1]))
    # The clearest gap was picked among all pairs of subsets.
    if _separation(low, high) <= -ndtri(alpha / 2 / math.comb(len(measured), 2)):
        return ""
    return (
        f" {low.label}: {high.shown} for subset {short_name(highest)} and {low.shown} for subset {short_name(lowest)}."
    )


def _separation(low: Metric, high: Metric) -> float:
    """The gap in standard errors, as the intervals imply them; 0 without intervals. A share's may be cut at one end."""
    margins = []
    for metric in (low, high):
        if metric.low is None or metric.high is None or not math.isfinite(metric.value + metric.margin):
            return 0.0
        margins.append(max(metric.high - metric.value, metric.value - metric.low))
    return Z_95 * (high.value - low.value) / max(math.hypot(*margins), 1e-12)


def over_criteria(audit: AnyAudit, each: dict[str, Finding]) -> Finding:
    """The metrics are those of the criterion with the worst verdict, which the summary names first."""
    order = sorted(each, key=lambda name: VERDICTS.index(each[name].verdict))
    worst, verdicts = each[order[0]], {finding.verdict for finding in each.values()}
    verdict: Verdict = worst.verdict if worst.verdict == "flag" or len(verdicts) == 1 else "inconclusive"
    alike: dict[str, list[str]] = {}
    for name in order:
        if each[name].verdict == worst.verdict:
            alike.setdefault(each[name].summary, []).append(short_name(name))
    told = [f"On {listed(names)}: {summary}" for summary, names in list(alike.items())[:3]]
    untold = [name for name in order if each[name].summary not in list(alike)[:3]]
    told += [
        f"On {listed([short_name(name) for name in untold if each[name].verdict == other])}: {other.replace('_', ' ')}."
        for other in VERDICTS
        if any(each[name].verdict == other for name in untold)
    ]
    headline = _headline(audit, each.values())
    rows = [
        Row(name, {key: found.metrics[key] for key in headline if key in found.metrics}, found.verdict)
        for name, found in each.items()
    ]
    advised: dict[str, list[str]] = {}
    for name in order:
        if each[name].verdict == "flag":
            advised.setdefault(each[name].advice, []).append(short_name(name))
    on_each = " ".join(f"On {listed(names)}: {advice}" for advice, names in list(advised.items())[:3])
    method = max((finding.method for finding in each.values()), key=len)
    gauged = next((name for name in order if each[name].verdict != "not_measurable"), order[0])
    gauge, remedy = _of_part(each[gauged].gauge, short_name(gauged)), worst.remedy
    if each[gauged].verdict != verdict:
        gauge = _noted(gauge, f"not measurable on {short_name(order[0])}")
    if remedy:
        remedy = replace(remedy, options=("--criterion", order[0], *remedy.options))
    return replace(
        worst,
        gauge=gauge,
        remedy=remedy,
        verdict=verdict,
        summary=" ".join(told),
        advice=on_each if len(advised) > 1 else worst.advice,
        method=method,
        tables={"criteria": rows} | worst.tables,
        criteria=each,
    )
