"""Roles that come in another form than the vote log's: a winner and a loser, or chat messages."""

import re
from collections.abc import Iterator
from itertools import islice, repeat

import pandas as pd
from pandas.api.types import is_list_like

from prefaudit.readers.columns.chosen import FIELDS, text_fields
from prefaudit.readers.columns.names import PROMPT_TEXTS
from prefaudit.readers.columns.prompts import lacks_text
from prefaudit.readers.columns.side_columns import side_columns
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Roles, Source
from prefaudit.readers.values.cells import as_text
from prefaudit.readers.values.conversations import (
    SplitConversations,
    prompt_text,
    reply_text,
    split_conversations,
    split_transcripts,
)
from prefaudit.readers.values.gathering import text_columns
from prefaudit.readers.values.messages import Message, holds_messages, messages_in, messages_to_json, read_messages
from prefaudit.readers.values.nested import each
from prefaudit.readers.values.packed import holds_objects
from prefaudit.readers.values.verbatim import as_messages
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.long_texts import amended
from prefaudit.votes.schema import DIFFERENT_QUESTIONS, DIFFERENT_SYSTEMS
from prefaudit.votes.texts import folded

_SIDES = ("left", "right")
_TEXTS = ("left_text", "right_text")
_WRITTEN = ("prompt", "prompt_messages", "left_text", "left_messages", "right_text", "right_messages")
_ASKS = re.compile("|".join(["prompt", *PROMPT_TEXTS]), re.IGNORECASE)
_SAMPLE, _LEAST_QUESTION = 200, 8


def to_sides_and_texts(roles: Roles, source: Source, options: ReadOptions) -> Roles:
    """A winner-first file gets its winner on the left, and lists of messages become a prompt and two responses."""
    pair: Roles = {}
    implied: dict[str, str] = {}
    if "winner" not in roles or not roles.keys() & {"left", "left_text"}:
        implied = {"winner": "left", "display_order": "unknown"}
        roles = {role: column for role, column in roles.items() if role not in _SIDES}
        if roles.keys() >= set(FIELDS):
            pair = {"left_text": roles["chosen"], "right_text": roles["rejected"]}
            if "winner" in roles:
                del implied["winner"]
        else:
            roles |= {"left": roles["winner"], "right": roles["loser"]}
    elif set(text_fields(roles)) == set(FIELDS):
        pair = {role: roles[role] for role in _TEXTS}
    roles = _without_listed_messages(roles)
    are_conversations = _are_conversations(roles | pair, source)
    roles = roles | (_with_prompt(pair, roles, source) if pair and not are_conversations else pair)
    roles |= {role: pd.Series(value, source.cells.index, dtype=TEXT) for role, value in implied.items()}
    return _to_texts(roles, source, options, are_conversations=are_conversations)


def _with_prompt(sides: Roles, roles: Roles, source: Source) -> Roles:
    """A chosen and a rejected text, with the prompt that they continue. If no column has it, it is cut off them."""
    left, right = sides.values()
    if "prompt" not in roles:
        texts = (amended(as_text(side, source, verbatim=True), lambda text: text.fillna("")) for side in (left, right))
        names = ["prompt", *_SIDES, "shared_history"]
        parts = text_columns(map(split_transcripts, *texts), names, left.index)
        sides = {"prompt": parts["prompt"].rename(left.name), "shared_history": parts["shared_history"].rename(None)}
        is_cut = parts["prompt"] != ""
        for side, column in zip(_SIDES, (left, right), strict=True):
            trimmed = amended(parts[side], lambda text: text.str.strip().where(is_cut[text.index], text))
            sides[f"{side}_text"] = trimmed.rename(column.name)
            sides[f"{side}_messages"] = as_messages(parts[side], sides[f"{side}_text"], "assistant")
        sides = {role: column for role, column in sides.items() if column.notna().any()}
    prompt = (roles | sides)["prompt"]
    return sides if holds_messages(prompt) else sides | {"prompt_text": prompt.rename(None)}


def _are_conversations(roles: Roles, source: Source) -> bool:
    """Chats that are written out, and never ask the prompt's question, are replies to a request for a chat."""
    chats = [roles[role] for role in _TEXTS if role in roles and holds_messages(roles[role])]
    prompt = roles.get("prompt")
    if not chats or prompt is None or not _ASKS.search(str(prompt.name)) or lacks_text(prompt):
        return bool(chats)
    if not all(isinstance(cell, str) for cell in chats[0].dropna()):
        return True
    prompts, said = (islice(messages_in(column, "user", source), _SAMPLE) for column in (prompt, chats[0]))
    repeats = [
        any(_overlap(folded(prompt_text(asked)), question) for question in questions)
        for asked, chat in zip(prompts, said, strict=True)
        if (questions := [folded(turn.content) for turn in chat if turn.role == "user"])
    ]
    return 2 * sum(repeats) >= len(repeats)


