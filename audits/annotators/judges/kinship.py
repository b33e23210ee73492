"""Whether two names, such as a judge's and an item's, are one model or of one family."""

import re
from collections.abc import Sequence
from typing import Literal

Kinship = Literal["itself", "its family"]

_END = "(?![a-z])"
_FAMILIES = {
    "gpt": rf"(?:chat)?gpt{_END}(?![-_ ]?(?:j|neo[a-z]*|2|4all)(?![a-z0-9]))|^(?=o[134](?![a-z0-9]))",
    "claude": rf"claude{_END}|^(?=(?:sonnet|opus|haiku)(?:$|[-_ ]?[0-9]))",
    "gemini": rf"gemini{_END}|^(?=(?:bard|palm){_END})",
    "mistral": rf"mistral{_END}|(?=mixtral{_END})",
    "glm": rf"(?:chat)?glm{_END}",
} | {name: name + _END for name in ("llama", "vicuna", "alpaca", "qwen", "deepseek", "gemma", "grok", "falcon", "phi")}
"""What a pattern matches is not part of the version."""
_NOT_THE_MODEL = re.compile(
    r"^.*/|(?:weighted.)?alpaca.eval|(?<![a-z])(?:(?:run|rep|repeat|seed|order|sample)[-_ ]?[0-9]+|"
    r"pair|pairwise|judge(?![-_ ]?[0-9a-z](?![a-z]))|swapped|reversed|cot)(?![a-z])"
)
"""A publisher, or how the model was asked."""
_NOT_THE_VERSION = re.compile(
    r"20[0-9]{2}-?[0-9]{2}-?[0-9]{2}|(?<![0-9])[01][0-9]{3}(?![0-9])|turbo|preview|latest|chat|instruct|meta"
)


def _parsed(name: str) -> tuple[str, str]:
    """The family and the version. A name of no known family, or of two, is a family of its own."""
    name = _NOT_THE_MODEL.sub(" ", name.lower()).strip("-_ ")
    found = {
        family: match
        for family, pattern in _FAMILIES.items()
        if (match := re.search(rf"(?<![a-z0-9])(?:{pattern})", name))
    }
    if len(found) != 1:
        return re.sub(r"[\W_]", "", name), ""
    ((family, match),) = found.items()
    version = _NOT_THE_VERSION.sub("", name[: match.start()] + name[match.end() :])
    return family, re.sub(r"v(?=[0-9])|[\W_]", "", version) or ("35" if match[0] == "chatgpt" else "")


def family(name: str) -> str:
    return _parsed(name)[0] or name


def kin(judge: str, items: Sequence[str]) -> dict[str, Kinship]:
    """A judge without a version, such as `claude`, is an item itself only where its family has no other."""
    own_family, own = _parsed(judge)
    related = {item: parsed[1] for item in items if (parsed := _parsed(item))[0] == own_family != ""}
    return {
        item: "itself" if version == own or (len(related) == 1 and not own) else "its family"
        for item, version in related.items()
    }
