"""The search for accounts that act together, which the audit and an export share."""

from dataclasses import dataclass

from prefaudit.audits.annotators.collusion.cases import CopyingCase, RingCase
from prefaudit.audits.annotators.collusion.copying import LEAST_SHARED, Overlaps, find_copiers
from prefaudit.audits.annotators.collusion.honest_explanations import LEAST_ITEMS
from prefaudit.audits.annotators.collusion.rings import find_rings
from prefaudit.audits.annotators.lacks import ADD_OVERLAP
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.remedies import ADD_PROMPTS
from prefaudit.errors import NotMeasurable
from prefaudit.stats.gold import gold_results
from prefaudit.votes.arrays import distinct
from prefaudit.votes.log import VoteLog


@dataclass(frozen=True)
class Accounts:
    context: Context
    arena: VoteLog | None
    """The votes among which an item could be pushed."""
    overlaps: Overlaps | None

    @classmethod
    def of(cls, context: Context) -> "Accounts":
        """Raises `NotMeasurable` where the log could show neither kind of collusion."""
        people, everyone = context.log, context.everyone
        if people.by_judge.all() or people.provenance.ratings or everyone.panel_size < 2:
            lack = "ratings" if people.provenance.ratings else "judges' votes" if people.by_judge.all() else "one voter"
            raise NotMeasurable(f"The log has only {lack}.", ADD_OVERLAP, takes_labelling=True)
        arena, overlaps = _between_items(context), _overlaps(everyone)
        if arena is None and overlaps is None:
            lack = f"No two accounts share {LEAST_SHARED} pairs, and no three items recur among three accounts."
            knows = everyone.knows_responses
            raise NotMeasurable(lack, ADD_OVERLAP if knows else ADD_PROMPTS, takes_labelling=knows)
        return cls(context, arena, overlaps)

    def search(self, alpha: float) -> tuple[list[RingCase | CopyingCase], list[RingCase]]:
        """The proven cases, and the single accounts that favour an item, which may be a taste."""
        people, arena, overlaps = self.context.log, self.arena, self.overlaps
        alpha /= (arena is not None) + (overlaps is not None)
        pushers = [RingCase.of(arena, ring, people) for ring in find_rings(arena, alpha)] if arena else []
        cases: list[RingCase | CopyingCase] = [case for case in pushers if not case.may_be_a_fan]
        if overlaps:
            cases += [CopyingCase.of(overlaps.log, copiers, people) for copiers in find_copiers(overlaps, alpha)]
        return cases, [case for case in pushers if case.may_be_a_fan]


def _between_items(context: Context) -> VoteLog | None:
    if context.regime != "arena":
        return None
    work = context.log.ordinary
    log = work.select((work.items[0] != work.items[1]) & ~work.both_bad)
    return log if len(log) and min(len(log.item_names), distinct(log.annotator)) >= LEAST_ITEMS else None


def _overlaps(everyone: VoteLog) -> Overlaps | None:
    log = everyone.ordinary
    if not log.knows_responses or len(log) - distinct(log.response_pair) < LEAST_SHARED:
        return None
    # Two right answers to an easy question, or two ties between equals, match without copying.
    right, answered = gold_results(log)
    log = log.select(~log.identical & ~(answered & (right == 1)))
    overlaps = Overlaps.of(log) if len(log) else None
    return overlaps if overlaps and len(overlaps.shared) else None
