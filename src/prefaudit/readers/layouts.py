"""Roles that come in another form than the vote log's: a winner and a loser, or chat messages."""

import pandas as pd

from prefaudit.readers.cells import as_text
from prefaudit.readers.chosen import FIELDS, text_fields
from prefaudit.readers.conversations import (
    Message,
    as_prompt,
    goes_on_apart,
    holds_messages,
    read_messages,
    split_conversations,
    split_transcripts,
)
from prefaudit.readers.nested import each
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Roles, Source

_TEXTS = ("left_text", "right_text")


def to_sides(roles: Roles, source: Source) -> Roles:
    """Rewrite a winner-first file with the winner on the left, its display order lost; leave any other as it is."""
    if "winner" in roles and ("left" in roles or "left_text" in roles):
        judged_again = set(text_fields(roles)) == set(FIELDS)
        return roles | (_pair(roles["left_text"], roles["right_text"], roles, source) if judged_again else {})
    constant = {"winner": "left", "display_order": "unknown"}
    if roles.keys() >= set(FIELDS):
        sides = _pair(roles["chosen"], roles["rejected"], roles, source)
        if "winner" in roles:
            del constant["winner"]
    else:
        sides = {"left": roles["winner"], "right": roles["loser"]}
    kept = {role: column for role, column in roles.items() if role not in ("left", "right")}
    return kept | sides | {role: pd.Series(value, source.cells.index, dtype="str") for role, value in constant.items()}


def _pair(left: pd.Series, right: pd.Series, roles: Roles, source: Source) -> Roles:
    """The texts of a chosen and rejected file, with the prompt that they continue."""
    sides = {"left_text": left, "right_text": right}
    if holds_messages(left):
        return sides
    if "prompt" not in roles:
        texts = (as_text(side, source).fillna("") for side in (left, right))
        parts = pd.DataFrame(map(split_transcripts, *texts), left.index, ["prompt", *_TEXTS], dtype="str")
        sides = {role: parts[role].rename((right if role == "right_text" else left).name) for role in parts}
    prompt = (roles | sides)["prompt"]
    return sides if holds_messages(prompt) else sides | {"prompt_text": prompt.rename(None)}


def to_texts(roles: Roles, source: Source, options: ReadOptions) -> Roles:
    """Turn message lists into a prompt and two responses; leave plain texts as they are."""
    given = roles.get("prompt")
    histories = read_messages(given, "user", source) if given is not None and holds_messages(given) else None
    if "left_text" in roles and any(holds_messages(roles[role]) for role in _TEXTS):
        sides = [read_messages(roles[role], "assistant", source) for role in _TEXTS]
        parts = source.series(list(map(split_conversations, *sides)))
        shared = each(parts, lambda part: part[0]).rename(roles["left_text"].name)
        roles = roles | {
            role: source.series([part[side] for part in parts], roles[role].name) for side, role in enumerate(_TEXTS, 1)
        }
        if any(apart := list(map(goes_on_apart, shared, *sides))):
            roles = {"shared_history": source.series(["lost" if lost else None for lost in apart])} | roles
        if "prompt" not in options.columns and any(shared):
            name = shared.name if histories is None or "+" not in str(histories.name) else histories.name
            if histories is None:
                histories = read_messages(source.series(None) if given is None else given, "user", source)
            histories = source.series(list(map(_history, histories, shared)), name)
    if histories is None:
        return roles
    prompts = [as_prompt(history) for history in histories]
    roles = roles | {"prompt": source.series([text for text, _ in prompts], histories.name)}
    written = source.series([as_json for _, as_json in prompts])
    return roles | ({"prompt_messages": written} if written.notna().any() else {})


def _history(prompt: list[Message], shared: list[Message]) -> list[Message]:
    """Whole conversations repeat the prompt, and completions continue it."""
    if not any(message.role == "user" for message in shared[:2]):
        return prompt + shared
    if prompt[-len(shared) :] == shared:
        return prompt
    has_system = shared[0].role == "system"
    return [message for message in prompt[:1] if message.role == "system" and not has_system] + shared
