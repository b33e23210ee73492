"""A small picture within a row of a table."""

from typing import NamedTuple


class Strip(NamedTuple):
    """A range, a dot and perhaps a mark on a line in a table's row, each in percent of the line's length."""

    low: float
    high: float
    dot: float
    mark: float | None

    @classmethod
    def of(cls, ends: tuple[float, float], low: float, high: float, dot: float, mark: float | None = None) -> "Strip":
        """What lies beyond the line's `ends` is drawn at them."""
        start, length = ends[0], ends[1] - ends[0] or 1.0

        def place(number: float) -> float:
            return round(min(100.0, max(0.0, 100 * (number - start) / length)), 1)

        return cls(place(low), place(high), place(dot), None if mark is None else place(mark))
