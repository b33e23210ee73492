"""A question to a judge, and what came back."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Ending = Literal["finished", "truncated", "refused", "error"]


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Call:
    model: str
    messages: tuple[Message, ...]
    repeat: int = 0
    """Equal calls share one reply, so asking the same question again takes another number."""


@dataclass(frozen=True)
class Reply:
    text: str
    """Of an error or a refusal, what the server said."""
    ending: Ending = "finished"
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
