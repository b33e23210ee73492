"""Does a response win more often for being on the left?"""

import math
from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.finding import Finding, Metric, Row
from prefaudit.audits.verdicts import is_small_panel, share_chart, short_of_proof, two_sided, what_would_settle
from prefaudit.models.contrast import Advantage, Contrast
from prefaudit.models.estimate import Z_95, Estimate
from prefaudit.models.jackknife import clustered_share
from prefaudit.models.regression import weights_beside_items
from prefaudit.text import counted
from prefaudit.votes.arrays import Ints, distinct, joint_codes, pair_codes
from prefaudit.votes.clusters import ENOUGH_UNITS, Clusters, by_annotator, by_annotator_and_content, by_content
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import by_voter

_LEAST_OVERLAP_OF_RESPONSES = 0.02
"""Of the overlap between items: a few chance repeats must not set aside the rest of a log."""
_ENOUGH_FOR_LOG_ODDS, _NEARLY_ALL = 0.25, 0.9
_ENOUGH_TO_SETTLE = 200
_TOO_MANY_FOR_HABIT = 50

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
_ADVICE = (
    "Place responses at random for every vote, and have an LLM judge rate both orders. Pairs that were shown one way "
    "only are tilted towards that side: relabel them swapped."
)
_ADVICE_WHEN_BALANCED = (
    "Every pair is here in both orders. Merge the two into one label, with a tie where they disagree, and never use "
    "one order alone."
)
_ADVICE_WHEN_RANDOMISED = (
    "Keep the random order: with it, the bias adds noise but favours no response. To cut the noise, have each pair "
    "judged in both orders, and remind annotators to read both sides before they vote."
)


@dataclass(frozen=True)
class _Lean:
    design: str
    advantage: Advantage
    clusters: Clusters

    @property
    def metrics(self) -> dict[str, Metric]:
        return {
            "effect": Metric.of("Advantage of the left side, log-odds", "log_odds", self.advantage.log_odds),
            "left_share": Metric.of("Left wins, placement balanced", "share", self.advantage.share),
            "votes": Metric("Decisive votes used", "count", self.advantage.votes),
        }


def audit(context: Context, standard: Standard) -> Finding:
    every = context.people.ordinary
    if len(every) and not every.shown.any():
        return Finding(
            "not_measurable",
            "The log does not say which response was shown on the left.",
            "Export the votes with left and right as annotators saw them."
            + ("" if (every.left_credit == 1).all() else " If they already are, say so with --order shown."),
        )
    log = _sided_votes(context)
    identical = every.select(every.decisive & every.shown & every.identical)
    if not len(log) and not len(identical):
        return Finding("not_measurable", "The log has no decisive votes.", "Collect votes that pick a side.")
    if not len(log):
        return _finding(_by_share("identical", identical), identical, standard)
    if _may_list_winners_on_one_side(context):
        side, place = ("left", "first") if log.left_credit[0] else ("right", "second")
        return Finding(
            "not_measurable",
            f"The {side} side wins every vote, so the log seems to list the winner {place}.",
            "If so, say it with --order unknown. If left and right are as annotators saw them, add --order shown.",
        )
    if lean := _measure(log):
        lean = _helped_by_panel(lean, log, context.panel) if context.panel else lean
        finding = _finding(lean, log, standard)
        model = (
            _model_effect(log) if context.whole is None and not standard.of_part and context.regime == "arena" else {}
        )
        finding = replace(finding, metrics=finding.metrics | model, tables={"annotators": _small_panel(log, standard)})
    else:
        share = np.average(log.left_credit, weights=log.weight)
        finding = Finding(
            "not_measurable",
            f"No pair was judged in both orders. The left side won {share:.1%} of decisive votes, "
            "but that may only mean the better response was usually on one side.",
            "Show some pairs in both orders. If sides were assigned at random, say so with --order randomised.",
            metrics={"raw_left_share": Metric("Left wins, placement not allowed for", "share", share)},
        )
    return _with_identical_pairs(finding, identical) if len(identical) else finding


def _sided_votes(context: Context) -> VoteLog:
    log = context.log.informative
    return log.select(log.shown)


def _is_one_sided(log: VoteLog) -> bool:
    return log.votes >= _TOO_MANY_FOR_HABIT and bool(log.decisive.all()) and not np.ptp(log.left_credit)


