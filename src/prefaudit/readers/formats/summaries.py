"""OpenAI's comparisons of summaries of Reddit posts and news articles."""

from typing import Any

from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.nested import dig, each, word

_PARTS = {"subreddit": "SUBREDDIT: r/", "title": "TITLE: ", "post": "POST: ", "article": ""}


def _prepare(source: Source, options: ReadOptions) -> None:
    info = source.get("info")
    source.fill(prompt=each(info, _prompt))
    if source.column("id") is None:
        source.add_columns([{"id": key} if (key := dig(cell, "id")) else {} for cell in info])


def _prompt(info: Any) -> Any:
    """With a title, it is laid out as OpenAI gave the posts to its models."""
    parts = {key: text for key in _PARTS if word(text := dig(info, key))}
    if "title" not in parts:
        return parts.get("post", parts.get("article"))
    return "\n\n".join([*(f"{_PARTS[key]}{text}" for key, text in parts.items()), "TL;DR:"])


COMPARISONS = Format(
    "openai-summaries",
    "OpenAI's summary comparisons",
    ("info", "summaries", "choice"),
    prepare=_prepare,
    columns={"left_text": "summaries.0.text", "right_text": "summaries.1.text"},
    labels={"0": "left", "1": "right"},
    unpacked=("info", "summaries"),
    order="unknown",
    finished=True,
)
