"""Prompts and responses as they came, in the forms that TRL takes."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.errors import InputError, require_choice
from prefaudit.readers.values.conversations import REPLY_MARKS, is_one_turn, prompt_text, reply_text
from prefaudit.readers.values.messages import Message, messages_from_json
from prefaudit.text import excerpt, listed, map_option
from prefaudit.votes.arrays import Mask, first_rows
from prefaudit.votes.log import VoteLog
from prefaudit.votes.patterns import LIKE_AN_ID
from prefaudit.votes.texts import same_once_folded

LAYOUTS = ("plain", "conversational")
_PARTS = ("prompt", "prompt_text", "prompt_messages", "left_text", "left_messages", "right_text", "right_messages")
_STARTS_WITH_A_GAP = re.compile(r"(?! \S)\s")
_SPEAKERS = ("system", "developer", "user", "assistant")


def require_texts(log: VoteLog) -> None:
    if not log.has("left_text"):
        raise InputError(
            "The log has no texts to train on. Name them with --map left_text=COLUMN --map right_text=COLUMN, "
            "or join them with --items FILE."
        )
    provenance = log.provenance
    may_be_ids = log.has("prompt") and not provenance.simulated and not _was_split(log)
    prompts = log.table["prompt"].dropna() if may_be_ids else pd.Series([""])
    if prompts.str.fullmatch(LIKE_AN_ID).all():
        likely = provenance.could_fill.get("prompt") or ["COLUMN"]
        ways = listed([map_option("prompt", name) for name in likely[:4]], joiner="or")
        raise InputError(
            f"The prompts are ids, such as '{excerpt(prompts.iloc[0])}', which a model should not be trained on. "
            f"Name their texts with {ways}, or export without prompts with --map prompt=."
        )


def _was_split(log: VoteLog) -> bool:
    """Whether the prompts were cut from whole conversations or transcripts."""
    columns = log.provenance.columns
    return "prompt" in columns and columns["prompt"] == columns.get("left_text")


def choose_layout(log: VoteLog, asked: str | None) -> tuple[str, Mask]:
    """The layout, and the votes on pairs that it cannot hold.

    By default it is plain where the responses simply continue a text; otherwise a trainer must apply its chat template.
    """
    none = np.zeros(len(log), dtype=bool)
    if asked:
        require_choice("layout", asked, LAYOUTS)
        return asked, _needs_messages(log) if asked == "plain" else none
    continues = not log.has("prompt") or (log.filled("prompt_text") | ~log.filled("prompt")).all()
    return "plain" if continues and not _needs_messages(log).any() else "conversational", none


def _needs_messages(log: VoteLog) -> Mask:
    """The votes on pairs that strings cannot hold: tool calls and their results, images, reasoning."""
    needs = np.zeros(len(log), dtype=bool)
    for name in filter(log.has, ("prompt_messages", "left_messages", "right_messages")):
        codes = log.codes(name)
        said = map(messages_in, log.column(name).iloc[first_rows(codes)])
        needs |= ~np.array([all(turn.is_text and turn.role in _SPEAKERS for turn in turns) for turns in said])[codes]
    return needs


def messages_in(cell: Any) -> list[Message]:
    said = messages_from_json(cell) if isinstance(cell, str) else []
    if said is None:
        raise InputError(
            f"prompt_messages, left_messages or right_messages holds '{excerpt(cell)}', which is not a JSON list of "
            "messages. Ignore the column, as in --map prompt_messages=."
        )
    return said


def laid_out(pairs: pd.DataFrame, log: VoteLog, layout: str) -> pd.DataFrame:
    """`prompt`, if the log has one, `chosen` and `rejected`."""
    was_split, rows = _was_split(log), []
    for text, *said in _as_they_came(pairs, log):
        rows.append(_plain(text, *said, was_split=was_split) if layout == "plain" else tuple(map(_as_dicts, said)))
    table = pd.DataFrame(rows, pairs.index, ["prompt", "chosen", "rejected"])
    return table if log.has("prompt") else table.drop(columns="prompt")


def _as_they_came(
    pairs: pd.DataFrame, log: VoteLog
) -> Iterator[tuple[Any, list[Message], list[Message], list[Message]]]:
    """For each pair: the text that its responses continue, if any, its prompt, and the chosen and rejected replies."""
    cells = log.table.reindex(index=pairs["row"], columns=_PARTS).astype(object)
    rows = cells.where(cells.notna(), None).itertuples(index=False)
    for row, left_is_chosen in zip(rows, pairs["left_is_chosen"], strict=True):
        prompt = messages_in(row.prompt_messages)
        if is_one_turn(prompt, "user"):
            exact = row.prompt_text and same_once_folded(row.prompt_text, row.prompt or "")
            prompt = _unless_edited(prompt, row.prompt_text if exact else row.prompt, "user", prompt_text)
        left = _unless_edited(messages_in(row.left_messages), row.left_text, "assistant", reply_text)
        right = _unless_edited(messages_in(row.right_messages), row.right_text, "assistant", reply_text)
        yield row.prompt_text, prompt, *((left, right) if left_is_chosen else (right, left))


def _unless_edited(
    said: list[Message], text: str | None, speaker: str, written_out: Callable[[list[Message]], str]
) -> list[Message]:
    """Someone who changes a text in the vote log, perhaps to take a name out, does not expect the old one back."""
    if said and (text is None or same_once_folded(written_out(said), text)):
        return said
    return [Message(speaker, text)] if text else []


def _as_dicts(said: list[Message]) -> list[dict[str, Any]]:
    return [message.as_dict() for message in said]


def _plain(
    continued: str | None, prompt: list[Message], chosen: list[Message], rejected: list[Message], *, was_split: bool
) -> tuple[str, ...]:
    """Where the cut is ours, it falls between tokens. A tokeniser joins white space to what follows it."""
    replies = [reply_text(chosen), reply_text(rejected)]
    text = prompt_text(prompt) + ("" if is_one_turn(prompt, "user") else "\n\nAssistant:")
    bare = text.rstrip()
    if continued is not None and was_split and bare.endswith(REPLY_MARKS):
        return bare, *(text[len(bare) :] + reply for reply in replies)
    if continued is not None or not bare:
        return text, *replies
    if any(_STARTS_WITH_A_GAP.match(reply) for reply in replies):
        return bare, *(reply if reply[:1].isspace() else f"\n{reply}" for reply in replies)
    return f"{bare}\n", *replies
