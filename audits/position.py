"""Does a response win more often for being on the left?"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.finding import Finding, Metric, Row, Verdict
from prefaudit.audits.judges import ByJudge, annotator_logs, by_judge, subject
from prefaudit.audits.verdicts import is_small_panel, short_of_proof, two_sided, what_would_settle
from prefaudit.models.contrast import Advantage, Contrast
from prefaudit.models.jackknife import clustered_share
from prefaudit.models.regression import weights_beside_items
from prefaudit.text import listed, short_name
from prefaudit.votes.arrays import Ints, Mask, distinct, joint_codes, pair_codes
from prefaudit.votes.clusters import (
    ENOUGH_UNITS,
    FEW_JUDGES,
    Clusters,
    by_annotator,
    by_annotator_and_content,
    by_content,
)
from prefaudit.votes.log import VoteLog

_LEAST_OVERLAP_OF_RESPONSES = 0.02
"""Of the overlap between items: a few chance repeats must not set aside the rest of a log."""
_LEAST_OVERLAP_WHEN_RANDOMISED = 0.25
_TOO_MANY_FOR_HABIT = 50

_METHODS = {
    "responses": "Votes on the same two responses are compared across the two orders (Mantel-Haenszel).",
    "items": (
        "Votes on the same two items are compared across the two orders (Mantel-Haenszel), since few or no responses "
        "were seen both ways. This assumes that placement did not depend on which response was better."
    ),
    "randomised": (
        "Placement is declared random, so the left side's share of wins measures the bias. "
        "Its log-odds average over easy and hard pairs, and so understate the pull on any one pair."
    ),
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
    verdict: Verdict
    metrics: dict[str, Metric] = field(default_factory=dict)
    method: str = ""
    to_settle: str = ""


def audit(context: Context, standard: Standard) -> Finding:
    log = context.log.ordinary
    if len(log) and log.equals("display_order", "unknown").all():
        return Finding(
            "not_measurable",
            "The log does not say which response was shown on the left.",
            "Export the votes with left and right as annotators saw them."
            + ("" if (log.left_credit == 1).all() else " If they already are, say so with --order shown."),
        )
    log = log.select(log.decisive & ~log.equals("display_order", "unknown"))
    if not len(log):
        return Finding("not_measurable", "The log has no decisive votes.", "Collect votes that pick a side.")

    everyone = log.panel_size > FEW_JUDGES or not log.has("annotator")
    always_left = context.log.votes >= _TOO_MANY_FOR_HABIT and (context.log.left_credit == 1).all()
    if everyone and always_left and not log.equals("display_order", "randomised").all():
        return Finding(
            "not_measurable",
            "The left side wins every vote, so the log seems to list the winner first.",
            "Say so with --order unknown, or export the votes with left and right as annotators saw them.",
        )

    leans = by_judge(log, _measure, standard)
    if leans.verdict == "not_measurable":
        share = np.average(log.left_credit, weights=log.weight)
        return Finding(
            "not_measurable",
            f"No pair was judged in both orders. The left side won {share:.1%} of decisive votes, "
            "but that may only mean the better response was usually on one side.",
            "Show some pairs in both orders. If sides were assigned at random, say so with --order randomised.",
            metrics={"raw_left_share": Metric("Left wins, placement not allowed for", "share", share)},
        )
    summary, advice = _words(leans, standard)
    if leans.flagged and log.equals("display_order", "randomised").all():
        advice = _ADVICE_WHEN_RANDOMISED
    elif leans.flagged and log.knows_responses and leans.whole.metrics["votes"].value == log.votes:
        advice = _ADVICE_WHEN_BALANCED
    return Finding(
        leans.verdict,
        summary,
        advice,
        leans.whole.method + (" Each judge is tested separately." if leans.judges else ""),
        leans.whole.metrics | (_model_effect(log) if context.whole is None and context.regime == "arena" else {}),
        leans.tables() | {"annotators": _small_panel_rows(log, standard)},
        [
            leans.share_chart(
                "left_share", "Wins for the left side, placement balanced", "Left wins", standard.threshold
            )
        ],
    )


def _measure(log: VoteLog, standard: Standard) -> _Lean:
    measured = _advantage(log)
    if measured is None:
        return _Lean("not_measurable")
    design, advantage, clusters = measured
    return _Lean(
        two_sided(advantage.share, 0.5, standard, log),
        {
            "effect": Metric.of("Advantage of the left side, log-odds", "log_odds", advantage.log_odds),
            "left_share": Metric.of("Left wins, placement balanced", "share", advantage.share),
            "votes": Metric("Decisive votes used", "count", advantage.votes),
        },
        f"{_METHODS[design]} {clusters.describe()}",
        what_would_settle(advantage.share, 0.5, standard, log, "votes in both orders"),
    )


def _advantage(log: VoteLog) -> tuple[str, Advantage, Clusters] | None:
    """By the finest unit seen in both orders, or else by declared randomisation."""
    contrasts = {
        "responses": _contrast(log, log.responses, log.identical),
        "items": _contrast(log, log.items, log.identical | (log.items[0] == log.items[1])),
    }
    overlap = {design: contrast.balanced_votes() for design, (contrast, _) in contrasts.items()}
    randomised = log.equals("display_order", "randomised").all()
    needed = (
        _LEAST_OVERLAP_WHEN_RANDOMISED * log.votes if randomised else _LEAST_OVERLAP_OF_RESPONSES * overlap["items"]
    )
    design = next((design for design in contrasts if overlap[design] >= needed and overlap[design] > 0), None)
    if design is None:
        clusters = by_annotator_and_content(log)
        return ("randomised", _left_share(log, clusters), clusters) if randomised else None

    clusters = by_annotator_and_content(log)
    if design == "responses":
        # What a pair of responses has in common cancels between its two orders.
        clusters = by_annotator(log) or (
            by_content(log) if distinct(log.response_pair) >= ENOUGH_UNITS else Clusters({})
        )
    contrast, rows = contrasts[design]
    advantage = contrast.advantage(clusters.take(rows))
    return (design, advantage, clusters) if advantage else None


def _contrast(log: VoteLog, sides: Ints, same: Mask) -> tuple[Contrast, Ints]:
    """Does a pair's first member win more when it is on the left? Also returns the log's row behind each entry."""
    # Where both sides are the same, either may be called first: such a vote counts half each way.
    rows = np.append(np.arange(len(log)), np.flatnonzero(same))
    first_is_left = np.append(same | (sides[0] < sides[1]), np.zeros(same.sum(), dtype=bool))
    pair = np.where(same, -1, pair_codes(*sides))
    stratum = joint_codes(pair, log.annotator) if log.panel_size <= FEW_JUDGES else joint_codes(pair)
    first_wins = np.where(first_is_left, log.left_credit[rows], 1 - log.left_credit[rows])
    return Contrast(stratum[rows], first_is_left, first_wins, (log.weight / (1 + same))[rows]), rows


def _left_share(log: VoteLog, clusters: Clusters) -> Advantage:
    share = clustered_share(log.left_credit, log.weight, clusters)
    smoothed = (share.value * log.votes + 0.5) / (log.votes + 1)
    log_odds = replace(share, value=math.log(smoothed / (1 - smoothed)))
    return Advantage(share, log_odds.widened(1 / (smoothed * (1 - smoothed))), log.votes)


def _model_effect(log: VoteLog) -> dict[str, Metric]:
    """The position term that other Bradley-Terry tools report. It decides nothing here."""
    terms = weights_beside_items(log, np.ones((len(log), 1)), by_annotator(log))
    return {"model_effect": Metric.of("The same as a Bradley-Terry term", "log_odds", terms[0])} if terms else {}


def _small_panel_rows(log: VoteLog, standard: Standard) -> list[Row]:
    """With five to ten annotators one person's habit shapes the labels, so each is described."""
    if not is_small_panel(log):
        return []
    leans = {name: _measure(VoteLog(part.table), standard) for name, part in annotator_logs(log).items()}
    return [Row(name, lean.metrics) for name, lean in leans.items() if lean.metrics]


