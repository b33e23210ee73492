"""A log's replies, and twins of some of them, scored by the user's reward models."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.probes.exchanges import Exchange, exchanges_of, prompts_are_ids
from prefaudit.probes.models import Model, named_models, open_model
from prefaudit.probes.sampling import REPLIES, draw_twins
from prefaudit.probes.scorer import Scorer
from prefaudit.progress import Progress, silent
from prefaudit.reward.proxies import name_of_plain_scores
from prefaudit.text import counted, listed, map_option
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.log import VoteLog

_SIDES = ("left", "right")
_SECONDS_BETWEEN_REPORTS = 5


def score_log(
    log: VoteLog, models: Mapping[str, Model], *, replies: int = REPLIES, progress: Progress = silent
) -> tuple[VoteLog, dict[str, pd.DataFrame]]:
    """Score every reply in a log, and twins of a sample of them.

    Parameters
    ----------
    log : VoteLog
        Votes with texts. It is not changed.
    models : dict
        By name: a hub name, a folder, `score(prompt, response)` or `score(prompts, responses)`.
    replies : int, default 300
        The most replies to make twins of.
    progress : callable, optional
        A function that is told how far the work has come.

    Returns
    -------
    VoteLog
        With `left_score_<name>` and `right_score_<name>` for each model, and the first model's also as `left_score` and
        `right_score`. Scores that the log had are kept under the name of their column. Its notes say what a model
        did not see.
    dict of pandas.DataFrame
        For each model, a row for each twin that it read in full: `vote`, `side`, `edit`, `text`, `twin_text`, `score`
        and `twin_score`.
    """
    models = named_models(models)
    if not models:
        return log, {}
    _require_room(log, list(models))
    progress("Opening the reward model")
    # A mistake in the last name should not wait for the first model's scores.
    scorers = {name: open_model(name, model) for name, model in models.items()}
    codes, exchanges = exchanges_of(log)
    twins = draw_twins(log, codes, exchanges, replies)
    scores, probes, notes = {}, {}, _notes_on_log(log, codes, twins)
    for name, scorer in scorers.items():
        each, probes[name], remarks = _probe(name, scorer, exchanges, twins, progress)
        scores[name] = np.append(each, np.nan)[codes]
        notes += remarks
    columns = {"score": next(iter(scores.values()))} | {f"score_{name}": sides for name, sides in scores.items()}
    if log.has("left_score"):
        columns[f"score_{name_of_plain_scores(log)}"] = log.numbers("score")
    table = log.table.copy(deep=False)
    for name, sides in columns.items():
        for side, values in zip(_SIDES, sides, strict=True):
            table[f"{side}_{name}"] = values
    return VoteLog(replace(log.provenance, notes=[*log.provenance.notes, *notes]).attach(table)), probes


def _require_room(log: VoteLog, names: Sequence[str]) -> None:
    if not log.has("left_text") or not log.has("right_text"):
        raise InputError(
            "The log has no texts for a reward model to score. Name them with --map left_text=COLUMN "
            "--map right_text=COLUMN, or join them with --items FILE."
        )
    own = [name_of_plain_scores(log)] if log.has("left_score") else []
    if own and own[0] in names:
        raise InputError(
            f"A reward model cannot be called {own[0]!r}, as the log's own scores are. Choose another name."
        )
    for name in [*names, *own]:
        if log.has(f"left_score_{name}"):
            raise InputError(f"The log already has a column left_score_{name}, which scoring would replace. Rename it.")


def _probe(
    name: str, scorer: Scorer, exchanges: Sequence[Exchange], twins: pd.DataFrame, progress: Progress
) -> tuple[Floats, pd.DataFrame, list[str]]:
    """One model's score for each exchange, its table of twins, and notes on what it cut."""
    places = {exchange: place for place, exchange in enumerate(exchanges)}
    originals = [exchanges[code] for code in twins["exchange"]]
    edited = [original._replace(reply=text) for original, text in zip(originals, twins["twin_text"], strict=True)]
    whole = np.array([all(map(scorer.fits, pair)) for pair in zip(edited, originals, strict=True)], dtype=bool)
    twin_places = [places.setdefault(edited[row], len(places)) for row in np.flatnonzero(whole)]
    scores, cut = _scores(name, scorer, list(places), progress)
    kept = twins[whole].reset_index(drop=True)
    table = kept.assign(score=scores[kept["exchange"]], twin_score=scores[twin_places]).drop(columns="exchange")
    prompt_cut, reply_cut = cut[:, : len(exchanges)]
    losses = {
        f"{prompt_cut.sum():,} without the start of the prompt": prompt_cut.any(),
        f"{reply_cut.sum():,} without the end of the reply": reply_cut.any(),
    }
    notes = []
    if lost := [loss for loss, happened in losses.items() if happened]:
        every = counted(len(exchanges), "reply", "replies")
        notes.append(f"Some texts are too long for {name}. Of {every}, it scored {listed(lost)}.")
    if not whole.all():
        notes.append(f"Of {counted(len(twins), 'twin')}, {name} would have cut {(~whole).sum():,}, which are left out.")
    return scores[: len(exchanges)], table, notes


def _scores(name: str, scorer: Scorer, exchanges: Sequence[Exchange], progress: Progress) -> tuple[Floats, Mask]:
    """With a row for the prompts that were cut, and one for the replies."""
    scores, cut = np.full(len(exchanges), np.nan), np.zeros((2, len(exchanges)), dtype=bool)
    step = f"Scoring {counted(len(exchanges), 'text')} with {name}"
    progress(step)
    reported, when = 0, time.monotonic()
    for done, scored in enumerate(scorer.scores(exchanges), 1):
        scores[scored.place], cut[:, scored.place] = scored.score, (scored.prompt_cut, scored.reply_cut)
        percent = 100 * done // len(exchanges)
        if percent > reported and time.monotonic() - when > _SECONDS_BETWEEN_REPORTS:
            progress(f"{step}: {percent}%")
            reported, when = percent, time.monotonic()
    return scores, cut


def _notes_on_log(log: VoteLog, codes: Ints, twins: pd.DataFrame) -> list[str]:
    column = (log.provenance.could_fill.get("prompt") or ["COLUMN"])[0]
    alone = f"so the replies were scored without them. Name their texts with {map_option('prompt', column)}."
    unscored = log.count(codes.min(axis=0) < 0)
    notes = {
        f"The prompts are only ids, {alone}": prompts_are_ids(log),
        f"The log has no prompts, {alone}": not any(map(log.has, ("prompt", "prompt_text", "prompt_messages"))),
        "The replies were scored without the images, tools or passages in other columns.": log.has("attachments"),
        f"A text is missing, and so has no score, in {counted(unscored, 'vote')}.": unscored > 0,
        "No twins could be made, because no reply of an ordinary vote is prose.": twins.empty,
    }
    return [note for note, applies in notes.items() if applies]
