"""What a campaign hands over for its money, how long it takes, and whom it removes.

A range runs between order statistics, as in Wilks's (1941) tolerance limits. It needs no shape of distribution, which
matters because removals are small counts, and the work that is thrown out with them has a long tail.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from prefaudit.simulator.annotators import Status
from prefaudit.simulator.campaign import Record
from prefaudit.stats.metric import Metric, Unit

CAMPAIGNS_FOR_A_RANGE = 39
"""One more campaign is the least or the most of 40 with a chance of 5%."""

MEASURES: dict[str, tuple[str, Unit]] = {
    "paid": ("Votes paid for", "count"),
    "thrown_out": ("Thrown out, or on a test", "count"),
    "delivered": ("Votes delivered", "count"),
    "controls": ("Of which controls", "count"),
    "usable": ("Of which usable", "count"),
    "days": ("Time spent labelling", "amount"),
    "honest_removed": ("Honest people removed", "amount"),
    "careless_removed": ("Careless people removed", "amount"),
}


@dataclass(frozen=True)
class Delivery:
    days: float = 0.0
    paid: int = 0
    delivered: int = 0
    usable: int = 0
    """Without gold, twins and repeats."""
    extra: int = 0
    """The usable votes that were added because others disagreed."""
    honest: Counter[Status] = field(default_factory=Counter)
    """Those removed, by the rule that removed them."""
    careless: Counter[Status] = field(default_factory=Counter)

    @classmethod
    def of(cls, *records: Record) -> Self:
        """Several are campaigns that run side by side."""
        removed = [person for record in records for person in record.annotators if person.was_dismissed]
        by_pair = Counter(vote.task.question for each in records for vote in each.votes if vote.task.kind == "ordinary")
        usual = records[0].scenario.protocol.votes_per_pair
        return cls(
            days=max(record.days for record in records),
            paid=sum(record.paid_votes for record in records),
            delivered=sum(len(record.votes) for record in records),
            usable=by_pair.total(),
            extra=sum(votes - usual for votes in by_pair.values() if votes > usual),
            honest=Counter(person.status for person in removed if person.traits.conduct == "honest"),
            careless=Counter(person.status for person in removed if person.traits.conduct != "honest"),
        )

    @property
    def thrown_out(self) -> int:
        return self.paid - self.delivered

    @property
    def controls(self) -> int:
        return self.delivered - self.usable

    @property
    def honest_removed(self) -> int:
        return self.honest.total()

    @property
    def careless_removed(self) -> int:
        return self.careless.total()


def ranges(deliveries: Sequence[Delivery]) -> dict[str, Metric]:
    """Each measure's mean, with the range of 95% of campaigns. Empty if there are none."""
    cut = max(0, (len(deliveries) + 1) // (CAMPAIGNS_FOR_A_RANGE + 1) - 1)
    found = {}
    for name, (label, unit) in MEASURES.items() if deliveries else ():
        values = np.sort([float(getattr(each, name)) for each in deliveries])
        mean = float(values.mean())
        low, high = min(mean, float(values[cut])), max(mean, float(values[-1 - cut]))
        found[name] = Metric(label, unit, mean, low, high, quantity="day" if name == "days" else None)
    return found
