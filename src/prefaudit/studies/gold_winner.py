"""Which arm of real votes is shown to be best on gold."""

from collections.abc import Callable, Sequence

from prefaudit.audits.core.finding import Row
from prefaudit.studies.comparison import Difference
from prefaudit.studies.gold_power import times_as_large
from prefaudit.text import excerpt, listed

DECIDING, WITHOUT_TIES = "gold_accuracy", "gold_picks"
_SMALL_GAP, _LARGE_GAP, _TOO_EASY = 0.05, 0.1, 0.95


def winner(names: Sequence[str], gaps: Sequence[Difference]) -> str | None:
    def beats(name: str, gap: Difference) -> bool:
        return gap.lead(DECIDING, name) > 0 and gap.lead(WITHOUT_TIES, name) >= 0

    return next((name for name in names if all(beats(name, gap) for gap in gaps if name in (gap.arm, gap.less))), None)


def headline(winner: str | None, rows: Sequence[Row], gaps: Sequence[Difference]) -> str:
    return f"{winner} wins on gold accuracy." if winner else f"No winner: {_why_not(rows, gaps)}."


def advice(rows: Sequence[Row], gaps: Sequence[Difference], alpha: float, larger: Callable[[int, float], str]) -> str:
    """Where nobody wins. `alpha` is that of the gaps, and `larger` names the study for a factor of growth and a gap."""
    if any(gap.lead(DECIDING) * gap.lead(WITHOUT_TIES) < 0 for gap in gaps):
        return (
            "One arm is right more often when it picks a side, and the other picks a side more often. Choose by what "
            "a tie costs you, or compare them again with the same rule on ties."
        )
    accuracy = {row.name: row.metrics[DECIDING].value for row in rows if DECIDING in row.metrics}
    leader = max(accuracy, key=accuracy.__getitem__, default=None)
    unsettled = [
        gap for gap in gaps if leader in (gap.arm, gap.less) and DECIDING in gap.metrics and not gap.lead(DECIDING)
    ]
    if not unsettled:
        return ""
    widest = max(unsettled, key=lambda gap: abs(gap.metrics[DECIDING].value) + gap.metrics[DECIDING].margin)
    found, rivals = widest.metrics[DECIDING], (widest.arm, widest.less)
    ahead, behind = map(excerpt, rivals if found.value >= 0 else rivals[::-1])
    least, most = sorted(abs(end or 0.0) for end in (found.low, found.high))
    lead = f"{ahead} is {100 * abs(found.value):.1f} points ahead of {behind}"
    seen = (
        f"On gold, {lead if round(found.value, 3) else f'{ahead} and {behind} are level'}, but the true gap could be "
        f"anything from {100 * most:.1f} points in favour of {ahead} to {100 * least:.1f} in favour of {behind}."
    )
    if min(accuracy.get(name, 0) for name in rivals) >= _TOO_EASY:
        return f"{seen} Both get nearly all of this gold right, so to tell them apart takes harder gold."
    if most < _SMALL_GAP:
        return f"{seen} That is small, so choose between the two on cost, time or their other differences."
    sizes = [(gap, times_as_large(found, alpha, gap)) for gap in (_LARGE_GAP, _SMALL_GAP) if gap < most]
    for gap, times in sizes:
        if times is None:
            break
        if times > 1 or gap == _SMALL_GAP:
            study = larger(max(2, times), gap)
            return f"{seen} To detect a gap of {100 * gap:.0f} points four times in five takes {study}."
    return f"{seen} Only far more gold would settle it."


def _why_not(rows: Sequence[Row], gaps: Sequence[Difference]) -> str:
    lacking = [row.name for row in rows if DECIDING not in row.metrics]
    if lacking:
        return "that takes gold which every arm saw" + (
            f", and {listed(lacking)} had none" if len(lacking) < len(rows) else ""
        )
    if any(gap.lead(DECIDING) * gap.lead(WITHOUT_TIES) < 0 for gap in gaps):
        return "which arm is ahead on gold depends on how ties are counted"
    return "no arm is shown to be ahead of the rest on gold"
