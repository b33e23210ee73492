"""Prompts and responses as they came, in the forms that TRL takes."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.errors import InputError, require_choice
from prefaudit.readers.values.conversations import REPLY_MARKS, is_one_turn, prompt_text, reply_text
from prefaudit.readers.values.messages import Message, messages_from_json
from prefaudit.readers.values.written import as_python
from prefaudit.text import excerpt, listed, map_option
from prefaudit.votes.arrays import Ints, Mask, first_rows
from prefaudit.votes.log import VoteLog
from prefaudit.votes.texts import same_once_folded

LAYOUTS = ("plain", "conversational")
_MESSAGES = ("prompt_messages", "left_messages", "right_messages")
_STARTS_WITH_A_GAP = re.compile(r"(?! \S)\s")
_SPEAKERS = ("system", "developer", "user", "assistant")

Said = str | list[Message]
"""A string stands for one message that holds only this text, or for none if it is empty."""


def require_texts(log: VoteLog) -> None:
    if not log.has("left_text"):
        raise InputError(
            "The log has no texts to train on. Name them with --map left_text=COLUMN --map right_text=COLUMN, "
            "or join them with --items FILE."
        )
    provenance = log.provenance
    if not provenance.simulated and not _was_split(log) and log.numbers_its_prompts:
        first = log.column("prompt").dropna().iloc[0]
        likely = provenance.could_fill.get("prompt") or ["COLUMN"]
        ways = listed([map_option("prompt", name) for name in likely[:4]], joiner="or")
        raise InputError(
            f"The prompts are ids, such as '{excerpt(first)}', which a model should not be trained "
            f"on. Name their texts with {ways}, or export without prompts with --map prompt=."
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
    for name in filter(log.has, _MESSAGES):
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


def have_messages(log: VoteLog) -> Mask:
    """The votes whose prompt or replies are more than the texts that the audits read."""
    return np.logical_or.reduce([log.filled(name) for name in _MESSAGES])


def text_names(log: VoteLog) -> list[str]:
    return ["prompt", "chosen", "rejected"][not log.has("prompt") :]


def laid_out(pairs: pd.DataFrame, log: VoteLog, layout: str) -> pd.DataFrame:
    """`prompt`, if the log has one, `chosen` and `rejected`."""
    return pd.DataFrame(laid_out_lists(pairs, log, layout), pairs.index, dtype=str if layout == "plain" else object)


def laid_out_lists(pairs: pd.DataFrame, log: VoteLog, layout: str) -> dict[str, list[Any]]:
    """The same as a list for each column."""
    cells = partial(_cells, log, np.searchsorted(log.numbering, pairs["row"]))
    continued, is_left = cells("prompt_text"), pairs["left_is_chosen"].tolist()
    prompts = list(map(_prompt, cells("prompt"), continued, cells("prompt_messages")))
    sides = (map(_reply, cells(f"{side}_text"), cells(f"{side}_messages")) for side in ("left", "right"))
    both = list(zip(*sides, strict=True))
    chosen, rejected = ([pair[left != won] for pair, left in zip(both, is_left, strict=True)] for won in (True, False))
    columns: list[list[Any]]
    if layout == "plain":
        rows = list(map(partial(_plain, was_split=_was_split(log)), continued, prompts, chosen, rejected))
        columns = [[row[place] for row in rows] for place in range(3)]
    else:
        speakers = zip((prompts, chosen, rejected), ("user", "assistant", "assistant"), strict=True)
        columns = [[_as_dicts(said, speaker) for said in column] for column, speaker in speakers]
    names = text_names(log)
    return dict(zip(names, columns[-len(names) :], strict=True))


def _cells(log: VoteLog, places: Ints, name: str) -> list[str | None]:
    if not len(places) or not log.has(name):
        return [None] * len(places)
    # To pick rows from a column, Arrow first joins all its chunks. A slice has few.
    first = places.min()
    stretch = log.table[name].iloc[first : places.max() + 1]
    return stretch.iloc[places - first].to_numpy(object, na_value=None).tolist()


def _prompt(text: str | None, continued: str | None, messages: str | None) -> Said:
    said = messages_in(messages)
    if said and not is_one_turn(said, "user"):
        return said
    exact = continued and same_once_folded(continued, text or "")
    return _unless_edited(said, continued if exact else text, prompt_text)


def _reply(text: str | None, messages: str | None) -> Said:
    return _unless_edited(messages_in(messages), text, reply_text) if messages is not None else text or ""


def _unless_edited(said: list[Message], text: str | None, written_out: Callable[[list[Message]], str]) -> Said:
    """Someone who changes a text in the vote log, perhaps to take a name out, does not expect the old one back."""
    return said if said and (text is None or same_once_folded(written_out(said), text)) else text or ""


def _as_dicts(said: Said, speaker: str) -> list[dict[str, Any]]:
    if isinstance(said, str):
        return [{"role": speaker, "content": said}] if said else []
    return [as_python(message.whole) if message.whole else message.as_dict() for message in said]


def _plain(continued: str | None, prompt: Said, chosen: Said, rejected: Said, *, was_split: bool) -> tuple[str, ...]:
    """Where the cut is ours, it falls between tokens. A tokeniser joins white space to what follows it."""
    replies = [reply if isinstance(reply, str) else reply_text(reply) for reply in (chosen, rejected)]
    if isinstance(prompt, str):
        text = prompt
    else:
        text = prompt_text(prompt) + ("" if is_one_turn(prompt, "user") else "\n\nAssistant:")
    bare = text.rstrip()
    if continued is not None and was_split and bare.endswith(REPLY_MARKS):
        return bare, *(text[len(bare) :] + reply for reply in replies)
    if continued is not None or not bare:
        return text, *replies
    if any(_STARTS_WITH_A_GAP.match(reply) for reply in replies):
        return bare, *(reply if reply[:1].isspace() else f"\n{reply}" for reply in replies)
    return f"{bare}\n", *replies