def _overlap(prompt: str, question: str) -> bool:
    return prompt in question or (question in prompt and len(question) >= _LEAST_QUESTION)


def _to_texts(roles: Roles, source: Source, options: ReadOptions, *, are_conversations: bool) -> Roles:
    """Turn message lists into a prompt and two responses; leave plain texts as they are."""
    given = roles.get("prompt")
    is_listed = given is not None and holds_messages(given)
    asked = source.series(None) if given is None else given

    def parts() -> Iterator[SplitConversations]:
        return map(split_conversations, *(messages_in(roles[role], "assistant", source) for role in _TEXTS))

    names, found = {"prompt": asked.name} if is_listed else {}, Roles()
    is_shared = are_conversations and "prompt" not in options.columns and any(part.prompt for part in parts())
    if is_listed and not is_shared:
        prompts = (_written_out(turns, "user") for turns in messages_in(asked, "user", source))
        found = text_columns(prompts, _WRITTEN[:2], source.cells.index)
    if are_conversations:
        histories = messages_in(asked, "user", source) if is_shared else repeat(None)
        found = text_columns(map(_row, parts(), histories), [*_WRITTEN, "fault"], source.cells.index) | found
        names |= {role: roles[role].name for role in _TEXTS}
        if is_shared and not (is_listed and "+" in str(asked.name)):
            names["prompt"] = names["left_text"]
        faults = found.pop("fault").astype(object)
        # Whoever names the prompt has said which system message holds.
        roles = _with_faults(
            roles, faults.mask(faults == DIFFERENT_SYSTEMS) if options.columns.get("prompt") else faults
        )
    for text, whole in (_WRITTEN[2:4], _WRITTEN[4:], _WRITTEN[:2]):
        if text in names:
            roles = roles | {text: found[text].rename(names[text])}
            roles |= {whole: found[whole]} if found[whole].notna().any() else {}
    return roles


def _row(part: SplitConversations, asked: list[Message] | None) -> tuple[str | None, ...]:
    prompt = (None, None) if asked is None else _written_out(_history(asked, part.prompt), "user")
    return *prompt, *_written_out(part.left, "assistant"), *_written_out(part.right, "assistant"), part.shared_history


def _without_listed_messages(roles: Roles) -> Roles:
    """A user's own `left_messages` holds lists, where a stored log's holds JSON. They serve only as missing texts."""
    for side in _SIDES:
        column = roles.get(name := f"{side}_messages")
        if column is not None and holds_objects(column) and any(map(is_list_like, column)):
            roles = {f"{side}_text": column} | {role: roles[role] for role in roles if role != name}
    return roles


def with_one_prompt(roles: Roles, source: Source) -> Roles:
    """Some files give each side its own copy of the question, as in `prompt_a` and `prompt_b`."""
    if not (texts := [roles[role] for role in (*_TEXTS, *FIELDS) if role in roles][:2]):
        return roles
    pairs = side_columns(source.names, [str(column.name) for column in texts])
    names = next((pairs[stem] for stem in ("prompt", *PROMPT_TEXTS) if stem in pairs), None)
    if names is None:
        return roles
    left, right = (each(read_messages(source.get(name), "user", source), prompt_text).map(folded) for name in names)
    differs = (left != right) & (left != "") & (right != "")
    roles = _with_faults(roles, differs.map({True: DIFFERENT_QUESTIONS}))
    if lacks_text(roles.get("prompt")):
        return roles | {"prompt": source.get(*names).rename("+".join(names))}
    return roles


def _with_faults(roles: Roles, faults: pd.Series) -> Roles:
    known = roles["shared_history"].astype(object).fillna(faults) if "shared_history" in roles else faults.rename(None)
    return roles | ({"shared_history": known} if known.notna().any() else {})


def _written_out(turns: list[Message], speaker: str) -> tuple[str, str | None]:
    """The text of a prompt or a side and, unless that says it all, its messages as JSON."""
    if len(turns) == 1 and turns[0].role == speaker and not turns[0].whole:
        return turns[0].content, None
    return prompt_text(turns) if speaker == "user" else reply_text(turns), messages_to_json(turns) if turns else None


def _history(prompt: list[Message], shared: list[Message]) -> list[Message]:
    """Whole conversations repeat the prompt, and completions continue it."""
    if not any(message.role == "user" for message in shared[:2]):
        return prompt + shared
    if prompt[-len(shared) :] == shared:
        return prompt
    has_system = shared[0].role == "system"
    return [message for message in prompt[:1] if message.role == "system" and not has_system] + shared
