"""Are some accounts acting together: pushing one item, or copying one another or a judge?"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from prefaudit.audits.annotators.collusion import rings
from prefaudit.audits.annotators.collusion.cases import CopyingCase, RingCase
from prefaudit.audits.annotators.collusion.copying import Overlaps, are_some_too_alike
from prefaudit.audits.annotators.collusion.search import Accounts
from prefaudit.audits.core.audit import ANNOTATOR, Audit, has_several_voters
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, IntervalChart, Row, Verdict
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.errors import InputError
from prefaudit.ranking.leaderboard import leaderboard
from prefaudit.stats.metric import Metric
from prefaudit.text import listed, short_name
from prefaudit.votes.arrays import Mask, distinct, joint_codes
from prefaudit.votes.log import VoteLog

_VOTES_TO_RULE_OUT = 40
"""On one item by one account, or shared by two accounts."""
_COVERED = 0.9
_MOST_SCORES = 200
_METHOD = (
    "An account pushes an item if that item wins, or loses, under it by 1.5 log-odds more than under other people on "
    "the same prompts, beyond the spread of tastes in the log, while its other votes follow the panel. Accounts copy "
    "if they differ on at most 12% of the pairs that they share, and far less often than their agreement with "
    "everyone else allows. Gold is no evidence of either. The accounts' votes are in the other audits and the scores."
)
_ADVICE = (
    "Check who is behind these accounts, and read the scores without them. Votes cannot show intent: people who "
    "share a strong liking for just one item, or who all use one tool, look the same."
)


@dataclass(frozen=True)
class _Decision:
    verdict: Verdict
    cases: list[RingCase | CopyingCase]
    votes: Mask
    """Those of the people's to do without."""
    fans: list[RingCase]
    """Single accounts that favour an item, which may be a taste."""
    favoured_item: str | None = None
    some_vote_alike: bool = False
    """These two fall short of a case, and only keep the log from being clear."""


def _covered(arena: VoteLog | None, overlaps: Overlaps | None) -> dict[str, float]:
    """For each kind of collusion, the share of votes by accounts busy enough to show it."""
    covered: dict[str, float] = {}
    if arena:
        weight = np.tile(arena.weight, 2)
        cell = joint_codes(np.tile(arena.annotator, 2), arena.items.ravel())
        enough = (np.bincount(cell, weight)[cell] >= _VOTES_TO_RULE_OUT) & np.tile(arena.filled("annotator"), 2)
        covered["pushing an item"] = float(np.average(enough, weights=weight))
    covered["copying"] = 0.0
    # Two accounts that always match may just both be right.
    if overlaps and distinct((log := overlaps.log).annotator) > 2:
        busy = np.bincount(log.annotator, log.filled("annotator") & log.decisive)[log.annotator] >= _VOTES_TO_RULE_OUT
        covered["copying"] = log.count(busy) / log.votes
    return covered


def decide(accounts: Accounts, rule: DecisionRule) -> _Decision:
    people, arena, overlaps = accounts.context.log, accounts.arena, accounts.overlaps
    cases, fans = accounts.search(rule.alpha)
    votes = np.logical_or.reduce([np.zeros(len(people), dtype=bool), *(case.votes for case in cases)])
    if cases:
        largest = max(people.count(votes) / people.votes, *(case.share for case in cases))
        return _Decision("flag" if largest >= rule.threshold else "inconclusive", cases, votes, fans)
    # An account with few votes could be in on it unseen, so those must be rare before this is clear.
    if fans or min(_covered(arena, overlaps).values()) < _COVERED:
        return _Decision("inconclusive", cases, votes, fans)
    favoured = rings.favoured_item(arena) if arena else None
    alike = bool(overlaps and are_some_too_alike(overlaps))
    return _Decision("inconclusive" if favoured or alike else "clear", cases, votes, fans, favoured, alike)


