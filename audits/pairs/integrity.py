"""Pairs that can teach a reward model nothing, or teach it the same thing twice."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, IntervalChart, Remedy, Verdict
from prefaudit.audits.core.remedies import can_export
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import clustered_rate
from prefaudit.stats.metric import Metric
from prefaudit.text import listed
from prefaudit.votes.arrays import Mask
from prefaudit.votes.broken import KINDS, broken_pairs
from prefaudit.votes.clusters import by_content
from prefaudit.votes.examples import MOST_EXAMPLES, Example, example, typical_rows
from prefaudit.votes.log import VoteLog
from prefaudit.votes.token_counts import TokenCounts

_KINDS = KINDS | {
    "duplicated": "a copy of an earlier row",
    "contradictory": "a pair that is also labelled the other way",
}
_WORDS = {kind: kind for kind in _KINDS} | {
    "near_identical": "near-identical",
    "different_questions": "mismatched",
    "too_long": "too long",
}
_ONCE_CUT = {
    "prompt_too_long": "a prompt that fills the limit by itself",
    "identical_once_cut": "replies that are identical once cut",
}
"""Two kinds of `too_long` that teach nothing even to a trainer that cuts them. No vote is under both."""
_METHOD = (
    "These are counts, not tests. A row is a copy if annotator, pair, order and winner match an earlier one and so do "
    "its times; without times, only if such repeats almost never disagree. So is a person's click on the same answer "
    "within five seconds, and every row of a file that was given twice. Opposite labels count as contradictory "
    "when annotator, order and time all match, or in a chosen/rejected file; otherwise they are disagreement. "
    "Failure messages are known by their usual English wording, unless the prompt asks about an error."
)


@dataclass(frozen=True)
class _Broken:
    log: VoteLog
    by_kind: dict[str, Mask]
    """Only the kinds that the log's columns can show."""
    shares: dict[str, Estimate]
    rows: Mask
    share: Estimate
    tokens: TokenCounts | None
    context: Context


def measure(context: Context) -> _Broken:
    log = context.recorded
    # A control may be broken on purpose, and a benchmark may ask for a tie on one text.
    is_work = np.isin(log.numbering, log.ordinary.numbering)
    by_kind = {kind: rows & is_work for kind, rows in broken_pairs(log).items()} | context.repeated_rows
    by_kind["identical"] &= ~log.gold
    if tokens := context.token_counts:
        by_kind["too_long"] = tokens.too_long & is_work
    broken = np.logical_or.reduce(list(by_kind.values()))

    def share(rows: Mask) -> Estimate:
        return clustered_rate(rows.astype(float), log.weight, by_content(log))

    shares = {kind: share(rows) for kind, rows in by_kind.items()}
    return _Broken(log, by_kind, shares, broken, share(broken), tokens, context)


def decide(broken: _Broken, rule: DecisionRule) -> Verdict:
    if broken.share.value >= rule.threshold:
        return "flag"
    return "clear" if {"empty", "duplicated"} <= broken.by_kind.keys() else "inconclusive"


