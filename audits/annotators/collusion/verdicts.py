"""The verdict on collusion: what is proven, and whether the rest is ruled out."""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.annotators.collusion import rings
from prefaudit.audits.annotators.collusion.cases import CopyingCase, RingCase
from prefaudit.audits.annotators.collusion.copying import Overlaps, are_some_too_alike
from prefaudit.audits.annotators.collusion.search import Accounts
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.votes.arrays import Mask, distinct, joint_codes
from prefaudit.votes.log import VoteLog

VOTES_TO_RULE_OUT = 40
"""On one item by one account, or shared by two accounts."""
COVERED = 0.9


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    cases: list[RingCase | CopyingCase]
    votes: Mask
    """Those of the people's to do without."""
    fans: list[RingCase]
    """Single accounts that favour an item, which may be a taste."""
    favoured_item: str | None = None
    some_vote_alike: bool = False
    """These two fall short of a case, and only keep the log from being clear."""


def coverage(arena: VoteLog | None, overlaps: Overlaps | None) -> dict[str, float]:
    """For each kind of collusion, the share of votes by accounts busy enough to show it."""
    covered: dict[str, float] = {}
    if arena:
        weight = np.tile(arena.weight, 2)
        cell = joint_codes(np.tile(arena.annotator, 2), arena.items.ravel())
        enough = (np.bincount(cell, weight)[cell] >= VOTES_TO_RULE_OUT) & np.tile(arena.filled("annotator"), 2)
        covered["pushing an item"] = float(np.average(enough, weights=weight))
    covered["copying"] = 0.0
    # Two accounts that always match may just both be right.
    if overlaps and distinct((log := overlaps.log).annotator) > 2:
        busy = np.bincount(log.annotator, log.filled("annotator") & log.decisive)[log.annotator] >= VOTES_TO_RULE_OUT
        covered["copying"] = log.count(busy) / log.votes
    return covered


def decide(accounts: Accounts, rule: DecisionRule) -> Decision:
    people, arena, overlaps = accounts.context.log, accounts.arena, accounts.overlaps
    cases, fans = accounts.search(rule.alpha)
    votes = np.logical_or.reduce([np.zeros(len(people), dtype=bool), *(case.votes for case in cases)])
    if cases:
        largest = max(people.count(votes) / people.votes, *(case.share for case in cases))
        return Decision("flag" if largest >= rule.threshold else "inconclusive", cases, votes, fans)
    # An account with few votes could be in on it unseen, so those must be rare before this is clear.
    if fans or min(coverage(arena, overlaps).values()) < COVERED:
        return Decision("inconclusive", cases, votes, fans)
    favoured = rings.favoured_item(arena) if arena else None
    alike = bool(overlaps and are_some_too_alike(overlaps))
    return Decision("inconclusive" if favoured or alike else "clear", cases, votes, fans, favoured, alike)
