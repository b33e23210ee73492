"""RewardBench's per-example files: a model's scores, or its verdicts, on pairs whose better side is known."""

from typing import Any

import pandas as pd

from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import as_number
from prefaudit.readers.values.nested import as_list, each, word
from prefaudit.votes.patterns import fullmatch

_TEXTS = {"chosen": "text_chosen", "rejected": "text_rejected"}
_NUMBER = r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?"


def _unwrapped(score: Any) -> Any:
    return members[0] if len(members := as_list(score)) == 1 else score


def fill_scores(source: Source, chosen: pd.Series, rejected: pd.Series) -> None:
    source.fill(left_score=each(chosen, _unwrapped), right_score=each(rejected, _unwrapped))


def _scores(source: Source, options: ReadOptions) -> None:
    fill_scores(source, source.get("scores_chosen"), source.get("scores_rejected"))


def _verdicts(source: Source, options: ReadOptions) -> None:
    source.skip(as_number(source.get("results"), source) == 0.5, "judge error")
    source.fill(gold=source.series("left"))


def _holds_only_scores(source: Source) -> bool:
    if source.cells.shape[1] > 2:
        return False
    cells = pd.concat([each(source.get(name), lambda cell: word(_unwrapped(cell))) for name in BARE_SCORES.marks])
    return bool(len(cells) and fullmatch(cells, _NUMBER).all() and cells.str.contains(".", regex=False).any())


def _bare_scores(source: Source, options: ReadOptions) -> None:
    fill_scores(source, source.get("chosen"), source.get("rejected"))
    source.fill(
        left=source.series([f"chosen {place}" for place in source.cells.index]),
        right=source.series([f"rejected {place}" for place in source.cells.index]),
        winner=source.series("left"),
    )


SCORES = Format(
    "reward-bench",
    "RewardBench scores",
    (*_TEXTS.values(), "scores_chosen", "scores_rejected"),
    None,
    _scores,
    _TEXTS,
    finished=True,
)
VERDICTS = Format(
    "reward-bench",
    "RewardBench verdicts",
    (*_TEXTS.values(), "results"),
    prepare=_verdicts,
    columns={"left_text": "text_chosen", "right_text": "text_rejected", "winner": "results", "annotator": "model"},
    labels={"1": "left", "0": "right"},
    order="unknown",
    by_judges=True,
    finished=True,
)
BARE_SCORES = Format(
    "reward-bench",
    "RewardBench scores",
    ("chosen", "rejected"),
    _holds_only_scores,
    _bare_scores,
    order="unknown",
    finished=True,
)