def _words(leans: ByJudge[_Lean], standard: Standard) -> tuple[str, str]:
    if leans.flagged:
        return " ".join(_sentence(part, lean) for part, lean in leans.flagged.items()), _ADVICE
    tolerance = standard.points
    if leans.verdict == "clear":
        who = "for each judge" if leans.judges else "on average"
        return f"{_sentence('', leans.whole)} A lean of {tolerance} or more is ruled out {who}.", "Nothing to change."
    unsettled = {name: lean for name, lean in leans.tested.items() if lean.verdict != "clear"}
    who = f" for {listed([short_name(name) for name in unsettled])}" if leans.judges else ""
    hint = short_of_proof([lean.metrics["left_share"] for lean in unsettled.values() if lean.metrics], 0.5, standard)
    advice = next((lean.to_settle for lean in unsettled.values() if lean.to_settle), "Show each judge both orders.")
    return f"{_sentence('', leans.whole)} A lean of {tolerance} is neither shown nor ruled out{who}.{hint}", advice


def _sentence(part: str, lean: _Lean) -> str:
    share = lean.metrics["left_share"]
    favoured = (
        f"{'left' if share.value > 0.5 else 'right'} side is favoured: left" if lean.verdict == "flag" else "left side"
    )
    return f"{subject(part)} {favoured} wins {share} of decisive votes with placement balanced, where 50% is fair."
