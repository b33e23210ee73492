"""Which arm of real votes is shown to be best on gold."""

from collections.abc import Sequence

from prefaudit.audits.core.finding import Row
from prefaudit.studies.comparison import Difference
from prefaudit.text import listed

DECIDING, WITHOUT_TIES = "gold_accuracy", "gold_picks"


def winner(names: Sequence[str], gaps: Sequence[Difference]) -> str | None:
    def beats(name: str, gap: Difference) -> bool:
        return gap.lead(DECIDING, name) > 0 and gap.lead(WITHOUT_TIES, name) >= 0

    return next((name for name in names if all(beats(name, gap) for gap in gaps if name in (gap.arm, gap.less))), None)


def headline(winner: str | None, rows: Sequence[Row], gaps: Sequence[Difference]) -> str:
    return f"{winner} wins on gold accuracy." if winner else f"No winner: {_why_not(rows, gaps)}."


def _why_not(rows: Sequence[Row], gaps: Sequence[Difference]) -> str:
    lacking = [row.name for row in rows if DECIDING not in row.metrics]
    if lacking:
        return "that takes gold which every arm saw" + (
            f", and {listed(lacking)} had none" if len(lacking) < len(rows) else ""
        )
    if any(gap.lead(DECIDING) * gap.lead(WITHOUT_TIES) < 0 for gap in gaps):
        return "which arm is ahead on gold depends on how ties are counted"
    return "no arm is shown to be ahead of the rest on gold"