def describe(accounts: Accounts, decided: _Decision, rule: DecisionRule) -> Finding:
    people, told = accounts.context.log, [case.describe() for case in decided.cases]
    rows = [row for _, own in told for row in own]
    metrics = {
        "accounts": Metric("Accounts named", "count", len({row.name for row in rows})),
        "colluding_share": Metric("Votes to do without", "share", people.count(decided.votes) / people.votes),
    }
    if not told and decided.fans:
        summary = f"{decided.fans[0].describe()[0]} That may be one person's taste."
        return Finding(decided.verdict, summary, "Read their votes.", _METHOD, metrics)
    if not told:
        metrics |= {
            f"tested_for_{what.split()[0]}": Metric(f"Votes by accounts busy enough to show {what}", "share", share)
            for what, share in _covered(accounts.arena, accounts.overlaps).items()
        }
        return Finding(decided.verdict, *_nothing_found(accounts, decided), _METHOD, metrics)
    scores = _scores_without(accounts.context, decided.votes)
    moved = [row for row in scores if row.metrics["rank"].value != row.metrics["rank_with"].value]
    moved.sort(key=lambda row: -abs(row.metrics["score"].value - row.metrics["score_with"].value))
    summary = " ".join(words for words, _ in told[:3]) + (f" And {len(told) - 3:,} more." if told[3:] else "")
    if moved:
        before, after = (moved[0].metrics[key].shown for key in ("rank_with", "rank"))
        summary += f" Without them, {short_name(moved[0].name)} moves from place {before} to place {after}."
    drawn = [(row.name, row.metrics["score"]) for row in scores[:25]]
    return Finding(
        decided.verdict,
        summary,
        _ADVICE,
        _METHOD,
        metrics,
        {"accounts": rows, "scores_without_them": scores},
        [IntervalChart("Scores without these accounts", "Score, log-odds", drawn, 0.0)],
        {"by colluding accounts": people.numbering[decided.votes]},
    )


def _nothing_found(accounts: Accounts, decided: _Decision) -> tuple[str, str]:
    """The summary and the advice."""
    covered = _covered(accounts.arena, accounts.overlaps)
    summary = f"No account is shown to be {listed(list(covered), joiner='or')}."
    if unsettled := [f"{what} ({1 - share:.0%} of votes)" for what, share in covered.items() if share < _COVERED]:
        advice = f"Ruling it out takes {_VOTES_TO_RULE_OUT} votes from each account on each item, with their prompts."
        return (
            f"{summary} Some accounts have too few votes to rule out {listed(unsettled, joiner='or')}.",
            advice if accounts.arena else "More votes from each account would settle it.",
        )
    doubts = [f"some rate {short_name(decided.favoured_item)} very differently"] if decided.favoured_item else []
    if doubts := doubts + (["some vote unusually alike"] if decided.some_vote_alike else []):
        summary += f" Yet {listed(doubts)}, which skill or a shared taste may explain."
        return summary, "See the groups and agreement audits."
    return summary, NOTHING_TO_CHANGE


def _scores_without(context: Context, theirs: Mask) -> list[Row]:
    with_them, board = context.leaderboard, None
    with suppress(InputError):  # too little is left to score
        board = leaderboard(context.log.apart(~theirs)) if with_them and not theirs.all() else None
    if board is None or with_them is None:
        return []
    before, after = (each.table.dropna(subset="score") for each in (with_them, board))
    return [
        Row(
            str(name),
            {
                "score": Metric("Without them", "log_odds", row["score"], row["low"], row["high"], row["se"]),
                "rank": Metric("Place", "count", place),
                "score_with": Metric("With them", "log_odds", before["score"][name]),
                "rank_with": Metric("Place with them", "count", before.index.get_loc(name) + 1),
            },
        )
        for place, (name, row) in enumerate(after.head(_MOST_SCORES).iterrows(), 1)
        if name in before.index
    ]


AUDIT = Audit(
    id="collusion",
    title="Collusion",
    threshold=0.01,
    needs=[ANNOTATOR],
    measure=Accounts.of,
    decide=decide,
    describe=describe,
    parts=(),
    headline=(),
    makes_a_test=has_several_voters,
)
