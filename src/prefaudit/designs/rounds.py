"""A further round on the pairs of a review: the same people, and none of them on a pair that they have voted on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from itertools import count

from prefaudit.actions.review_key import ReviewKey, Voter
from prefaudit.designs.key import Key, StoredPair
from prefaudit.designs.pool import PairPool, fingerprint_of
from prefaudit.designs.seats import Seat
from prefaudit.designs.simulator_pairs import GivenControls, pair_number, simulator_pair
from prefaudit.errors import InputError
from prefaudit.simulator.schema.form import OVERALL, Form
from prefaudit.simulator.tasks import TaskMaker
from prefaudit.text import counted, excerpt, listed, short_names
from prefaudit.votes.patterns import LIKE_AN_ID

_SEAT = re.compile(r"seat-\d{1,9}")
_SEEN_BY_ALL, _NOT_ASKED = "everyone on the panel has voted on it", "a criterion that the form does not ask"


@dataclass(frozen=True, eq=False)
class Round:
    """What a sheet takes over from the votes before it. In a first round, that is nothing."""

    earlier: ReviewKey | None = None
    holders: dict[Seat, int] = field(default_factory=dict)
    """The place in `earlier.voters` of the person for whom a seat is meant."""
    criterion: str = ""
    """What the earlier votes call the form's one question, if they name it."""

    def holder(self, seat: Seat) -> Voter | None:
        return self.earlier.voters[self.holders[seat]] if self.earlier and seat in self.holders else None

    def have_seen(self, pair: StoredPair) -> set[Seat]:
        voters = set(self.earlier.seen.get(fingerprint_of(pair), ())) if self.earlier else set()
        return {seat for seat, voter in self.holders.items() if voter in voters} if voters else set()

    def in_order(self, numbers: list[int]) -> list[int]:
        """A review's pairs stay in its order, so that a short budget goes to the most valuable."""
        return sorted(numbers) if self.earlier else numbers

    def keep_from_seen(self, seats: Sequence[Seat], controls: GivenControls, maker: TaskMaker) -> int:
        """Swap the gold that someone met before for other gold. Returns how many controls had to be dropped."""
        if not self.holders:
            return 0
        pool, dropped, gold = controls.pool, 0, list(controls.gold_numbers)
        seen = {number: self.have_seen(pair) for number, pair in enumerate(pool.pairs)}
        # A made twin would give itself away to someone who knows its reply.
        made = {pool.pairs[twin].responses[1].text: twin for twin in range(len(pool.places), len(pool.pairs))}
        for number in pool.of_kind("ordinary"):
            for text in made.keys() & {reply.text for reply in pool.pairs[number].responses}:
                seen[made[text]] |= seen[number]
        for seat in seats:
            own = set(map(pair_number, seat.tasks))
            again = [task for task in seat.tasks if task.kind == "gold" and seat in seen[pair_number(task)]]
            fresh = [number for number in gold if number not in own and seat not in seen[number]][: len(again)]
            tasks = [task for task in seat.tasks if seat not in seen[pair_number(task)]] + [
                replace(task, question=maker.question(simulator_pair(pool, number), "gold"))
                for task, number in zip(again, fresh, strict=False)
            ]
            dropped, seat.tasks = dropped + len(seat.tasks) - len(tasks), tasks
            gold.sort(key=set(fresh).__contains__)
        return dropped

    def in_key(self, key: Key, seats: Sequence[Seat]) -> Key:
        """With what makes the answers join the earlier votes: each seat's annotator and group, and the question."""
        if not self.earlier:
            return key
        has_groups = any(voter.group for voter in self.earlier.voters)
        stored = []
        for seat, each in zip(seats, key.seats, strict=True):
            holder = self.holder(seat) or Voter(name=seat.name, group=each.group * has_groups)
            annotator, group = map(self.earlier.real, (holder.name, holder.group))
            stored.append(each.model_copy(update={"annotator": annotator, "group": group}))
        pairs = key.pairs
        if name := self.criterion:
            pairs = [
                each.model_copy(update={"context": each.context | {"criterion": name}, "criterion": name})
                for each in pairs
            ]
        content = "\n".join([key.design, self.criterion, *(str(seat.annotator) for seat in stored)])
        design = blake2b(content.encode(), digest_size=5).hexdigest()
        return key.model_copy(update={"design": design, "seats": stored, "pairs": pairs})

    def in_roster(self, seat: Seat) -> dict[str, str]:
        return {"annotator": holder.name if (holder := self.holder(seat)) else ""} if self.earlier else {}

    def notes(self, seats: Sequence[Seat], pairs: Sequence[StoredPair]) -> Iterator[str]:
        if not self.earlier:
            return
        kept = sum(seat in self.holders for seat in seats)
        if kept:
            yield (
                f"For {counted(kept, 'seat')}, the list of seats names an earlier annotator, who gets no pair twice. "
                "If someone else takes such a seat's CSV, name them in an annotator column."
            )
        if kept < len(seats):
            yield f"Give the {counted(len(seats) - kept, 'seat')} without an annotator to people who are new."
        if all(re.fullmatch(LIKE_AN_ID, pair.context.get("prompt", "")) for pair in pairs if pair.kind == "ordinary"):
            yield "The sheet shows the prompts' ids, since the audited log had no more. Audit a log with the questions."
        if self.criterion not in ("", OVERALL):
            yield f"The answers will count for the criterion {excerpt(self.criterion)}. Your guideline must ask it."


