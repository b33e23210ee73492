"""Prompts and responses out of chat messages and whole transcripts."""

import json
import re
from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from prefaudit.readers.names import plain
from prefaudit.readers.nested import as_list, dig, each, unpack, word
from prefaudit.readers.source import Source

_REPLY_MARKS = (
    "\n\nAssistant:",
    "<|assistant|>",
    "<|im_start|>assistant",
    "<|start_header_id|>assistant<|end_header_id|>",
    "<start_of_turn>model",
    "[/INST]",
)
_WRITTEN_OUT = re.compile(r"""\s*\[\s*\{\s*["'](role|content|from)["']""")
_ROLES = {"human": "user"} | dict.fromkeys(["gpt", "model", "bot", "chatbot", "ai"], "assistant")


class Message(NamedTuple):
    role: str
    content: str


def holds_messages(column: pd.Series) -> bool:
    """Judged by the first cell that is filled."""
    for cell in column:
        if isinstance(cell, str) and cell.strip():
            return bool(_WRITTEN_OUT.match(cell))
        if isinstance(cell, list | dict | np.ndarray) and len(cell):
            return bool(messages(cell))
    return False


def messages(cell: Any) -> list[Message] | None:
    """None where the cell holds something else."""
    found = []
    for member in as_list(cell):
        role = plain(word(dig(member, "role") or dig(member, "from")))
        if not role:
            return None
        content = dig(member, "content" if "content" in unpack(member) else "value")
        found.append(Message(_ROLES.get(role, role), _content(content)))
    return found


def read_messages(column: pd.Series, speaker: str, source: Source) -> pd.Series:
    """A plain text among the conversations is one message from `speaker`."""
    found = each(column, messages)
    is_list = each(column, lambda cell: bool(_WRITTEN_OUT.match(cell)) if isinstance(cell, str) else is_list_like(cell))
    problem = "is cut short, or is not a list of messages that each have a role and a content."
    source.refuse(column, found.isna() & is_list.astype(bool), problem)
    return source.series(
        [[Message(speaker, word(cell))] if read is None else read for read, cell in zip(found, column, strict=True)],
        column.name,
    )


def _content(content: Any) -> str:
    if isinstance(content, list | np.ndarray):
        parts = [dig(part, "text") if isinstance(part, dict) else part for part in content]
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else word(content)


def split_conversations(left: list[Message], right: list[Message]) -> tuple[list[Message], str, str]:
    """The messages that both begin with, and all that each side's assistant says after them."""
    shared = 0
    while shared < min(len(left), len(right)) and left[shared] == right[shared]:
        shared += 1
    # Where a side is nothing but the shared part, its last reply is still its response.
    if shared and shared == min(len(left), len(right)) and left[shared - 1].role == "assistant":
        shared -= 1
    replies = ["\n\n".join(text for role, text in side[shared:] if role == "assistant") for side in (left, right)]
    # A question that differs between the sides, if only by a space, is still the prompt.
    opening = next((place for place, message in enumerate(left) if message.role == "assistant"), 0)
    return left[: max(shared, opening)], replies[0], replies[1]


def as_prompt(history: list[Message]) -> tuple[str, str | None]:
    """As text and, unless that says it all, as JSON."""
    if [message.role for message in history] in ([], ["user"]):
        return "".join(message.content for message in history), None
    text = "\n\n".join(f"{role.capitalize()}: {content}" for role, content in history)
    return text, json.dumps([message._asdict() for message in history], ensure_ascii=False)


def goes_on_apart(shared: list[Message], *sides: list[Message]) -> bool:
    """Whether the user speaks again after the sides have parted, so that no one prompt precedes both responses."""
    return any(role == "user" for side in sides for role, _ in side[len(shared) :])


def split_transcripts(left: str, right: str) -> tuple[str, str, str]:
    """Cut before the last reply that follows a shared history. Without a known mark, the texts stay whole."""
    shared = bisect_left(range(1, len(left) + 1), True, key=lambda length: not right.startswith(left[:length]))
    cut = max((at + len(mark) for mark in _REPLY_MARKS if (at := left.rfind(mark, 0, shared)) >= 0), default=0)
    while 0 < cut < shared and left[cut].isspace():
        cut += 1
    return (left[:cut], left[cut:].strip(), right[cut:].strip()) if cut else ("", left, right)