def _may_list_winners_on_one_side(context: Context) -> bool:
    """A guess, and so not made against the user's word. A few named voters may well always pick one side."""
    log = context.log
    is_declared = log.provenance.order_given or log.equals("display_order", "randomised").all()
    is_a_crowd = log.is_sample or not log.has("annotator")
    return is_a_crowd and not is_declared and _is_one_sided(log.whole or log)


def _measure(log: VoteLog) -> _Lean | None:
    """By the finest unit seen in both orders. Where placement is random, by all the votes."""
    contrasts = {"responses": _contrast(log, log.responses), "items": _contrast(log, log.items)}
    overlap = {design: contrast.balanced_votes() for design, (contrast, _) in contrasts.items()}
    randomised = log.equals("display_order", "randomised").all()
    needed = _ENOUGH_FOR_LOG_ODDS * log.votes if randomised else _LEAST_OVERLAP_OF_RESPONSES * overlap["items"]
    design = next((design for design in contrasts if overlap[design] >= needed and overlap[design] > 0), None)
    lean = _by_contrast(design, log, *contrasts[design]) if design else None
    is_thin = overlap["responses"] < min(_ENOUGH_TO_SETTLE, _ENOUGH_FOR_LOG_ODDS * overlap["items"])
    if lean and design == "responses" and is_thin and (by_items := _by_contrast("items", log, *contrasts["items"])):
        # So few votes can settle nothing, but they can show that comparing items is wrong.
        exact, rough = lean.advantage.share, by_items.advantage.share.value
        is_refuted = abs(exact.value - 0.5) < abs(rough - 0.5) and abs(exact.value - rough) > Z_95 * exact.se
        lean = lean if is_refuted else by_items
    if not randomised:
        declared_and_one_sided = log.provenance.order_given and _is_one_sided(log)
        return lean or (_by_share("one side", log) if declared_and_one_sided else None)
    if lean and lean.advantage.votes == log.votes and overlap[lean.design] >= _NEARLY_ALL * log.votes:
        return lean
    overall = _by_share("randomised", log)
    # Log-odds that average over easy and hard pairs understate the pull on any one pair.
    return replace(overall, advantage=replace(overall.advantage, log_odds=lean.advantage.log_odds)) if lean else overall


def _helped_by_panel(lean: _Lean, log: VoteLog, panel: Context) -> _Lean:
    """A part seldom has the same responses both ways round. The whole log shows what comparing items gets wrong."""
    if lean.design not in ("responses", "items") or log.equals("display_order", "randomised").all():
        return lean
    error, by_items = panel.once(_error_of_items), _by_contrast("items", log, *_contrast(log, log.items))
    if error is None or by_items is None:
        return lean
    share = by_items.advantage.share
    share = replace(
        share.shifted(-error.value),
        independent_se=math.hypot(share.independent_se, error.se),
        clustered_se=math.hypot(share.clustered_se, error.se),
    )
    if lean.design == "responses" and share.margin() >= lean.advantage.share.margin():
        return lean
    return replace(by_items, design="panel", advantage=replace(by_items.advantage, share=share))


def _error_of_items(context: Context) -> Estimate | None:
    """What placing better responses on one side adds to the left share when items are compared."""
    log = _sided_votes(context)
    exact = _measure(log)
    rough = _by_contrast("items", log, *_contrast(log, log.items)) if exact and exact.design == "responses" else None
    if exact is None or rough is None:
        return None
    # Both rest on the same people, whose habits therefore cancel.
    return Estimate(rough.advantage.share.value - exact.advantage.share.value, exact.advantage.share.independent_se)


def _by_contrast(design: str, log: VoteLog, contrast: Contrast, rows: Ints) -> _Lean | None:
    clusters = by_annotator_and_content(log)
    if design == "responses":
        # What a pair of responses has in common cancels between its two orders.
        clusters = by_annotator(log) or (
            by_content(log) if distinct(log.response_pair) >= ENOUGH_UNITS else Clusters({})
        )
    advantage = contrast.advantage(clusters.take(rows))
    return _Lean(design, advantage, clusters) if advantage else None


