"""A ring, or a set of copiers, with the votes that it cast and the words for it."""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.annotators.collusion import rings
from prefaudit.audits.annotators.collusion.copying import Copiers
from prefaudit.audits.annotators.dissent import Dissent, filled
from prefaudit.audits.core.finding import IntervalChart, Row
from prefaudit.stats.metric import Metric
from prefaudit.stats.records import Records
from prefaudit.text import counted, listed, short_name, short_names
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog

_MOST_DRAWN = 12
_UNWAVERING = 0.98
"""An account that acts alone is named only if it hardly ever goes against the item."""


@dataclass(frozen=True)
class RingCase:
    log: VoteLog
    ring: rings.Ring
    cast: Floats
    won: Floats
    """By annotator code: their votes on the item, and its wins among them."""
    votes: Mask
    """The people's votes to do without."""

    @classmethod
    def of(cls, log: VoteLog, ring: rings.Ring, people: VoteLog) -> "RingCase":
        on_left, on_right = log.items == log.item_names.get_loc(ring.item)
        on_item, credit = log.weight * (on_left | on_right), log.credit_of(on_left)
        cast, won = (np.bincount(log.annotator, on_item * values).astype(float) for values in (1, credit))
        return cls(log, ring, cast, won, _votes_of(log, ring.accounts, people))

    @property
    def share(self) -> float:
        """Of the votes on the item."""
        return self.cast[self.ring.accounts].sum() / self.cast.sum()

    @property
    def item_wins(self) -> float:
        return self.won[self.ring.accounts].sum() / self.cast[self.ring.accounts].sum()

    @property
    def may_be_a_fan(self) -> bool:
        return len(self.ring.accounts) == 1 and abs(self.item_wins - 0.5) < _UNWAVERING - 0.5

    def describe(self) -> tuple[str, list[Row]]:
        cast, won, theirs = self.cast, self.won, self.ring.accounts
        way, item = "up" if self.ring.direction > 0 else "down", short_name(self.ring.item)
        names = self.log.annotator_names(theirs)
        rows = [
            Row(
                name,
                {
                    "item_votes": Metric("Votes on the item", "count", cast[code]),
                    "item_share": Metric("Its share of them, ties as halves", "share", won[code] / cast[code]),
                },
                "flag",
                f"pushes {item} {way}",
            )
            for name, code in zip(names, theirs, strict=True)
        ]
        elsewhere = (won.sum() - won[theirs].sum()) / (cast.sum() - cast[theirs].sum())
        return (
            f"{item} is pushed {way} by {counted(len(names), 'account')} ({listed(short_names(names), most=5)}): "
            f"it takes {self.item_wins:.0%} of their votes on it, and {elsewhere:.0%} of everyone else's."
        ), rows

    def chart(self) -> IntervalChart:
        theirs, records = self.ring.accounts[:_MOST_DRAWN], Records(self.won, self.cast)
        rest = Records(*(np.delete(each, self.ring.accounts).sum(keepdims=True) for each in (self.won, self.cast)))
        drawn = [
            (name, records.metric(code, "Wins"))
            for name, code in zip(self.log.annotator_names(theirs), theirs, strict=True)
        ]
        title = f"How often {short_name(self.ring.item, 30)} wins"
        return IntervalChart(title, "Wins, ties as halves", [("everyone else", rest.metric(0, "Wins")), *drawn])

    def examples(self) -> dict[str, list[Example]]:
        """Where others voted the other way on some of the same pairs, those are shown."""
        log, item = self.log, short_name(self.ring.item)
        on_left, on_right = log.items == log.item_names.get_loc(self.ring.item)
        theirs = np.isin(log.annotator, self.ring.accounts)
        pushed = theirs & (on_left | on_right) & (log.credit_of(on_left) == (self.ring.direction > 0))
        shown = Dissent.of(log, ~theirs).examples(pushed) or typical_examples(log, pushed)
        return filled({f"these accounts' votes {'for' if self.ring.direction > 0 else 'against'} {item}": shown})


