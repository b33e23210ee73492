"""Does a response win more often for being on the left?"""

from dataclasses import dataclass, field, replace

import numpy as np

from prefaudit.audits.bias.position.examples import examples
from prefaudit.audits.bias.position.lean import Lean, by_share, helped_by_panel, is_one_sided, measure_lean, sided_votes
from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import VOTERS_AND_SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import SMALL_PANEL, DecisionRule
from prefaudit.audits.core.finding import Finding, Remedy, Row, Verdict
from prefaudit.audits.core.remedies import ADD_VOTES, can_export, if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, share_chart, short_of_proof, what_would_settle
from prefaudit.errors import NotMeasurable
from prefaudit.ranking.regression import weights_beside_items
from prefaudit.stats.contrast import Advantage
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.text import counted
from prefaudit.votes.arrays import distinct
from prefaudit.votes.clusters import ENOUGH_UNITS, by_annotator
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import by_voter

_METHODS = {
    "responses": "Votes on the same two responses are compared across the two orders (Mantel-Haenszel).",
    "items": (
        "Votes on the same two items are compared across the two orders (Mantel-Haenszel), since few or no responses "
        "were seen both ways. This assumes that placement did not depend on which response was better."
    ),
    "panel": (
        "Votes on the same two items are compared across the two orders (Mantel-Haenszel), less what placement adds "
        "to that in the whole log."
    ),
    "randomised": "Placement is declared random, so the left side's share of all decisive votes measures the bias.",
    "one side": "The order is declared to be as shown, and one side won every vote, which no placement explains.",
    "identical": "Every pair has one thing on both sides, so only position can decide.",
}
_SAY_THE_ORDER = (
    ", or say that they already are with --order shown (--order randomised, if sides were drawn at random)."
)
_IF_RANDOM = (
    "If sides were assigned at random, add --order randomised, so that every vote counts and not only those on pairs "
    "that were shown both ways round."
)
_MERGE_ORDERS = Remedy(
    "It merges each pair's two orders into one label, and leaves out the pairs on which they cancel.", "export"
)


@dataclass(frozen=True)
class _Position:
    context: Context
    log: VoteLog
    """The votes that `lean` rests on."""
    lean: Lean | None
    """None where no pair was seen in both orders, and placement is not known to be random."""
    on_identical: Lean | None = None
    """Forced to choose between equals, people fall back on a habit that says nothing of their other votes."""
    model_term: Estimate | None = None
    """The position term that other Bradley-Terry tools report. It decides nothing here."""
    by_annotator: dict[str, Lean] = field(default_factory=dict)
    """With five to ten annotators one person's habit shapes the labels, so each is described."""


def measure(context: Context) -> _Position:
    every = context.people.ordinary
    if len(every) and not every.shown.any():
        raise NotMeasurable(
            "The log does not say which response was shown on the left.",
            "Export the votes with left and right as annotators saw them"
            + ("." if (every.left_credit == 1).all() else _SAY_THE_ORDER),
        )
    log = sided_votes(context)
    identical = every.select(every.decisive & every.shown & every.identical)
    on_identical = by_share("identical", identical) if len(identical) else None
    if not len(log) and on_identical is None:
        raise NotMeasurable("The log has no decisive votes.", ADD_VOTES, takes_labelling=True)
    if not len(log):
        return _Position(context, identical, on_identical)
    if _may_list_winners_on_one_side(context):
        side, place = ("left", "first") if log.left_credit[0] else ("right", "second")
        raise NotMeasurable(
            f"The {side} side wins every vote, so the log seems to list the winner {place}.",
            "Add --order shown if left and right are as annotators saw them, and --order unknown if not.",
        )
    lean = measure_lean(log)
    if lean is None or context.parent:
        # A judge's pairs need not have been placed as the people's were.
        panel = None if context.role == "judge" else context.parent
        return _Position(context, log, helped_by_panel(lean, log, panel) if lean and panel else lean, on_identical)
    terms = weights_beside_items(log, np.ones((len(log), 1)), by_annotator(log)) if context.regime == "arena" else []
    is_small_panel = log.is_sample and distinct(log.annotator) <= SMALL_PANEL
    voters = by_voter(log, np.unique(log.annotator)) if is_small_panel else {}
    each = {name: own for name, rows in voters.items() if (own := measure_lean(log.apart(rows)))}
    return _Position(context, log, lean, on_identical, next(iter(terms), None), each)


def _is_even(log: VoteLog) -> bool:
    """Each pair was shown as often one way round as the other."""
    lead = np.bincount(log.response_pair, np.where(log.first_is_left, log.weight, -log.weight))
    return bool(len(log) and log.knows_responses and log.shown.all() and not lead.any())


def _may_list_winners_on_one_side(context: Context) -> bool:
    """A guess, and so not made against the user's word. A few named voters may well always pick one side."""
    log = context.log
    is_declared = log.provenance.order_given or log.equals("display_order", "randomised").all()
    is_a_crowd = log.is_sample or not log.has("annotator")
    return is_a_crowd and not is_declared and is_one_sided(log.whole or log)


def decide(found: _Position, rule: DecisionRule) -> Verdict:
    return rule.on(found.log).two_sided(found.lean.advantage.share, 0.5) if found.lean else "not_measurable"


