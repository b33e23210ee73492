"""What gap between its guidelines a design can detect, said before anyone is paid."""

from collections.abc import Sequence

from prefaudit.designs.key import Key
from prefaudit.studies.gold_power import ACCURACY, LARGEST_GAP, GoldVotes, detectable_gap, size_to_detect
from prefaudit.text import counted

_USEFUL_GAP = 0.15


def gold_votes(key: Key) -> tuple[list[GoldVotes], int]:
    """By arm, on the overall question, and the number of gold pairs that they are on."""
    is_gold = [pair.kind == "gold" and pair.criterion is None for pair in key.pairs]
    arms = []
    for name in key.instructions:
        seats = [seat for seat in key.seats if seat.guideline == name]
        votes = [(seat.kind == "llm_judge", sum(is_gold[pair] for pair, _ in seat.tasks)) for seat in seats]
        arms.append(GoldVotes([n for judge, n in votes if not judge], sum(n for judge, n in votes if judge)))
    return arms, sum(is_gold)


def on_power(arms: Sequence[GoldVotes], pairs: int) -> list[str]:
    if len(arms) < 2 or not pairs:
        return []
    gap, votes = detectable_gap(arms, pairs), counted(min(arm.total for arm in arms), "gold vote")
    if gap > LARGEST_GAP:
        finding = (
            f"This pilot is too small to tell the guidelines apart. With {votes} in an arm, `compare` could well miss "
            f"a gap of {100 * LARGEST_GAP:.0f} points in gold accuracy."
        )
    else:
        finding = (
            f"With {votes} in an arm, `compare` finds a gap of about {100 * gap:.0f} points in gold accuracy four "
            f"times in five, if accuracy averages {ACCURACY:.0%}. It will often miss a smaller one."
        )
    return [finding] if round(gap, 2) <= _USEFUL_GAP else [finding, _what_it_takes(arms, pairs)]


def _what_it_takes(arms: Sequence[GoldVotes], pairs: int) -> str:
    if not (people := min(len(arm.by_person) for arm in arms)):
        return "For a smaller gap, give more gold, and raise protocol.gold and protocol.gold_pairs."
    return (
        f"To find {100 * _USEFUL_GAP:.0f} points takes {size_to_detect(_USEFUL_GAP, len(arms), people, pairs)}. Use "
        "--set to raise protocol.gold (up to 0.5), protocol.gold_pairs, protocol.budget and annotators.0.size. Gold is "
        "a share of the tasks, so that may also take more pairs."
    )