@dataclass(frozen=True)
class CopyingCase:
    log: VoteLog
    copiers: Copiers
    is_judge: Mask
    """For each of the accounts."""
    votes: Mask
    """The people's votes to do without. Of accounts that copy one another, the busiest keeps its say."""
    share: float
    """Of all the people's votes."""

    @classmethod
    def of(cls, log: VoteLog, copiers: Copiers, people: VoteLog) -> "CopyingCase":
        is_judge = log.by_judge[first_rows(log.annotator)][copiers.accounts]
        accounts = copiers.accounts[~is_judge]
        busiest = np.argmax(np.bincount(log.annotator, log.weight)[accounts])
        votes = _votes_of(log, accounts if is_judge.any() else np.delete(accounts, busiest), people)
        return cls(log, copiers, is_judge, votes, people.count(votes) / people.votes)

    def copies(self, people: VoteLog) -> Mask:
        """Of the people's votes, all but the busiest account's on each pair that several of these accounts saw.

        Nothing says who copied whom, so a pair that only one of the accounts saw keeps its vote.
        """
        theirs, who, pair = (
            _votes_of(self.log, self.copiers.accounts, people),
            people.nameless_annotator,
            people.response_pair,
        )
        seniority = joint_codes(np.bincount(who, people.weight), np.arange(who.max() + 1))[who]
        busiest = np.zeros(pair.max() + 1, dtype=np.int64)
        np.maximum.at(busiest, pair[theirs], seniority[theirs])
        return theirs & (seniority < busiest[pair])

    def describe(self) -> tuple[str, list[Row]]:
        found, is_person = self.copiers, ~self.is_judge
        judges = listed(short_names(self.log.annotator_names(found.accounts[self.is_judge])))
        names = self.log.annotator_names(found.accounts[is_person])
        rows = [
            Row(
                name,
                {"match": Metric("Same answer", "share", match), "shared": Metric("Shared pairs", "count", shared)},
                "flag",
                f"copies {judges}" if judges else f"votes as {counted(len(names) - 1, 'other account')} voted",
            )
            for name, match, shared in zip(names, found.match[is_person], found.shared[is_person], strict=True)
        ]
        whom = f"those of {judges}" if judges else "one another"
        return (
            f"The votes of {listed(short_names(names), most=5)} match {whom}"
            f" on {np.average(found.match, weights=found.shared):.0%} of shared pairs, "
            f"where independent voters would reach about {found.expected_match:.0%}."
        ), rows

    def chart(self) -> IntervalChart:
        found = self.copiers
        records, people = (
            Records(found.match * found.shared, found.shared),
            np.flatnonzero(~self.is_judge)[:_MOST_DRAWN],
        )
        names = self.log.annotator_names(found.accounts[people])
        drawn = [(name, records.metric(place, "Same answer")) for name, place in zip(names, people, strict=True)]
        return IntervalChart(
            "Matching answers, against what independent voters reach", "Same answer", drawn, found.expected_match
        )

    def examples(self) -> dict[str, list[Example]]:
        """Copying shows best where the accounts share an answer that other people do not."""
        log = self.log
        theirs = np.isin(log.annotator, self.copiers.accounts)
        within, rest = Dissent.of(log, theirs), Dissent.of(log, ~theirs & ~log.by_judge)
        matching = theirs & ~log.by_judge & (within.alike > 0) & (within.against == 0)
        telling = matching & rest.is_outvoted

        def note(row: int) -> str:
            same = f"The same answer came from {'the judge' if self.is_judge.any() else 'another of these accounts'}."
            return f"{same} {rest.tally(row)}" if telling[row] else same

        return filled({"copied votes": typical_examples(log, telling if telling.any() else matching, note=note)})


def _votes_of(log: VoteLog, accounts: Ints, people: VoteLog) -> Mask:
    return people.column("annotator").isin(log.annotator_names(accounts)).to_numpy()