def describe(found: _Position, verdict: Verdict, rule: DecisionRule) -> Finding:
    log = found.log
    if found.lean:
        finding = _describe_lean(found.lean, log, verdict, rule.on(log))
        term = found.model_term and Metric.of("The same as a Bradley-Terry term", "log_odds", found.model_term)
        finding = replace(
            finding,
            metrics=finding.metrics | ({"model_effect": term} if term else {}),
            tables={"annotators": [Row(name, _metrics(lean)) for name, lean in found.by_annotator.items()]},
        )
        finding = _flagged(finding, found.lean, log, found.context, rule) if verdict == "flag" else finding
    else:
        share = np.average(log.left_credit, weights=log.weight)
        finding = Finding(
            verdict,
            f"No pair was judged in both orders. The left side won {share:.1%} of decisive votes, "
            "but that may only mean the better response was usually on one side.",
            "Add --order randomised if sides were assigned at random"
            + (", or else show some pairs in both orders." if rule.can_collect else "."),
            metrics={"raw_left_share": Metric("Left wins, placement not allowed for", "share", share)},
        )
    return _with_identical_pairs(finding, found.on_identical.advantage) if found.on_identical else finding


def _metrics(lean: Lean) -> dict[str, Metric]:
    return {
        "effect": Metric.of("Advantage of the left side, log-odds", "log_odds", lean.advantage.log_odds),
        "left_share": Metric.of("Left wins, placement balanced", "share", lean.advantage.share),
        "votes": Metric("Decisive votes used", "count", lean.advantage.votes),
    }


def _describe_lean(lean: Lean, log: VoteLog, verdict: Verdict, rule: DecisionRule) -> Finding:
    metrics = _metrics(lean)
    share = metrics["left_share"]
    among = "with one text on both sides" if lean.design == "identical" else "with placement balanced"
    wins = f"wins {share} of decisive votes {among}, where 50% is fair."
    if verdict == "flag":
        summary, advice = f"Left {wins}", ""
    elif verdict == "clear":
        summary, advice = (
            f"The left side {wins} A lean of {rule.points} or more is ruled out.",
            NOTHING_TO_CHANGE,
        )
    else:
        hint = short_of_proof(share, 0.5, rule)
        summary = f"The left side {wins} A lean of {rule.points} is neither shown nor ruled out.{hint}"
        votes = "votes" if lean.design == "randomised" else "votes in both orders"
        advice = what_would_settle(lean.advantage.share, 0.5, rule, votes)
        if _would_gain_from_random_order(lean, log):
            # A random order does not make up for too few annotators.
            otherwise = advice if rule.is_small_panel else f"Otherwise, {advice[0].lower()}{advice[1:]}"
            advice = f"{_IF_RANDOM} {otherwise}"
    chart = share_chart(
        metrics, "left_share", "Wins for the left side, placement balanced", "Left wins", rule.threshold
    )
    return Finding(
        verdict,
        summary,
        advice,
        f"{_METHODS[lean.design]} {lean.clusters.describe()}",
        metrics,
        charts=[chart],
        gauge=gauges.two_sided(share.labelled("Left side wins"), 0.5, verdict, rule),
    )


def _would_gain_from_random_order(lean: Lean, log: VoteLog) -> bool:
    """The log cannot show that its order was random, so the user has to be asked."""
    is_declared = log.equals("display_order", "randomised").all()
    return lean.design in ("responses", "items", "panel") and not is_declared and not _is_even(log)


def _flagged(finding: Finding, lean: Lean, log: VoteLog, context: Context, rule: DecisionRule) -> Finding:
    side, is_even = "left" if lean.advantage.share.value > 0.5 else "right", _is_even(context.log.ordinary)
    if is_even or (lean.design == "responses" and log.knows_responses and lean.advantage.votes == log.votes):
        advice = "Merge each pair's two orders into one label, with a tie where they disagree. Never use one alone."
    elif log.equals("display_order", "randomised").all():
        later = "keep the random order, have each pair judged both ways round, and remind annotators to read both."
        advice = "Use the votes as they are: with a random order, the bias adds noise but favours no response."
        advice += if_collecting(rule, later)
    else:
        later = "place responses at random, relabel those pairs swapped, and have an LLM judge rate both orders."
        advice = (
            f"Distrust close wins for the {side} side on pairs that were shown one way round only, unless sides were "
            "assigned at random: then add --order randomised, since the bias only adds noise."
        )
        advice += if_collecting(rule, later)
    return replace(
        finding,
        summary=f"The {side} side is favoured, whichever response stands there. {finding.summary}",
        advice=advice,
        examples=examples(log, side),
        remedy=_MERGE_ORDERS if is_even and can_export(context) else None,
    )


def _with_identical_pairs(finding: Finding, found: Advantage) -> Finding:
    share = Metric.of("Left wins with one text on both sides", "share", found.share)
    votes = Metric("Such votes, which decide nothing", "count", found.votes)
    told = f" Where both sides have one text, left wins {share.shown} of {counted(found.votes, 'decisive vote')}."
    return replace(
        finding,
        summary=finding.summary + (told if found.votes >= ENOUGH_UNITS else ""),
        metrics=finding.metrics | {"identical_left_share": share, "identical_votes": votes},
    )


AUDIT = Audit(
    id="position",
    title="Position bias",
    threshold=0.03,
    measure=measure,
    decide=decide,
    describe=describe,
    parts=[*VOTERS_AND_SUBSETS, "weeks"],
    leeway=0.07,
    headline=["left_share", "effect"],
    makes_a_test=lambda context: context.log.shown.any(),
    is_a_lean=True,
    sees_identical_pairs=True,
)
