"""The chance that each item beats each other, as a heat map."""

from functools import partial

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from prefaudit.report.figures import Picture, picture
from prefaudit.text import short_names

MOST_NAMED = 10
"""More cells than this across a phone's screen have no room for a number."""
_WIDTH_INCHES = 4.8
_COLOURS = sns.diverging_palette(35, 245, s=85, l=48, as_cmap=True)
"""Orange for the likely loser and blue for the likely winner, which colour-blind readers can tell apart."""


def heat_map(title: str, chances: pd.DataFrame) -> Picture | None:
    """With names and numbers if they fit, and otherwise by place. None if no two items can be compared."""
    if not chances.notna().any(axis=None):
        return None
    if len(chances) <= MOST_NAMED:
        return picture(
            title, (_WIDTH_INCHES, 0.45 + 0.27 * len(chances)), partial(_named, title=title, chances=chances)
        )
    return picture(title, (_WIDTH_INCHES, 4.0), partial(_by_place, title=title, chances=chances))


def _percent(chance: float) -> str:
    """No number of votes makes a win certain."""
    return "<1" if chance < 0.005 else ">99" if chance >= 0.995 else f"{100 * chance:.0f}"


def _cells(axes: Axes, chances: pd.DataFrame, **options: object) -> None:
    axes.patch.set(hatch="////", edgecolor="0.8")  # shows through where there is no chance to give
    plain = {"cmap": _COLOURS, "vmin": 0, "vmax": 100, "xticklabels": False, "yticklabels": False}
    sns.heatmap(100 * chances.to_numpy(), ax=axes, **plain, **options)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.tick_params(length=0)
    axes.grid(visible=False)


def _named(axes: Axes, title: str, chances: pd.DataFrame) -> str:
    names, values = short_names(chances.index, 20), chances.to_numpy()
    _cells(axes, chances, cbar=False, linewidths=1)
    for row, column in zip(*np.isfinite(values).nonzero(), strict=True):
        ink = "white" if abs(values[row, column] - 0.5) > 0.42 else "black"
        number = _percent(values[row, column])
        axes.text(column + 0.5, row + 0.5, number, ha="center", va="center", color=ink, size=9.5, in_layout=False)
    middles, places = np.arange(len(names)) + 0.5, [f"#{place + 1}" for place in range(len(names))]
    axes.set_yticks(middles, [f"{name} {place}" for name, place in zip(names, places, strict=True)], size=9.5)
    axes.set_xticks(middles, places, size=9)
    return f"{title}. {_leader_in_words(chances)}"


def _by_place(axes: Axes, title: str, chances: pd.DataFrame) -> str:
    _cells(axes, chances, rasterized=True, cbar_kws={"format": "%d%%"})
    step = 5 if len(chances) <= 40 else 10 if len(chances) <= 70 else 20
    places = np.array([1, *range(step, len(chances) + 1, step)])
    axes.set_xticks(places - 0.5, places.astype(str))
    axes.set_yticks(places - 0.5, places.astype(str))
    axes.set(xlabel="against the item in this place", ylabel="The item in this place")
    return f"{title}. {_leader_in_words(chances.iloc[:, [1, len(chances) // 2, -1]])}"


def _leader_in_words(chances: pd.DataFrame) -> str:
    known = chances.iloc[0].dropna()
    leader, *others = short_names([chances.index[0], *known.index], 36)
    against = [f"{_percent(chance)}% against {name}" for name, chance in zip(others, known, strict=True)]
    return f"{leader}: {'; '.join(against) or 'too few votes to say'}."
