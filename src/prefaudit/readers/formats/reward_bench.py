"""RewardBench's per-example files: a model's scores, or its verdicts, on pairs whose better side is known."""

from typing import Any

import pandas as pd

from prefaudit.readers import limits
from prefaudit.readers.cells import as_number
from prefaudit.readers.formats.format import Format
from prefaudit.readers.nested import as_list, each, word
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source

_TEXTS = {"chosen": "text_chosen", "rejected": "text_rejected"}
_NUMBER = r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?"


def _unwrapped(score: Any) -> Any:
    return members[0] if len(members := as_list(score)) == 1 else score


def _fill_scores(source: Source, chosen: pd.Series, rejected: pd.Series) -> None:
    source.fill(left_score=each(chosen, _unwrapped), right_score=each(rejected, _unwrapped))


def _scores(source: Source, options: ReadOptions) -> None:
    _fill_scores(source, source.get("scores_chosen"), source.get("scores_rejected"))


def _verdicts(source: Source, options: ReadOptions) -> None:
    source.skip(as_number(source.get("results"), source) == 0.5, "judge error")
    source.fill(gold=source.series("left"))


def _best_of(source: Source, options: ReadOptions) -> None:
    """The first `num_correct` completions are the right ones. Each is set against each wrong one."""
    texts, scores = (each(source.get(name), as_list) for name in ("text", "scores"))
    source.refuse(scores, each(texts, len) != each(scores, len), "does not have one score for each text.")
    correct = as_number(source.get("num_correct"), source, whole=True).fillna(1).clip(lower=0).astype(int)
    completions = [list(zip(*row, strict=True)) for row in zip(texts, scores, strict=True)]
    sizes = each(texts, len).astype(int)
    source.refuse(texts, sizes > limits.MOST_RANKED, f"has more than the limit of {limits.MOST_RANKED} completions.")
    limits.check_count(int((correct * (sizes - correct).clip(lower=0)).sum()), limits.MOST_VOTES, "votes")
    source.fill(ballot=source.series(list(source.cells.index)))
    pairs = [
        [(*good, *bad) for good in row[:count] for bad in row[count:]]
        for row, count in zip(completions, correct, strict=True)
    ]
    votes = source.split(source.series(pairs), "no wrong completion")
    chosen, high, rejected, low = (source.series([vote[place] for vote in votes]) for place in range(4))
    source.fill(chosen=chosen.rename("text"), rejected=rejected.rename("text"))
    _fill_scores(source, high.rename("scores"), low.rename("scores"))


def _holds_only_scores(source: Source) -> bool:
    if source.cells.shape[1] > 2:
        return False
    cells = pd.concat([each(source.get(name), lambda cell: word(_unwrapped(cell))) for name in BARE_SCORES.marks])
    return bool(len(cells) and cells.str.fullmatch(_NUMBER).all() and cells.str.contains(".", regex=False).any())


def _bare_scores(source: Source, options: ReadOptions) -> None:
    _fill_scores(source, source.get("chosen"), source.get("rejected"))
    source.fill(
        left=source.series([f"chosen {place}" for place in source.cells.index]),
        right=source.series([f"rejected {place}" for place in source.cells.index]),
        winner=source.series("left"),
    )


SCORES = Format(
    "reward-bench", "RewardBench scores", (*_TEXTS.values(), "scores_chosen", "scores_rejected"), None, _scores, _TEXTS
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
)
BEST_OF = Format("reward-bench", "RewardBench 2 scores", ("text", "scores", "num_correct"), prepare=_best_of)
BARE_SCORES = Format(
    "reward-bench", "RewardBench scores", ("chosen", "rejected"), _holds_only_scores, _bare_scores, order="unknown"
)
