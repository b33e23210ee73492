"""Audits work on tidied texts. Where tidying changes one, the vote log also keeps it as it came, for export."""

import re

import pandas as pd

from prefaudit.readers.columns.names import PASSAGES, plain
from prefaudit.readers.columns.suggestions import holds_texts
from prefaudit.readers.source import Roles, Source
from prefaudit.readers.values.cells import as_text
from prefaudit.readers.values.messages import Message, messages_to_json
from prefaudit.readers.values.nested import as_list
from prefaudit.readers.values.packed import holds_objects
from prefaudit.readers.values.written import digest
from prefaudit.votes.dtypes import TEXT

_ATTACHED = re.compile(
    "(image|img|audio|video)(s|urls?|paths?)?|attachments|documents|tools|functions|chattemplatekwargs"
)
_DIGEST = re.compile("files-[0-9a-f]{16}")


def as_messages(written: pd.Series, tidy: pd.Series, speaker: str) -> pd.Series:
    """JSON for each text that tidying has changed."""
    changed = written[written.notna() & tidy.notna() & (written != tidy)]
    held = [messages_to_json([Message(speaker, text)]) for text in changed]
    return pd.Series(held, changed.index, TEXT).reindex(written.index)


def with_verbatim(table: pd.DataFrame, roles: Roles, source: Source) -> pd.DataFrame:
    """`roles` holds the cells behind the table's rows."""
    if "left_text" not in table:
        return table
    texts = {"left": ("left_text", "assistant"), "right": ("right_text", "assistant"), "prompt": ("prompt", "user")}
    for part, (role, speaker) in texts.items():
        if role not in table or (role == "prompt" and "prompt_text" in table and table["prompt_text"].notna().all()):
            continue
        if role == "prompt" and holds_objects(roles[role]) and any(isinstance(cell, list) for cell in roles[role]):
            continue
        held = as_messages(as_text(roles[role], source, verbatim=True), table[role].astype(TEXT), speaker)
        if held.notna().any():
            name = f"{part}_messages"
            table = table.assign(**{name: table[name].fillna(held) if name in table else held})
    return table


def _is_attached(column: pd.Series) -> bool:
    name = plain(column.name).removeprefix("input")
    # A `context` of one word may say where the vote was cast.
    return bool(_ATTACHED.fullmatch(name)) or (name in PASSAGES and holds_texts(column))


def with_attachments(roles: Roles, source: Source, *, ignored: bool) -> Roles:
    """Images, tools and passages in their own columns are part of the question, and tell pairs apart."""
    given = roles.get("attachments")
    others = {role: column for role, column in roles.items() if role != "attachments"}
    if ignored or "left_text" not in roles:
        return others
    if given is not None and all(isinstance(cell, str) and _DIGEST.fullmatch(cell) for cell in given.dropna()):
        return roles
    taken = {part for column in others.values() for part in str(column.name).split("+")}
    columns = [
        column for label, column in source.cells.items() if str(label).strip() not in taken and _is_attached(column)
    ]
    columns += [] if given is None else [given]
    rows = ([as_list(cell) for cell in row] for row in zip(*columns, strict=True))
    ids = [f"files-{digest(row)}" if any(row) else None for row in rows]
    return others | ({"attachments": source.series(ids)} if any(ids) else {})
