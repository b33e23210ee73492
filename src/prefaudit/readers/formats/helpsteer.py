"""HelpSteer2 and HelpSteer3: a preference from -3, for the first response, to 3."""

import re
from typing import Any

from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.nested import each

_SIGNED_SCALE = {str(step): "left" if step < 0 else "right" if step > 0 else "tie" for step in range(-3, 4)}
_TURN_MARK = re.compile(r"(?:\r?\n)?<extra_id_1>(User|Assistant)\r?\n")


def _split_turns(source: Source, options: ReadOptions) -> None:
    prompts = source.get("prompt")
    if any(isinstance(prompt, str) and _TURN_MARK.search(prompt) for prompt in prompts):
        source.fill(prompt=each(prompts, _turns))


def _turns(prompt: Any) -> Any:
    """The first question has no mark."""
    if not isinstance(prompt, str):
        return prompt
    opening, *rest = _TURN_MARK.split(prompt)
    parts = ["User", opening, *rest] if opening else rest
    return [{"role": role.lower(), "content": text} for role, text in zip(parts[::2], parts[1::2], strict=True)]


SECOND = Format(
    "helpsteer",
    "HelpSteer2",
    ("response_1", "response_2", "preference_strength", "preference_statement"),
    prepare=_split_turns,
    columns={"winner": "preference_strength"},
    labels=_SIGNED_SCALE,
    unpacked=("three_most_similar_preferences", "all_preferences_unprocessed"),
    order="unknown",
    finished=True,
)
THIRD = Format(
    "helpsteer",
    "HelpSteer3",
    ("context", "response1", "response2", "overall_preference"),
    columns={"winner": "overall_preference", "prompt": "context", "subset": "domain"},
    labels=_SIGNED_SCALE,
    unpacked=("individual_preference",),
    order="unknown",
    finished=True,
)
