"""What a fixed sheet cannot carry out, and what the lead does in its place."""

import statistics
from collections.abc import Iterator, Sequence

from prefaudit.designs.arms import Arm
from prefaudit.designs.key import StoredPair
from prefaudit.simulator.schema import Scenario
from prefaudit.text import counted, listed

_EXCEL_CHARACTERS = 32_767

_FEW_TASKS = 20


def on_protocol(scenario: Scenario) -> Iterator[str]:
    protocol = scenario.protocol
    if protocol.order != "random":
        yield f"protocol.order is {protocol.order}. Sides are randomised anyway, so that position bias can be measured."
    if protocol.selection != "random" or protocol.bridge is not None:
        yield (
            "Pair selection is not carried out: pairs are taken at random. Screen them yourself or, to follow the "
            "votes, design in rounds and choose each round's pairs from `rank`."
        )
    if protocol.extra_votes:
        yield (
            "Extra votes are not carried out, and no money is kept for them. Audit the answers, and design a second "
            "round from the audit's review.csv."
        )
    if protocol.removal:
        yield (
            "Firing rules are not carried out. Run `audit` on the answers so far, and give the rest of a failing "
            "annotator's seat to someone else."
        )
    if test := protocol.qualification:
        yield (
            f"The qualification test is not on the sheet or in its cost. Give each person {test.tasks} other gold "
            f"pairs first, and seat those who get {test.pass_mark:.0%} right."
        )
    if protocol.deadline_days:
        yield "The deadline is yours to keep. Work is in random order, so unfinished seats can still be audited."
    if protocol.pay_per_hour:
        yield "Pay is by the hour, so the cost holds only at the scenario's pace."
    if any(group.arrivals_per_day for group in scenario.annotators):
        yield "Newcomers have no seats of their own. Give them seats that others leave, or raise the group's size."
    if judges := [group.name for group in scenario.staffed_groups if group.kind == "llm_judge"]:
        yield f"No model is called. Have {listed(judges)} fill in its seats' files, one task to a request."


def on_arms(arms: Sequence[Arm], has_gold: bool) -> Iterator[str]:
    yield from (note for arm in arms for note in arm.notes)
    if len(arms) < 2:
        return
    yield "Arms were drawn at random for the seats. Give out seats without regard to their arm."
    if len({arm.instructions.text for arm in arms}) < len(arms):
        yield "Some arms have the same instructions here. Give each seat its arm's guideline yourself."
    if not has_gold:
        yield "Without gold, `compare` can name no winner. Add --gold FILE and --set protocol.gold=0.1."


def on_texts(pairs: Sequence[StoredPair]) -> Iterator[str]:
    if not any("prompt" in pair.context for pair in pairs):
        yield "No prompt is shown, as none was found. If there is one, name it with --map prompt=COLUMN."
    texts = ([*pair.context.values(), *(response.text for response in pair.responses)] for pair in pairs)
    if long := sum(max(map(len, each)) > _EXCEL_CHARACTERS for each in texts):
        yield f"Excel's cells are too small for {counted(long, 'pair')}. Use Label Studio."


def on_made_twins(twins: int) -> Iterator[str]:
    if twins:
        yield (
            f"No twins were given, so {counted(twins, 'reply', 'replies')} of yours got a padded copy, with filler and "
            "repeated sentences. Read a few in the key. To use your own, add --twins FILE."
        )


def on_workloads(tasks_by_seat: Sequence[int]) -> Iterator[str]:
    if len(tasks_by_seat) > _FEW_TASKS > statistics.median(tasks_by_seat):
        yield (
            f"A typical seat has {counted(statistics.median(tasks_by_seat), 'task')}, too few to judge a person by. "
            "For fewer, longer seats, lower the panel's size, as in --set annotators.0.size=20."
        )


def on_shortfalls(empty_seats: int, lost_repeats: int, lost_controls: int, absent: Sequence[str]) -> Iterator[str]:
    if empty_seats:
        yield f"There is no work for {counted(empty_seats, 'seat')} of the panel."
    if lost_repeats:
        yield (
            f"Seats are too short to space {counted(lost_repeats, 'repeat')}. Use a smaller panel, or lower "
            "protocol.repeat_after_minutes."
        )
    if lost_controls:
        yield (
            f"The sheet is {counted(lost_controls, 'control')} short, so that no seat meets one twice. Give more gold "
            "or twins, and raise protocol.gold_pairs if it is the limit."
        )
    if absent:
        yield f"The sheet is too small to hold any {listed(absent, joiner='or')} at the protocol's shares."
