"""Chat messages: kept whole for export, and written out as text for the audits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from prefaudit.readers.source import Source
from prefaudit.readers.values.nested import as_list, unpack, word
from prefaudit.readers.values.packed import holds_objects
from prefaudit.readers.values.written import as_written, digest, from_json, to_json
from prefaudit.votes.long_texts import kept_rows

_WRITTEN_OUT = re.compile(r"""\s*\[\s*\{\s*["'](role|content|from)["']""")
_ROLES = {"human": "user"} | dict.fromkeys(["gpt", "model", "bot", "chatbot", "ai"], "assistant")
_MEDIA = re.compile("image|audio|video|file|document|attachment", re.IGNORECASE)
_THOUGHTS = re.compile("^reasoning|think|thought", re.IGNORECASE)
_ACTS = re.compile("(tool|function)(?!.*id$)|refusal|citation", re.IGNORECASE)
"""Any other member, such as an id or a token count, is kept but is no part of what was said."""
_SAMPLE = 200


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    """All that it says, with tool calls written out and a mark for each image."""
    whole: dict[str, Any] | None = field(default=None, compare=False)
    """As it came, where that is more than a role and a text."""

    def as_dict(self) -> dict[str, Any]:
        return self.whole or {"role": self.role, "content": self.content}

    @property
    def is_text(self) -> bool:
        """Whether a string can hold all that it says."""
        return self.whole is None or self.content == _texts_in(self.whole.get("content"))


def holds_messages(column: pd.Series) -> bool:
    """A few texts that look like chats, as replies about JSON do, do not make a column of chats."""
    if holds_objects(column) and (cell := next(filter(_is_nested, column), None)) is not None:
        return bool(messages(cell))
    filled = kept_rows(column, column.notna().to_numpy()) if column.hasnans else column
    texts = [cell for cell in filled.iloc[:: max(1, len(filled) // _SAMPLE)] if isinstance(cell, str) and cell.strip()]
    return 2 * sum(bool(_WRITTEN_OUT.match(text)) for text in texts) > len(texts)


def _is_nested(cell: Any) -> bool:
    return isinstance(cell, list | dict | np.ndarray) and len(cell) > 0


def messages(cell: Any) -> list[Message] | None:
    """None where the cell holds something else."""
    found = []
    for member in map(unpack, as_list(cell)):
        if not isinstance(member, dict) or not (role := word(member.get("role") or member.get("from"))):
            return None
        found.append(_message(member, _ROLES.get(role.lower(), role.lower())))
    return found


def read_messages(column: pd.Series, speaker: str, source: Source) -> pd.Series:
    return source.series(list(messages_in(column, speaker, source)), column.name)


def messages_in(column: pd.Series, speaker: str, source: Source) -> Iterator[list[Message]]:
    """A cell at a time. A plain text among the conversations is one message from `speaker`."""
    written_out = not (holds_objects(column) and any(map(_is_nested, column))) and holds_messages(column)
    for row, cell in enumerate(column):
        if is_list_like(cell) or (written_out and isinstance(cell, str) and _is_list(cell)):
            found = messages(cell)
        else:
            found = [] if unpack(cell) is None else [Message(speaker, as_written(cell))]
        if found is None:
            wrong = column.iloc[row : row + 1]
            problem = "is cut short, or is not a list of messages that each have a role and a content."
            source.refuse(wrong, wrong.notna(), problem)
        yield found or []


def _is_list(text: str) -> bool:
    return bool(_WRITTEN_OUT.match(text)) or text.strip() == "[]"


def messages_to_json(said: list[Message]) -> str:
    return to_json([message.as_dict() for message in said])


def messages_from_json(text: str) -> list[Message] | None:
    try:
        listed = from_json(text)
    except (ValueError, RecursionError):
        return None
    return messages(listed) if isinstance(listed, list) else None


def _message(member: dict[str, Any], role: str) -> Message:
    if len(member) == 2 and member.get("role") and type(content := member.get("content")) is str:
        return Message(role, content)
    names = {"role" if member.get("role") else "from": "role", "content" if "content" in member else "value": "content"}
    whole = {names.get(key, key): value for key, value in member.items()} | {"role": role}
    content = whole.get("content")
    if not is_list_like(content) and not pd.isna(content):
        whole["content"] = content = as_written(content)
    if len(whole) == 2 and isinstance(content, str):
        return Message(role, content)
    parts = list(content) if isinstance(content, list | np.ndarray) else [content]
    others = {str(key): value for key, value in whole.items() if key != "content" and _is_filled(value)}
    said = [
        *(_spelt_out(key, value) for key, value in others.items() if _THOUGHTS.search(key)),
        *map(_part, filter(_is_filled, parts)),
        *(_spelt_out(key, value) for key, value in others.items() if _ACTS.match(key) or _MEDIA.search(key)),
    ]
    # Some interfaces put a tool's result in the user's turn.
    is_result = bool(parts) and all(
        isinstance(part, dict) and word(part.get("type")) == "tool_result" for part in parts
    )
    return Message("tool" if is_result else role, "\n".join(said), whole)


def _is_filled(value: Any) -> bool:
    return len(value) > 0 if isinstance(value, str) or is_list_like(value) else not pd.isna(value)


def _part(part: Any) -> str:
    if not isinstance(part, dict):
        return _spelt_out("", part)
    kind, filled = word(part.get("type")), [key for key, value in part.items() if key != "type" and _is_filled(value)]
    if kind.endswith("text") or (not kind and filled == ["text"]):
        return _texts_in([part])
    return _spelt_out(kind or "_".join(map(str, filled)), part)


def _texts_in(content: Any) -> str:
    parts = content if isinstance(content, list | np.ndarray) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(as_written(text) for text in texts if isinstance(text, str) and text)


def _spelt_out(kind: str, value: Any) -> str:
    if _MEDIA.search(kind):
        return f"[{kind} {digest(value)}]"
    if not is_list_like(value):
        return as_written(value)
    # Each call has an id of its own, which would hide that two replies make the same call.
    members = [
        {key: member for key, member in each.items() if not str(key).endswith("id") and _is_filled(member)}
        if isinstance(each, dict)
        else each
        for each in as_list(value)
    ]
    return "\n".join(map(to_json, members))
