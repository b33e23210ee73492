"""RewardBench 2: several completions a prompt, the right ones first. Each is set against each wrong one."""

import pandas as pd

from prefaudit.readers.formats.completions import split_into_pairs
from prefaudit.readers.formats.format import Format, discard
from prefaudit.readers.formats.reward_bench import fill_scores
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.shapes.rated_sides import higher_wins
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import as_number
from prefaudit.readers.values.nested import as_list, each, unpack

_NO_RATING = -1
_WITHOUT_A_PAIR = {
    0.25: "judge error",
    0: "the judge picked a wrong completion, and the file does not say which",
    **dict.fromkeys([0.33, 0.5], "the right completion tied, and the file does not say with which"),
}
"""By a generative judge's `results`."""


def _scores(source: Source, options: ReadOptions) -> None:
    texts, scores = (each(source.get(name), as_list) for name in ("text", "scores"))
    source.refuse(scores, each(texts, len) != each(scores, len), "does not have one score for each text.")
    correct = as_number(source.get("num_correct"), source, whole=True).fillna(1)
    discard(source, options, "text", "scores")
    (chosen, rejected), both_scores = split_into_pairs(source, [texts, scores], correct)
    source.fill(chosen=chosen, rejected=rejected)
    fill_scores(source, *both_scores)


def _completions(source: Source, right: str, wrong: str) -> tuple[pd.Series, pd.Series]:
    """All of each row's completions, and how many are right."""
    for column in (source.get(right), source.get(wrong)):
        is_list = each(column, lambda cell: isinstance(unpack(cell), list | None)).astype(bool)
        source.refuse(column, ~is_list, "is not a list of completions.")
    good, bad = (each(source.get(name), as_list) for name in (right, wrong))
    return source.series([a + b for a, b in zip(good, bad, strict=True)], good.name), each(good, len).astype(int)


def _lists_texts(source: Source) -> bool:
    """TRL's lists hold messages."""
    cells = [cell for cell in map(unpack, source.get("rejected").head(100)) if cell]
    return bool(cells) and all(isinstance(cell, list) and isinstance(cell[0], str) for cell in cells)


def _dataset(source: Source, options: ReadOptions) -> None:
    texts, correct = _completions(source, "chosen", "rejected")
    models = each(source.get("models"), as_list)
    source.remove_columns([source.get(name).name for name in ("chosen", "rejected", "models")])
    (chosen, rejected), authors = split_into_pairs(source, [texts, models], correct)
    source.fill(chosen=chosen, rejected=rejected.rename("rejected"))
    if authors[0].notna().any():
        source.add_columns([{"chosen_model": a, "rejected_model": b} for a, b in zip(*authors, strict=True)])


def _verdicts(source: Source, options: ReadOptions) -> None:
    """The judge picks one of four, and the file says only whether it was right. In the Ties subset it rates each.

    The right side is no gold here: with the wrong picks missing, every judge would seem flawless.
    """
    written, rated = source.get("results"), each(source.get("scores"), as_list).map(bool).astype(bool)
    results = as_number(written, source).round(2).mask(rated, 1)
    source.refuse(written, results.notna() & ~results.isin([1, *_WITHOUT_A_PAIR]), "is not a result of a judge.")
    for result, reason in _WITHOUT_A_PAIR.items():
        source.skip(results[source.cells.index] == result, reason)
    source.skip(results[source.cells.index].isna(), "empty winner")

    texts, correct = _completions(source, "texts_chosen", "texts_rejected")
    scores = each(source.get("scores"), as_list)
    uneven = (each(scores, len) > 0) & (each(scores, len) != each(texts, len))
    source.refuse(scores, uneven, "does not have one score for each text.")
    # A right pick rates the right completion above the rest.
    picks = [
        own or [int(at < good) for at in range(len(row))] for own, row, good in zip(scores, texts, correct, strict=True)
    ]
    discard(source, options, "texts_chosen", "texts_rejected", "scores", "results")
    (left, right), ratings = split_into_pairs(source, [texts, source.series(picks, scores.name)], correct)
    high, low = (as_number(side, source).replace(_NO_RATING, float("nan")) for side in ratings)
    source.fill(left_text=left, right_text=right.rename("texts_rejected"))
    source.fill(winner=higher_wins(high - low).rename(written.name))
    source.skip((high - low).isna(), "judge error")


SCORES = Format(
    "reward-bench", "RewardBench 2 scores", ("text", "scores", "num_correct"), prepare=_scores, finished=True
)
DATASET = Format(
    "reward-bench", "RewardBench 2", ("chosen", "rejected", "num_correct"), _lists_texts, _dataset, finished=True
)
VERDICTS = Format(
    "reward-bench",
    "RewardBench 2 verdicts",
    ("texts_chosen", "texts_rejected", "results"),
    prepare=_verdicts,
    columns={"annotator": "model"},
    order="unknown",
    by_judges=True,
    finished=True,
)
