"""Each judge beside the people, and beside the judges of other families."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from prefaudit.audits.annotators.judges.kinship import Kinship, family, kin
from prefaudit.audits.annotators.judges.ratings import Gap, Matched
from prefaudit.audits.core.context import Context
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.stand_in import StandIn, beside
from prefaudit.text import short_name
from prefaudit.votes import parts
from prefaudit.votes.arrays import Mask
from prefaudit.votes.log import VoteLog

_SUSPECT = 0.005
"""The p-value under which an item is looked at more closely. It is above any at which one is flagged."""
_MOST_SET_ASIDE = 3
_MOST_ITEMS = 200


@dataclass(frozen=True)
class Rating:
    item: str
    kinship: Kinship | None
    gap: Gap
    set_aside: list[str]
    """Items with a clearer gap, whose pairs are left out of this one."""
    without_each: list[Estimate] | None = None
    """Beside other judges: the gaps with each family of them left out. Empty if that was not or could not be tried."""

    @property
    def is_self_preference(self) -> bool:
        return bool(self.kinship) and self.gap.raw.value > 0


@dataclass(frozen=True)
class Comparison:
    judge: str
    part: str
    """A subset or a guideline. Empty for all of the judge's votes."""
    with_people: bool
    stand_in: StandIn | None
    """None if they share no pair."""
    ratings: list[Rating]
    unrated: int | None
    """Items that the judge voted on, and that have too few shared pairs. None where items have no names."""
    families: int
    """Of the other judges, where they are the panel."""
    has_lengths: bool
    log: VoteLog

    @property
    def name(self) -> str:
        return f"{short_name(self.judge)} ({self.part})" if self.part else short_name(self.judge)

    def votes(self) -> tuple[Mask, Mask]:
        """The rows of `log` that are the judge's, and the panel's. Keeping them all would cost memory."""
        judges = parts.judges(self.log)
        others = [rows for name, rows in judges.items() if family(name) != family(self.judge)]
        own = next(rows for part, rows in _parts(self.log, judges[self.judge]) if part == self.part)
        return own, ~self.log.by_judge if self.with_people else np.logical_or.reduce(others)


@dataclass(frozen=True)
class Compared:
    context: Context
    comparisons: list[Comparison]


def compare_judges(log: VoteLog) -> Iterator[Comparison]:
    judges, people = parts.judges(log), ~log.by_judge
    families: dict[str, Mask] = {}
    for name, rows in judges.items():
        families[family(name)] = families.get(family(name), False) | rows
    for name, rows in judges.items():
        seen = np.bincount(log.response_pair, rows)[log.response_pair] > 0
        # Relatives share their tastes, and one model under two names is not two judges.
        others = [theirs for key, theirs in families.items() if key != family(name) and (theirs & seen).any()]
        met_people = bool((people & seen).any())
        for part, own in _parts(log, rows):
            if met_people or not others:
                yield _compare(log, name, part, own, None)
            if len(others) > met_people:
                yield _compare(log, name, part, own, others)


def _parts(log: VoteLog, rows: Mask) -> Iterator[tuple[str, Mask]]:
    """The runner's parts have only the people's votes, and people may have worked to another guideline than a judge."""
    yield "", rows
    for column in ("subset", "guideline"):
        for name, inside in parts.by_value(log.select(rows), column).items():
            own = rows.copy()
            own[rows] = inside
            yield f"{column} {short_name(name)}", own


def _compare(log: VoteLog, judge: str, part: str, own: Mask, others: list[Mask] | None) -> Comparison:
    panel = ~log.by_judge if others is None else np.logical_or.reduce(others)
    agreement, has_lengths = beside(log, own, panel), log.has("left_length")
    found = Comparison(judge, part, others is None, agreement, [], None, len(others or ()), has_lengths, log)
    if log.regime == "rlhf":
        return found
    names, matched = log.item_names.tolist(), Matched(log, own, panel)
    related = kin(judge, names)
    votes = np.bincount(matched.items.ravel(), minlength=len(names))
    shared: list[int] = np.flatnonzero(votes).tolist()
    items = sorted(shared, key=lambda item: (names[item] not in related, -votes[item]))[:_MOST_ITEMS]
    narrower = cache(lambda left_out: Matched(log, own, panel & ~(others or [])[left_out]))

    def rating(item: int, gap: Gap, without: list[int]) -> Rating:
        aside = [names[code] for code in without]
        rated = Rating(names[item], related.get(names[item]), gap, aside, None if others is None else [])
        if others is None or len(others) < 2 or _p_value(gap) > _SUSPECT:
            return rated
        gaps = [narrower(left_out).gap(item, without) for left_out in range(len(others))]
        estimates = [estimate for each in gaps if each for estimate in each.estimates]
        return replace(rated, without_each=estimates if all(gaps) else [])

    ratings = [rating(*each) for each in _gaps(matched, items)]
    return replace(found, ratings=ratings, unrated=len(np.unique(log.items[:, own])) - len(ratings))


def _gaps(matched: Matched, items: list[int]) -> Iterator[tuple[int, Gap, list[int]]]:
    """One item's gain is its opponents' loss, so the clearest is set aside before the rest are measured."""
    aside: list[int] = []
    while gaps := {item: gap for item in items if item not in aside and (gap := matched.gap(item, aside))}:
        # Two items that meet only each other have one gap, which goes to the first.
        clearest = max(gaps, key=lambda item: round(_clarity(gaps[item]), 6))
        if len(aside) == _MOST_SET_ASIDE or _p_value(gaps[clearest]) > _SUSPECT:
            yield from ((item, gap, aside) for item, gap in gaps.items())
            return
        yield clearest, gaps[clearest], aside
        aside = [*aside, clearest]


def _clarity(gap: Gap) -> float:
    """In standard errors, by the least of its estimates."""
    return float(min(np.sign(gap.raw.value) * each.value / each.se for each in gap.estimates))


def _p_value(gap: Gap) -> float:
    return max(each.p_value() for each in gap.estimates) if _clarity(gap) > 0 else 1.0