def describe(broken: _Broken, verdict: Verdict, rule: DecisionRule) -> Finding:
    log, total = broken.log, Metric.of("Votes on broken pairs", "share", broken.share)
    shares = {_WORDS[kind]: Metric.of(_WORDS[kind], "share", share) for kind, share in broken.shares.items()}
    tokens, rows, kinds, method = broken.tokens, broken.by_kind, _KINDS, _METHOD
    if tokens:
        kinds = _KINDS | {"too_long": f"more than {tokens.limit:,} tokens"} | _ONCE_CUT
        rows = rows | _once_cut(broken, tokens)
        method += f" The prompt with each reply is tokenised {tokens.counted}, and a cut keeps the start."
    counts = {kind: Metric(f"Votes with {kinds[kind]}", "count", log.count(each)) for kind, each in rows.items()}

    def tally(names: Iterable[str]) -> str:
        return listed([f"{counts[kind].shown} with {kinds[kind]}" for kind in names if counts[kind].value], 9)

    if found := tally(broken.by_kind):
        summary = f"Broken pairs make up {total.shown} of votes: {found}."
        advice = "Leave the broken pairs out of training. They are listed in report.json"
        advice += ", so that you can look for their cause in the pipeline." if rule.can_collect else "."
        if tokens and counts["too_long"].value:
            summary += f" Those that are too long include {lost}." if (lost := tally(_ONCE_CUT)) else ""
            advice = _about_the_limit(broken, tokens)
            if tally(broken.by_kind.keys() - {"too_long"}):
                advice += " Leave the other broken votes out of training; report.json lists them."
    else:
        summary, advice = f"No pair is {listed(list(shares), 9, 'or')}.", NOTHING_TO_CHANGE
    if verdict == "inconclusive":
        unchecked = [_WORDS[kind] for kind in _KINDS if kind not in broken.by_kind]
        summary += f" The log cannot show {listed(unchecked, 9, 'or')} pairs."
        advice = (
            f"{advice} " if found else ""
        ) + "To check for the rest, add each vote's texts, prompt, annotator and time."
    counted_share = Metric(total.label, total.unit, total.value)
    return Finding(
        verdict,
        summary,
        advice,
        method,
        {"broken_share": total, "broken_votes": Metric("Their number", "count", log.count(broken.rows))} | counts,
        charts=[IntervalChart("Broken pairs", "Share of votes", list(shares.items()), rule.threshold)],
        votes={kind: log.numbering[each] for kind, each in rows.items()},
        examples={"broken pairs": _examples(broken, kinds)} if verdict == "flag" else {},
        gauge=gauges.at_most(counted_share, verdict, rule, "some kinds of broken pair need more columns to find"),
        remedy=_remedy(broken) if verdict == "flag" else None,
    )


def _remedy(broken: _Broken) -> Remedy | None:
    found = {kind for kind, rows in broken.by_kind.items() if rows.any()}
    if not (can_export(broken.context) and found - {"too_long"}):
        return None
    does = "It writes training pairs without the broken ones, and lists each row that it left out."
    return Remedy(does + " Pairs that are only too long stay." * ("too_long" in found), "export")


def _examples(broken: _Broken, kinds: dict[str, str]) -> list[Example]:
    """The kinds take turns, the commonest first."""
    log, notes = broken.log, dict[int, str]()
    order = sorted(broken.by_kind, key=lambda kind: -broken.shares[kind].value)
    for turn in zip_longest(*(typical_rows(log, broken.by_kind[kind]) for kind in order)):
        for kind, row in zip(order, turn, strict=True):
            if row is not None and len(notes) < MOST_EXAMPLES:
                notes.setdefault(row, _note(log, row, kind, kinds[kind]))
    return [example(log, row, note=note) for row, note in notes.items()]


def _note(log: VoteLog, row: int, kind: str, words: str) -> str:
    if kind not in ("duplicated", "contradictory"):
        return f"It has {words}."
    is_copy = kind == "duplicated"
    credit = log.first_credit[row] if is_copy else 1 - log.first_credit[row]
    matches = (log.repeat_group == log.repeat_group[row]) & (log.first_credit == credit)
    # Rows that match only apart from spacing or letter case are different pairs to the log.
    if not matches.any() or (other := matches.argmax()) == row:
        return f"It is {words}."
    return f"Vote {log.numbering[other] + 1:,} has the same pair and the {'same' if is_copy else 'other'} winner."


def _once_cut(broken: _Broken, tokens: TokenCounts) -> dict[str, Mask]:
    too_long = broken.by_kind["too_long"]
    made_alike = tokens.alike_once_cut & ~tokens.prompt_fills & ~broken.by_kind["identical"]
    return {"prompt_too_long": too_long & tokens.prompt_fills, "identical_once_cut": too_long & made_alike}


def _about_the_limit(broken: _Broken, tokens: TokenCounts) -> str:
    too_long = broken.by_kind["too_long"]
    lengths, weight = tokens.tokens[too_long], broken.log.weight[too_long]
    enough = np.quantile(lengths, 0.9, weights=weight, method="inverted_cdf")
    return (
        f"Raise the trainer's limit: {enough:,.0f} tokens would hold 90% of the pairs that are too long, and the "
        f"longest has {lengths.max():,}. TRL's RewardTrainer drops such a pair, and its DPOTrainer cuts it."
    )


AUDIT = Audit(
    id="integrity",
    title="Broken pairs",
    threshold=0.01,
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    headline=["broken_share"],
    makes_a_test=lambda _: False,
    sees_identical_pairs=True,
    sees_copies=True,
)
