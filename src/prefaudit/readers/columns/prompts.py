"""A prompt that a dataset spreads over several columns, as Alpaca, ShareGPT and Orca do."""

import re
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from prefaudit.readers.columns.names import PROMPT_IDS, PROMPT_PART_SPELLINGS, PROMPT_TEXTS, plain
from prefaudit.readers.columns.roles import shape_roles
from prefaudit.readers.columns.suggestions import sample
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Roles, Source
from prefaudit.readers.values.messages import Message, holds_messages, messages, read_messages
from prefaudit.readers.values.nested import as_list, each, unpack, word
from prefaudit.readers.values.written import as_written
from prefaudit.votes.patterns import LIKE_AN_ID

_CONVERSATIONS = ("conversations", "conversation", "messages", "context")
_NAME = re.compile(r"[\w.:/#+-]*", re.ASCII)
_TEXTS_FOR_EACH_ID = 0.9


def with_whole_prompt(roles: Roles, source: Source, options: ReadOptions) -> Roles:
    """Only for logs with texts, since elsewhere a prompt just groups the votes."""
    response = roles.get("left_text", roles.get("chosen"))
    if response is None or options.columns.get("prompt") == "" or "prompt_messages" in roles:
        return roles
    prompt = roles.get("prompt")
    if "prompt" not in options.columns and "prompt" not in source.roles:
        prompt = _fullest(prompt, roles, source, options)
    roles = roles if prompt is None else roles | {"prompt": prompt}
    if not holds_messages(response) and lacks_text(prompt):
        return roles
    if not (parts := _parts(prompt, roles, source, options)):
        return roles
    asked = read_messages(source.series(None) if prompt is None else prompt, "user", source)
    earlier = each(parts.get("history", source.series(None)), _turns)
    if "history" in parts:
        problem = "is not a list of messages, or of questions and replies. To ignore it, add --map history=."
        source.refuse(parts["history"], earlier.isna(), problem)
    system, given = (each(parts.get(role, source.series(None)), _text) for role in ("system", "input"))
    pieces = [parts.get("system"), parts.get("history"), prompt, parts.get("input")]
    name = "+".join(str(piece.name) for piece in pieces if piece is not None)
    return roles | {"prompt": source.series(list(map(_joined, system, earlier, asked, given)), name)}


def _free(roles: Roles, source: Source, options: ReadOptions, role: str, spellings: list[str]) -> pd.Series | None:
    """The column for `role`, unless it has another role, is empty, or holds some other structure."""
    if options.columns.get(role):
        return roles[role]
    used = {part.strip() for column in roles.values() for part in str(column.name).split("+")}
    for spelling in spellings:
        column = shape_roles(source, options, {role: [spelling]}).get(role)
        if column is None or column.name in used or not any(map(as_list, column)):
            continue
        if role == "history" or not any(map(is_list_like, column)) or (role == "prompt" and holds_messages(column)):
            return column
    return None


def lacks_text(prompt: pd.Series | None) -> bool:
    if prompt is None or plain(prompt.name) in PROMPT_IDS:
        return True
    return all(re.fullmatch(LIKE_AN_ID, text) for text in sample(prompt))


def _fullest(prompt: pd.Series | None, roles: Roles, source: Source, options: ReadOptions) -> pd.Series | None:
    """A conversation in place of its last question, and a question in place of its id."""
    is_id = lacks_text(prompt)
    for spelling in _CONVERSATIONS:
        column = _free(roles, source, options, "prompt", [spelling])
        if column is None or not holds_messages(column):
            continue
        if is_id or (prompt is not None and all(map(_ends_by_asking, column, prompt))):
            return each(read_messages(column, "user", source), _without_reply)
    if not is_id:
        return prompt
    text = _free(roles, source, options, "prompt", [*PROMPT_TEXTS, *([] if "input" in options.columns else ["input"])])
    if text is None or prompt is None:
        return prompt if text is None else text
    # One question for many ids is an instruction to the annotators.
    texts, ids = (len(set(map(word, column)) - {""}) for column in (text, prompt))
    return text if texts >= _TEXTS_FOR_EACH_ID * ids else prompt


def _ends_by_asking(conversation: Any, question: Any) -> bool:
    turns = messages(conversation) or []
    return bool(turns) and turns[-1].role == "user" and any(word(question) in turn.content for turn in turns)


def _without_reply(turns: list[Message]) -> list[dict[str, Any]]:
    return [turn.as_dict() for turn in (turns[:-1] if turns and turns[-1].role == "assistant" else turns)]


def _parts(prompt: pd.Series | None, roles: Roles, source: Source, options: ReadOptions) -> Roles:
    parts = {}
    for role, spellings in PROMPT_PART_SPELLINGS.items():
        is_dolly = role == "input" and prompt is not None and plain(prompt.name) == "instruction"
        column = _free(roles, source, options, role, [*spellings, *(["context"] if is_dolly else [])])
        if column is not None and (role in options.columns or _adds_to(prompt, role, each(column, word))):
            parts[role] = column
    return parts


def _adds_to(prompt: pd.Series | None, role: str, texts: pd.Series) -> bool:
    """A `system` may be the name of a model, and a prompt made from a template already holds its parts."""
    if plain(texts.name) in ("system", "history") and all(map(_NAME.fullmatch, texts)):
        return False
    if prompt is None or holds_messages(prompt):
        return role != "input"
    return not all(text in word(whole) for text, whole in zip(texts, prompt, strict=True))


def _turns(cell: Any) -> list[Message] | None:
    """Messages, `[question, reply]` pairs, or a transcript."""
    if isinstance(unpack(cell), str):
        return [Message("", cell)]
    if (found := messages(cell)) is not None:
        return found
    pairs = [as_list(pair) for pair in as_list(cell)]
    if any(len(pair) != 2 for pair in pairs):
        return None
    return [
        Message(role, _text(text)) for pair in pairs for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def _text(cell: Any) -> str:
    return as_written(cell) if word(cell) else ""


def _joined(system: str, earlier: list[Message], asked: list[Message], given: str) -> list[dict[str, Any]]:
    transcript = [turn.content for turn in earlier if not turn.role]
    last = asked[-1] if asked else Message("user", "")
    if transcript or given:
        last = _extended(last, transcript, [given] if given else [])
    turns = [*([] if transcript else earlier), *asked[:-1], *([last] if last.content else [])]
    if system and not any(turn.role == "system" for turn in turns):
        turns.insert(0, Message("system", system))
    return [turn.as_dict() for turn in turns]


def _extended(message: Message, before: list[str], after: list[str]) -> Message:
    whole, text = message.as_dict(), "\n\n".join(filter(None, [*before, message.content, *after]))
    if is_list_like(whole.get("content")):
        start, end = ([{"type": "text", "text": part} for part in parts] for parts in (before, after))
        return Message(message.role, text, whole | {"content": [*start, *as_list(whole["content"]), *end]})
    own = "\n\n".join(filter(None, [*before, whole.get("content"), *after]))
    return Message(message.role, text, whole | {"content": own})
