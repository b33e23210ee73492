"""Where two conversations part: the prompt that they share, and each side's reply."""

import re
from bisect import bisect_left
from itertools import takewhile
from typing import NamedTuple

from prefaudit.readers.values.messages import Message
from prefaudit.votes.schema import DIFFERENT_QUESTIONS, DIFFERENT_SYSTEMS, LOST
from prefaudit.votes.texts import folded, same_once_folded

_INSTRUCTING = ("system", "developer")
_ASKING = ("user", *_INSTRUCTING)
REPLY_MARKS = (
    "\nAssistant:",
    "<|assistant|>",
    "<|im_start|>assistant",
    "<|start_header_id|>assistant<|end_header_id|>",
    "<start_of_turn>model",
    "[/INST]",
)
_REPLY_MARK = re.compile("|".join(map(re.escape, REPLY_MARKS)))
_QUESTION_MARKS = (
    "Human:",
    "User:",
    "<|user|>",
    "<|im_start|>user",
    "<|start_header_id|>user<|end_header_id|>",
    "<start_of_turn>user",
    "[INST]",
)


class SplitConversations(NamedTuple):
    prompt: list[Message]
    left: list[Message]
    right: list[Message]
    shared_history: str | None
    """Why no one prompt precedes both replies, if none does."""


def split_conversations(left: list[Message], right: list[Message]) -> SplitConversations:
    if _part_at_the_last_reply(left, right):
        return SplitConversations(left[:-1], left[-1:], right[-1:], None)
    shared = len(list(takewhile(_alike, zip(left, right, strict=False))))
    heads = [list(takewhile(lambda message: message.role in _ASKING, side[shared:])) for side in (left, right)]
    if not all(heads) and any(message.role not in _ASKING for message in left[:shared]):
        # A reply starts at the last question, even if both sides then make the same tool call.
        shared = max((place for place, message in enumerate(left[:shared], 1) if message.role in _ASKING), default=0)
        heads = [[], []]
    replies = [side[shared + len(head) :] for side, head in zip((left, right), heads, strict=True)]
    questions, systems = ([_said(head, roles) for head in heads] for roles in (("user",), _INSTRUCTING))
    fault = None
    if all(questions) and questions[0] != questions[1]:
        fault = DIFFERENT_QUESTIONS
    elif any(_said(reply, ("user",)) for reply in replies) or (
        questions[0] != questions[1] and _said(left[:shared], ("user",))
    ):
        fault = LOST
    elif all(heads) and systems[0] != systems[1]:
        fault = DIFFERENT_SYSTEMS
    return SplitConversations(left[:shared] + (heads[0] or heads[1]), replies[0], replies[1], fault)


def _part_at_the_last_reply(left: list[Message], right: list[Message]) -> bool:
    """The usual case, which needs no closer look."""
    if len(left) != len(right) or len(left) < 2:
        return False
    return left[-2].role == "user" and left[-1].role == right[-1].role == "assistant" and left[:-1] == right[:-1]


def _alike(pair: tuple[Message, Message]) -> bool:
    """A question that differs only by a space is still the same question."""
    left, right = pair
    return left == right or (left.role == right.role in _ASKING and same_once_folded(left.content, right.content))


def _said(turns: list[Message], roles: tuple[str, ...]) -> list[str]:
    return [folded(message.content) for message in turns if message.role in roles]


def reply_text(reply: list[Message]) -> str:
    return "\n\n".join(message.content for message in reply if message.role not in _ASKING)


def prompt_text(history: list[Message]) -> str:
    if is_one_turn(history, "user"):
        return "".join(message.content for message in history)
    return "\n\n".join(f"{message.role.capitalize()}: {message.content}" for message in history)


def is_one_turn(said: list[Message], role: str) -> bool:
    return [message.role for message in said] in ([], [role])


def split_transcripts(left: str, right: str) -> tuple[str, str, str, str | None]:
    """The same for texts, cut before the last reply that follows a shared history. Without a mark, they stay whole."""
    shared = bisect_left(range(1, len(left) + 1), True, key=lambda length: not right.startswith(left[:length]))
    cut = _end_of_last(REPLY_MARKS, left, shared)
    fault = None
    if _end_of_last(_QUESTION_MARKS, left, shared) > cut:
        rests = [_REPLY_MARK.split(side[cut:], maxsplit=1) for side in (left, right)]
        if all(len(rest) == 2 for rest in rests) and not same_once_folded(rests[0][0], rests[1][0]):
            fault = DIFFERENT_QUESTIONS
    while 0 < cut < shared and left[cut].isspace():
        cut += 1
    return left[:cut], left[cut:], right[cut:], fault


def _end_of_last(marks: tuple[str, ...], text: str, before: int) -> int:
    return max((at + len(mark) for mark in marks if (at := text.rfind(mark, 0, before)) >= 0), default=0)
