"""Do different annotators give the same pair the same answer?"""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.annotators.dissent import Dissent, filled
from prefaudit.audits.annotators.lacks import ADD_OVERLAP
from prefaudit.audits.annotators.reliability import DIFFERENT_PROMPTS, gauge_of, reliability_advice, what_a_clear_takes
from prefaudit.audits.annotators.remedies import export_without_judges
from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import ANNOTATOR, SUBSETS, Audit, has_several_voters
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import SMALL_PANEL, DecisionRule
from prefaudit.audits.core.finding import Finding, IntervalChart, Row, Verdict, worst
from prefaudit.audits.core.remedies import ADD_PROMPTS, if_collecting
from prefaudit.errors import NotMeasurable
from prefaudit.numerals import fixed
from prefaudit.stats.agreement import agreement, answers, comparisons, from_others, krippendorff_alpha
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import clustered_rate
from prefaudit.stats.metric import Metric
from prefaudit.text import listed, short_name, short_names
from prefaudit.votes import parts
from prefaudit.votes.arrays import Mask, distinct, sum_by
from prefaudit.votes.clusters import by_annotator_and_content, by_content
from prefaudit.votes.examples import typical_examples
from prefaudit.votes.log import VoteLog

_MOST_PARTIES = 12
_LOW_ALPHA = 0.4
"""Under this, a clear is worded so that nobody takes it for praise. It changes no verdict."""
_METHOD = (
    "Every two votes by different annotators on the same two responses are compared. Krippendorff's alpha is nominal, "
    "with ties and 'both bad' as further answers: 0 is chance and 1 is perfect. "
    "Agreement is not accuracy: a shared bias raises it."
)


@dataclass(frozen=True)
class _Party:
    """A group, a judge or a busy person, set against the rest."""

    name: str
    agreement: Estimate
    vote_pairs: float
    is_judge_beside_people: bool


@dataclass(frozen=True)
class _Agreement:
    log: VoteLog
    """The people's votes, unless they met only the judges."""
    decisive: Estimate
    with_ties: Estimate
    vote_pairs: float
    alpha: Estimate | None
    groups: list[_Party]
    voters: list[_Party]
    everyone: VoteLog
    """With the judges."""
    context: Context


@dataclass(frozen=True)
class _Decision:
    verdict: Verdict
    of_the_panel: Verdict
    of_judges: dict[str, Verdict]


def _compared_votes(context: Context) -> VoteLog:
    everyone = context.everyone.ordinary
    return everyone.select(~everyone.identical)


def measure(context: Context) -> _Agreement:
    everyone = _compared_votes(context)
    for log in (everyone.people, everyone):
        own = answers(log)
        others = from_others(log, own)
        agreeing, compared = comparisons(own[:, :2], others[:, :2])
        if compared.any():
            break
    else:
        raise NotMeasurable("No two annotators picked a side on the same pair.", ADD_OVERLAP, takes_labelling=True)
    judges = parts.judges(everyone)
    voters = parts.by_voter(log, np.unique(log.annotator)) if log.panel_size <= SMALL_PANEL else parts.heavy_voters(log)
    return _Agreement(
        log,
        agreement(log, agreeing, compared),
        agreement(log, *comparisons(own, others)),
        compared.sum() / 2,
        krippendorff_alpha(log),
        _parties(log, dict(list(parts.groups(log).items())[:_MOST_PARTIES])),
        _parties(everyone, judges, against_people=not everyone.by_judge.all())
        + _parties(log, {name: rows for name, rows in voters.items() if name not in judges}),
        everyone,
        context,
    )


def _parties(log: VoteLog, rows: dict[str, Mask], *, against_people: bool = False) -> list[_Party]:
    own, pair, parties = answers(log)[:, :2], log.response_pair, []
    for name, inside in rows.items():
        rest = ~log.by_judge if against_people else ~inside
        agreeing, compared = comparisons(own * inside[:, None], sum_by(pair, own * rest[:, None])[pair])
        used = compared > 0
        if used.any():
            several = distinct(log.annotator[inside]) > 1
            clusters = (by_annotator_and_content(log) if several else by_content(log)).take(used)
            share = clustered_rate(agreeing[used] / compared[used], compared[used], clusters)
            parties.append(_Party(name, share, compared.sum(), against_people))
    return parties


def decide(found: _Agreement, rule: DecisionRule) -> _Decision:
    panel = rule.reliable(found.decisive, same_responses=found.log.knows_responses)
    judges = {party.name: rule.at_least(party.agreement) for party in found.voters if party.is_judge_beside_people}
    if not found.everyone.knows_responses:
        # Without prompts, two votes on the same items may be about different things.
        judges = {name: "inconclusive" if verdict == "flag" else verdict for name, verdict in judges.items()}
    return _Decision(worst([panel, *judges.values()]), panel, judges)