def _contrast(log: VoteLog, sides: Ints) -> tuple[Contrast, Ints]:
    """Does a pair's first member win more when it is on the left? Also returns the log's row behind each entry."""
    # Where one item wrote both sides, either may be called first: such a vote counts half each way.
    same = sides[0] == sides[1]
    rows = np.append(np.arange(len(log)), np.flatnonzero(same))
    first_is_left = np.append(same | (sides[0] < sides[1]), np.zeros(same.sum(), dtype=bool))
    pair = np.where(same, -1, pair_codes(*sides))
    stratum = joint_codes(pair) if log.is_sample else joint_codes(pair, log.annotator)
    first_wins = np.where(first_is_left, log.left_credit[rows], 1 - log.left_credit[rows])
    return Contrast(stratum[rows], first_is_left, first_wins, (log.weight / (1 + same))[rows]), rows


def _by_share(design: str, log: VoteLog) -> _Lean:
    clusters = by_annotator_and_content(log)
    # One pair of items, with no prompts, is no sample of pairs.
    if "pair" in clusters.ways and distinct(log.response_pair) < ENOUGH_UNITS:
        clusters = by_annotator(log)
    share = clustered_share(log.left_credit, log.weight, clusters)
    smoothed = (share.value * log.votes + 0.5) / (log.votes + 1)
    log_odds = replace(share, value=math.log(smoothed / (1 - smoothed)))
    return _Lean(design, Advantage(share, log_odds.widened(1 / (smoothed * (1 - smoothed))), log.votes), clusters)


def _finding(lean: _Lean, log: VoteLog, standard: Standard) -> Finding:
    verdict, metrics = two_sided(lean.advantage.share, 0.5, standard, log), lean.metrics
    share = metrics["left_share"]
    among = "with one text on both sides" if lean.design == "identical" else "with placement balanced"
    wins = f"wins {share} of decisive votes {among}, where 50% is fair."
    if verdict == "flag":
        summary = f"The {'left' if share.value > 0.5 else 'right'} side is favoured: left {wins}"
        is_balanced = lean.design == "responses" and log.knows_responses and lean.advantage.votes == log.votes
        is_random = log.equals("display_order", "randomised").all()
        advice = _ADVICE_WHEN_RANDOMISED if is_random else _ADVICE_WHEN_BALANCED if is_balanced else _ADVICE
    elif verdict == "clear":
        summary, advice = (
            f"The left side {wins} A lean of {standard.points} or more is ruled out.",
            "Nothing to change.",
        )
    else:
        hint = short_of_proof(share, 0.5, standard)
        summary = f"The left side {wins} A lean of {standard.points} is neither shown nor ruled out.{hint}"
        votes = "votes" if lean.design == "randomised" else "votes in both orders"
        advice = what_would_settle(lean.advantage.share, 0.5, standard, log, votes)
    chart = share_chart(
        metrics, "left_share", "Wins for the left side, placement balanced", "Left wins", standard.threshold
    )
    return Finding(
        verdict, summary, advice, f"{_METHODS[lean.design]} {lean.clusters.describe()}", metrics, charts=[chart]
    )


def _with_identical_pairs(finding: Finding, identical: VoteLog) -> Finding:
    """Forced to choose between equals, people fall back on a habit that says nothing of their other votes."""
    share = Metric.of(
        "Left wins with one text on both sides", "share", _by_share("identical", identical).advantage.share
    )
    votes = Metric("Such votes, which decide nothing", "count", identical.votes)
    told = f" Where both sides have one text, left wins {share.shown} of {counted(identical.votes, 'decisive vote')}."
    return replace(
        finding,
        summary=finding.summary + (told if identical.votes >= ENOUGH_UNITS else ""),
        metrics=finding.metrics | {"identical_left_share": share, "identical_votes": votes},
    )


def _model_effect(log: VoteLog) -> dict[str, Metric]:
    """The position term that other Bradley-Terry tools report. It decides nothing here."""
    terms = weights_beside_items(log, np.ones((len(log), 1)), by_annotator(log))
    return {"model_effect": Metric.of("The same as a Bradley-Terry term", "log_odds", terms[0])} if terms else {}


def _small_panel(log: VoteLog, standard: Standard) -> list[Row]:
    """With five to ten annotators one person's habit shapes the labels, so each is described."""
    voters = by_voter(log, np.unique(log.annotator)) if is_small_panel(log, standard) else {}
    return [Row(name, lean.metrics) for name, rows in voters.items() if (lean := _measure(log.apart(rows)))]
