"""The page that one annotator is given about their own work."""

from typing import Any, NamedTuple

from prefaudit.actions.missed_gold import MOST_MISSES
from prefaudit.numerals import duration, percent, percents
from prefaudit.report.strip import Strip
from prefaudit.stats.metric import Metric

MEASURES = {
    "median_seconds": "Time per vote (median)",
    "gold_accuracy": "Right on pairs with a known answer",
    "agreement": "Same side as another annotator",
    "consistency": "Same answer when a pair came back",
    "left_share": "Picked the left or first response",
    "tie_share": "Called a tie",
    "skip_share": "Skipped",
}
Record = dict[str, Any]


class Line(NamedTuple):
    label: str
    own: str
    range: str
    typical: str
    peers: str
    strip: Strip


def annotator_page(name: str, rows: list[Record], missed: list[Record], simulated: bool) -> str:
    """`rows` are theirs in the scorecard, one for each criterion."""
    from prefaudit.report.templating import fill

    tables = [(row, [_line(row, measure) for measure in MEASURES if row[measure] is not None]) for row in rows]
    return fill("annotator.html", name=name, tables=tables, missed=missed, most=MOST_MISSES, simulated=simulated)


def _line(row: Record, measure: str) -> Line:
    value, low, high = (row[measure + end] for end in ("", "_low", "_high"))
    typical = row[f"panel_{measure}"]
    # Where the panel is too small for its level to be shown, the peers' would give it away.
    others = [typical, None if typical is None else row.get(f"peers_{measure}")]
    numbers = [value] if low is None or high is None else [value, low, high]
    if measure == "median_seconds":
        time = Metric("", "amount", value, low, high, quantity="second")
        own, ends, most = time.shown, time.interval, 1.1 * max(*numbers, typical or 0)
        shown = ["" if each is None else duration(each) for each in others]
    else:
        own, *limits = percents(numbers, 0)
        ends, most = " to ".join(limits), 1.0
        shown = ["" if each is None else percent(each, 0) for each in others]
    strip = Strip.of((0, most), min(numbers), max(numbers), value, typical)
    return Line(MEASURES[measure], own, ends, shown[0], shown[1], strip)