def describe(found: _Agreement, decided: _Decision, rule: DecisionRule) -> Finding:
    metrics = {
        "agreement": Metric.of("Agreement, both votes decisive", "share", found.decisive),
        "agreement_with_ties": Metric.of("Agreement, ties as a third answer", "share", found.with_ties),
        "vote_pairs": Metric("Pairs of decisive votes compared", "count", found.vote_pairs),
    }
    summary = f"Two annotators who both pick a side agree on {metrics['agreement']} of pairs, where guessing gives 50%."
    summary += what_a_clear_takes(decided.of_the_panel, rule)
    advice = reliability_advice(found.decisive, decided.of_the_panel, rule)
    if found.alpha:
        metrics["alpha"] = _alpha("Krippendorff's alpha", found.alpha)
        summary += (
            f" Krippendorff's alpha, which counts ties too, is {fixed(found.alpha.value, 2)}:"
            " 0 is chance and 1 is perfect."
        )
    gauge = gauge_of("Two annotators pick the same side", found.decisive, decided.of_the_panel, rule)
    if not found.log.knows_responses:
        summary += " The votes are on the same items but perhaps on different prompts, so a low figure means little."
    elif decided.of_the_panel == "clear" and found.alpha and found.alpha.value < _LOW_ALPHA:
        summary = f"Agreement is low, and is only shown to be better than guessing. {summary}"
        advice = "Treat a single vote as weak evidence, and keep every vote on a pair rather than only the majority's."
    tables = {
        "groups": [_row(party, None) for party in found.groups],
        "judges": [_row(party, decided.of_judges.get(party.name)) for party in found.voters],
    }
    drawn = [("any two", metrics["agreement"])]
    drawn += [(row.name, row.metrics["with_the_rest"]) for rows in tables.values() for row in rows]
    finding = Finding(
        decided.verdict,
        summary,
        advice,
        f"{_METHOD} {by_annotator_and_content(found.log).describe()}",
        metrics,
        tables,
        [IntervalChart("Agreement with the rest", "Decisive votes that agree", drawn, 0.5)],
        gauge=gauge,
    )
    if decided.of_the_panel == "flag":
        split = Dissent.of(found.log, found.log.decisive)
        shown = typical_examples(found.log, split.against >= np.maximum(split.alike, 1), note=split.tally)
        finding = replace(finding, examples=filled({"pairs on which annotators disagree": shown}))
    is_for_judges = decided.verdict != decided.of_the_panel or "flag" in decided.of_judges.values()
    return _with_judges(finding, found, decided, rule) if is_for_judges else finding


def _with_judges(finding: Finding, found: _Agreement, decided: _Decision, rule: DecisionRule) -> Finding:
    """Adds the judges that are flagged, or that keep the whole from being clear."""
    log, verdict = found.everyone, decided.verdict
    judges = [party for party in found.voters if decided.of_judges.get(party.name) == verdict]
    lowest = min(judges, key=lambda party: party.agreement.value)
    metric = Metric.of("A judge picks the people's side", "share", lowest.agreement)
    gauge = replace(gauges.at_least(metric, verdict, rule), part=lowest.name)
    if verdict != "flag":
        names = listed(short_names([party.name for party in judges]))
        advice = "Do not yet use these judges in place of the people."
        if not log.knows_responses:
            gauge = replace(gauge, note=DIFFERENT_PROMPTS) if rule.at_least(lowest.agreement) == "flag" else gauge
            advice += f" {ADD_PROMPTS}"
        else:
            advice += if_collecting(rule, "have people and judges vote on more of the same pairs.")
        summary = f"{finding.summary} Agreement with the people is not settled for {names}."
        return replace(finding, summary=summary, advice=advice, gauge=gauge)
    names = listed([f"{short_name(party.name)} ({party.agreement.value:.1%})" for party in judges])
    astray = f"Agreement with the people is below {rule.threshold:.0%} for {names}."
    if decided.of_the_panel == "flag":
        return replace(finding, summary=f"{finding.summary} {astray}")
    shown = Dissent.of(log, ~log.by_judge).examples(parts.judges(log)[lowest.name], "People")
    return replace(
        finding,
        summary=f"{astray} {finding.summary}",
        advice="Do not use these judges in place of the people.",
        examples=filled({"a judge's votes that go against the people's": shown}),
        gauge=gauge,
        remedy=export_without_judges(found.context),
    )


def _alpha(label: str, estimate: Estimate) -> Metric:
    metric = Metric.of(label, "number", estimate)
    return replace(metric, low=max(-1.0, metric.low or 0), high=min(1.0, metric.high or 0))


def _row(party: _Party, verdict: Verdict | None) -> Row:
    metrics = {
        "with_the_rest": Metric.of("Agreement with the rest", "share", party.agreement),
        "alpha": _alpha("As alpha, without ties", party.agreement.shifted(-0.5).scaled(2)),
        "vote_pairs": Metric("Pairs of votes", "count", party.vote_pairs),
    }
    return Row(party.name, metrics, verdict)


AUDIT = Audit(
    id="agreement",
    title="Agreement",
    threshold=0.53,
    needs=[replace(ANNOTATOR, is_met=lambda context: _compared_votes(context).has("annotator"))],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    leeway=-0.1,
    headline=["agreement", "alpha"],
    makes_a_test=has_several_voters,
)
