"""The question and the answers, cut out of the prompt that MT-Bench or Arena-Hard sent to its judge."""

from typing import Any

_QUESTION_MARKS = (
    ("[User Question]\n", ("\n\n[The Start of Reference Answer]", "\n\n[The Start of Assistant A's Answer]")),
    ("<|User Prompt|>\n", ("\n\n<|The Start of Assistant A's Answer|>",)),
    ("[Question]\n", ("\n\n[The Start of Reference Answer]", "\n\n[The Start of Assistant's Answer]")),
    ("<|The Start of Assistant A's Conversation with User|>\n\n### User:\n", ("\n\n### Assistant A:\n",)),
)
_ANSWER_MARKS = (
    ("[The Start of Assistant {}'s Answer]\n", "\n[The End of Assistant {}'s Answer]"),
    ("<|The Start of Assistant {}'s Answer|>\n", "\n<|The End of Assistant {}'s Answer|>"),
    ("### Assistant {}:\n", "\n\n<|The End of Assistant {}'s Conversation with User|>"),
    ("[The Start of Assistant's Answer]\n", "\n[The End of Assistant's Answer]"),
)


def question_in(prompt: Any) -> str | None:
    """Of two turns, the first. None under a template that is not known."""
    text = _text(prompt)
    # A question may itself quote another template's mark, which then comes later than the real one.
    found = [(text.find(start), start, ends) for start, ends in _QUESTION_MARKS if start in text]
    if not found:
        return None
    _, start, ends = min(found)
    rest = text.partition(start)[2]
    return min((rest.partition(end)[0] for end in ends if end in rest), key=len, default=None)


def answer_in(prompt: Any, assistant: str) -> str | None:
    """What assistant A or B said last. An answer that was graded alone is A's."""
    text = _text(prompt)
    # The template in use is the one whose mark closes the prompt.
    start, end = max(_ANSWER_MARKS, key=lambda marks: max(text.rfind(marks[1].format(name)) for name in "AB"))
    before, closed, _ = text.rpartition(end.format(assistant))
    _, opened, answer = before.rpartition(start.format(assistant))
    return answer if opened and closed else None


def _text(prompt: Any) -> str:
    if not isinstance(prompt, str):
        return ""
    # A table saved on Windows has other line ends, in the template's marks too.
    return prompt.replace("\r\n", "\n") if prompt.count("\r\n") == prompt.count("\n") else prompt