def next_round(pool: PairPool, panel: Sequence[Seat], form: Form) -> tuple[PairPool, Round]:
    """Name the panel's seats after their holders' earlier ones, and leave out the pairs that cannot be asked."""
    if not (earlier := pool.earlier):
        return pool, Round()
    asked, criterion = _questions(pool, form, earlier)
    found = Round(earlier, _holders(panel, earlier.voters), criterion)
    _rename(panel, found, earlier.last_seat)
    reasons = {}
    for number in pool.of_kind("ordinary"):
        if not pool.criteria[number] & asked:
            reasons[number] = _NOT_ASKED
        elif len(found.have_seen(pool.pairs[number])) == len(panel):
            reasons[number] = _SEEN_BY_ALL
    if len(reasons) == len(pool.of_kind("ordinary")) and _SEEN_BY_ALL in reasons.values():
        raise InputError(
            "Everyone on the panel has voted on all of these pairs. Add seats for new people, as in "
            f"--set annotators.0.size={len(earlier.voters) + 2}."
        )
    return pool.without(reasons), found


def _questions(pool: PairPool, form: Form, earlier: ReviewKey) -> tuple[set[str], str]:
    """The review's criteria that this form asks; and the name for its answers, if it has only one question."""
    names = set().union(*pool.criteria.values())
    if names == {""} and form.criteria and not earlier.last_seat:
        raise InputError(
            "The earlier votes name no criterion, so these would not join them. Add --set form.criteria=[]."
        )
    asked = {"", OVERALL, *form.criteria}
    if not form.criteria and len(names) == 1:
        return names, next(iter(names))
    if names and not names & asked:
        raise InputError(
            f"The review is about {listed(short_names(sorted(names)))}, which the form does not ask. List them in "
            "form.criteria, or keep the rows of only one."
        )
    return asked, OVERALL * (not form.criteria and OVERALL in names)


def _holders(panel: Sequence[Seat], voters: Sequence[Voter]) -> dict[Seat, int]:
    """People stay in their group and their arm, where this scenario has it."""
    groups, arms = {seat.group.name for seat in panel}, {seat.arm.name for seat in panel}

    def fits(voter: Voter, seat: Seat) -> bool:
        in_group = voter.group == seat.group.name or not (voter.group in groups or voter.is_judge)
        in_arm = voter.guideline == seat.arm.name or voter.guideline not in arms
        return voter.is_judge == seat.is_judge and in_group and in_arm

    holders, free = {}, list(panel)
    for place, voter in enumerate(voters):
        if seat := next((seat for seat in free if fits(voter, seat)), None):
            holders[seat] = place
            free.remove(seat)
    return holders


def _rename(panel: Sequence[Seat], found: Round, last_seat: int) -> None:
    """No name passes to another person. New ones start at the next hundred, past any seat that is yet to answer."""
    numbers, taken = count(last_seat // 100 * 100 + 101), set()
    for seat in [*found.holders, *(seat for seat in panel if seat not in found.holders)]:
        own = (holder.seat or holder.name) if (holder := found.holder(seat)) else ""
        seat.name = own if _SEAT.fullmatch(own) and own not in taken else f"seat-{next(numbers)}"
        taken.add(seat.name)
