"""What a reward model is shown: a prompt and one reply to it."""

import json
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Ints, first_rows, joint_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.texts import same_once_folded

Turns = list[dict[str, Any]]

_TURN_MARKS = (
    r"(?:\A|\n)(Human|User|Assistant|System):",
    r"<\|im_start\|>(\w+)",
    r"<\|start_header_id\|>(\w+)<\|end_header_id\|>",
    r"<start_of_turn>(\w+)",
    r"<\|(system|user|assistant)\|>",
    r"\[(/?INST)\]",
)
_OTHER_MARKS = re.compile(r"<\|(?:im_end|eot_id|end|endoftext|begin_of_text)\|>|<end_of_turn>|<bos>|</?s>")
_ROLES = {"human": "user", "inst": "user", "model": "assistant", "/inst": "assistant"}


class Exchange(NamedTuple):
    prompt: str
    reply: str
    prompt_messages: str = ""
    """JSON, where the text does not say it all."""
    reply_messages: str = ""

    def turns(self) -> tuple[Turns, Turns]:
        """The prompt and the reply as chat messages."""
        history = None if self.prompt_messages else _transcript(self.prompt)
        text = _OTHER_MARKS.sub("", self.reply).strip() if history else self.reply
        return (
            history or _messages(self.prompt_messages) or [{"role": "user", "content": self.prompt}],
            _messages(self.reply_messages) or [{"role": "assistant", "content": text}],
        )


def prompts_are_ids(log: VoteLog) -> bool:
    return not (log.has("prompt_messages") or log.has("prompt_text")) and log.numbers_its_prompts


def exchanges_of(log: VoteLog) -> tuple[Ints, list[Exchange]]:
    """Codes for the two sides, with -1 where there is no text, and the distinct exchanges that they lead to."""
    found: dict[Exchange, int] = {}
    codes, texts = np.full((2, len(log)), -1), log.shared_texts[0]
    prompt = "" if prompts_are_ids(log) else "prompt"
    for side, own, text in zip(("left", "right"), codes, texts, strict=True):
        has_text = log.filled(f"{side}_text")
        same = joint_codes(log.prompt, log.codes("prompt_messages"), text, log.codes(f"{side}_messages"), has_text)
        rows = first_rows(same)
        cells = (_cells(log, name, rows) for name in (prompt, f"{side}_text", "prompt_messages", f"{side}_messages"))
        places = [
            found.setdefault(_exchange(*parts), len(found)) if is_there else -1
            for is_there, *parts in zip(has_text[rows], *cells, strict=True)
        ]
        own[:] = np.array(places)[same]
    return codes, list(found)


def _cells(log: VoteLog, name: str, rows: Ints) -> list[str]:
    if not log.has(name):
        return [""] * len(rows)
    return ["" if pd.isna(cell) else str(cell) for cell in log.column(name).iloc[rows]]


def _exchange(prompt: str, reply: str, prompt_messages: str, reply_messages: str) -> Exchange:
    return Exchange(
        prompt, reply, _beyond(prompt, prompt_messages, "user"), _beyond(reply, reply_messages, "assistant")
    )


def _beyond(text: str, cell: str, speaker: str) -> str:
    """The cell, unless it is one plain message. Then the log's text stands, which someone may have edited."""
    said = _messages(cell)
    if [turn["role"] for turn in said] != [speaker]:
        return cell if said else ""
    return "" if len(said[0]) == 2 or same_once_folded(said[0]["content"], text) else cell


def _messages(cell: str) -> Turns:
    try:
        return [
            turn | {"role": turn["role"], "content": _text(turn.get("content"))} for turn in json.loads(cell or "[]")
        ]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InputError(
            f"prompt_messages, left_messages or right_messages holds '{excerpt(cell)}', which is not a JSON list of "
            "messages. Ignore the column, as in --map prompt_messages=."
        ) from None


def _text(content: Any) -> str:
    """The templates of text models take no list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(str(text) for text in texts if text)


def _transcript(prompt: str) -> Turns | None:
    """The turns of a prompt that is written out up to the assistant's mark, so that it gets no second template."""
    for mark in _TURN_MARKS:
        before, *parts = re.split(mark, prompt)
        roles = [_ROLES.get(role.lower(), role.lower()) for role in parts[::2]]
        if roles[-1:] != ["assistant"] or parts[-1].strip():
            continue
        said = zip(["user" if len(roles) == 1 else "system", *roles], [before, *parts[1::2]], strict=True)
        turns = [{"role": role, "content": _OTHER_MARKS.sub("", text).strip()} for role, text in said]
        return turns[0 if turns[0]["content"] else 1 : -1]
    return None
