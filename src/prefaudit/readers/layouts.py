"""Roles that come in another form than the vote log's: a winner and a loser, or chat messages."""

import pandas as pd
from pandas.api.types import is_list_like

from prefaudit.readers.cells import as_text
from prefaudit.readers.conversations import (
    WRITTEN_OUT,
    Message,
    as_prompt,
    goes_on_apart,
    holds_messages,
    messages,
    split_conversations,
    split_transcripts,
)
from prefaudit.readers.nested import each, word
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source

Roles = dict[str, pd.Series]
_TEXTS = ("left_text", "right_text")


def to_sides(roles: Roles, source: Source) -> Roles:
    """Rewrite a winner-first file with the winner on the left, its display order lost; leave any other as it is."""
    has_sides = "winner" in roles and ("left" in roles or "left_text" in roles)
    if has_sides:
        return roles
    if "chosen" not in roles or "rejected" not in roles:
        sides = {"left": roles["winner"], "right": roles["loser"]}
    elif "prompt" in roles or holds_messages(roles["chosen"]):
        sides = {"left_text": roles["chosen"], "right_text": roles["rejected"]}
    else:
        chosen, rejected = (as_text(roles[role], source).fillna("") for role in ("chosen", "rejected"))
        parts = pd.DataFrame(map(split_transcripts, chosen, rejected), chosen.index, ["prompt", *_TEXTS], dtype="str")
        sides = {role: parts[role].rename((rejected if role == "right_text" else chosen).name) for role in parts}
    prompt = sides.get("prompt", roles.get("prompt"))
    if "left_text" in sides and prompt is not None and not any(map(holds_messages, (prompt, roles["chosen"]))):
        sides["prompt_text"] = prompt.rename(None)
    constant = {"winner": "left", "display_order": "unknown"}
    kept = {role: column for role, column in roles.items() if role not in ("left", "right")}
    return kept | sides | {role: pd.Series(value, source.cells.index, dtype="str") for role, value in constant.items()}


def to_texts(roles: Roles, source: Source, options: ReadOptions) -> Roles:
    """Turn message lists into a prompt and two responses; leave plain texts as they are."""
    given = roles.get("prompt")
    histories = _read(given, "user", source) if given is not None and holds_messages(given) else None
    if "left_text" in roles and any(holds_messages(roles[role]) for role in _TEXTS):
        sides = [_read(roles[role], "assistant", source) for role in _TEXTS]
        parts = source.series(list(map(split_conversations, *sides)))
        shared = each(parts, lambda part: part[0]).rename(roles["left_text"].name)
        roles = roles | {
            role: source.series([part[side] for part in parts], roles[role].name) for side, role in enumerate(_TEXTS, 1)
        }
        if any(apart := list(map(goes_on_apart, shared, *sides))):
            roles = {"shared_history": source.series(["lost" if lost else None for lost in apart])} | roles
        if "prompt" not in options.columns and any(shared):
            if histories is None:
                histories = _read(source.series(None) if given is None else given, "user", source)
            histories = source.series(list(map(_history, histories, shared)), shared.name)
    if histories is None:
        return roles
    prompts = [as_prompt(history) for history in histories]
    roles = roles | {"prompt": source.series([text for text, _ in prompts], histories.name)}
    written = source.series([as_json for _, as_json in prompts])
    return roles | ({"prompt_messages": written} if written.notna().any() else {})


def _history(prompt: list[Message], shared: list[Message]) -> list[Message]:
    """Whole conversations repeat the prompt, and completions continue it."""
    return shared if any(message.role == "user" for message in shared[:2]) else prompt + shared


def _read(column: pd.Series, speaker: str, source: Source) -> pd.Series:
    """A plain text among the conversations is one message from `speaker`."""
    found = each(column, messages)
    is_list = each(column, lambda cell: bool(WRITTEN_OUT.match(cell)) if isinstance(cell, str) else is_list_like(cell))
    problem = "is cut short, or is not a list of messages that each have a role and a content."
    source.refuse(column, found.isna() & is_list.astype(bool), problem)
    return source.series(
        [[Message(speaker, word(cell))] if read is None else read for read, cell in zip(found, column, strict=True)],
        column.name,
    )
