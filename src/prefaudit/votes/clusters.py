"""The sampling units of a log. Votes by one annotator, or on one prompt, are not independent."""

from dataclasses import dataclass

import numpy as np

from prefaudit.text import listed
from prefaudit.votes.arrays import Ints, Mask, distinct, joint_codes
from prefaudit.votes.log import VoteLog

ENOUGH_UNITS = 10


@dataclass(frozen=True)
class Clusters:
    """Up to two crossed groupings of the rows, by name. With none, votes count as independent."""

    ways: dict[str, Ints]

    def take(self, rows: Mask | Ints) -> "Clusters":
        if rows.dtype == bool and rows.all():
            return self
        return Clusters({name: joint_codes(codes[rows]) for name, codes in self.ways.items()})

    def __or__(self, other: "Clusters") -> "Clusters":
        ways = self.ways | other.ways
        if "ballot" in ways and len(ways) > 1:
            # Ballots that each lie within one prompt add nothing to clustering by prompt.
            ballot = ways.pop("ballot")
            if all(distinct(joint_codes(ballot, codes)) > distinct(ballot) for codes in ways.values()):
                ways = {"ballot": ballot} | ways
        return Clusters(ways)

    def __bool__(self) -> bool:
        return bool(self.ways)

    def describe(self) -> str:
        if not self:
            return "Intervals treat votes as independent, so they are optimistic if the same people voted many times."
        caveat = "" if "annotator" in self.ways else " They describe these annotators, not others who might be hired."
        return f"Intervals are clustered by {listed(list(self.ways))}.{caveat}"


def voters(log: VoteLog) -> Ints:
    """Annotator codes. Nothing says that votes without a name are one person's, so each ballot of them stands alone."""
    named = log.filled("annotator")
    return log.annotator if named.all() else joint_codes(log.annotator, np.where(named, -1, log.ballot))


def by_annotator(log: VoteLog) -> Clusters:
    """With too few annotators to be a sample, the rankings or pages that they submitted."""
    if log.is_sample:
        return Clusters({"annotator": voters(log)})
    return Clusters({"ballot": log.ballot} if log.has("ballot") else {})


def by_prompt(log: VoteLog) -> Clusters:
    return Clusters({"prompt": log.prompt} if log.prompts_named >= ENOUGH_UNITS else {})


def by_content(log: VoteLog) -> Clusters:
    """Prompts, or else pairs of responses."""
    return by_prompt(log) or Clusters({"pair": log.response_pair})


def by_annotator_and_content(log: VoteLog) -> Clusters:
    return by_annotator(log) | by_content(log)
