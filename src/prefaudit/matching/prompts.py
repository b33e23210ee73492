"""Which rows have the same prompt: as written, once folded, after light edits, or as turns of one conversation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_letters

import numpy as np

from prefaudit.matching.folding import ASSISTANT, figures, fold, letters
from prefaudit.matching.texts import Likeness, codes_of, likeness
from prefaudit.matching.trigrams import MOST_SHARERS
from prefaudit.votes.arrays import Ints, Mask, first_rows, joint_codes

_LEAST_OPENING_WORDS = 4
"""Many conversations open with one greeting."""
_CHAT_TOKEN = re.compile(
    r"<\|im_start\|>(\w+)|<\|start_header_id\|>(\w+)<\|end_header_id\|>|<start_of_turn>(\w+)|"
    r"<\|(system|user|assistant)\|>|\[(/?INST)\]|<\|\w+\|>|<end_of_turn>|</?s>|<bos>"
)
_SPEAKERS = {"model": "assistant", "INST": "user", "/INST": "assistant"}
_SYSTEM = re.compile(r"\s*(?:system|developer):", re.IGNORECASE)
_USER = re.compile(r":(?i:(?<=\suser:)|(?<=\shuman:))")  # a pattern that opens with one character is found quickly


@dataclass(frozen=True, eq=False)
class PromptLikeness:
    exact: Ints
    """For each row, a code that it shares with those that have the very same prompt."""
    folded: Ints
    """The same for prompts that are the same once folded."""
    questions: Likeness
    """Of the prompts without any stock system message."""
    extended: Ints
    """Two rows of the questions' forms: a prompt, and a longer conversation that begins with it."""


def prompt_likeness(prompts: Sequence[str], attachments: Ints, first: Mask, second: Mask) -> PromptLikeness:
    written = codes_of(prompts)
    parts = [system_and_question(prompts[row]) for row in first_rows(written).tolist()]
    forms = {text: (letters(fold(text)), figures(text)) for text in {system for system, _ in parts}}
    system, has_system = codes_of([forms[text] for text, _ in parts]), np.array([bool(text) for text, _ in parts], bool)
    # A system message that few prompts have may hold what the question is about.
    is_stock = ~has_system | (np.bincount(system)[system] > MOST_SHARERS) | (len(set(system[has_system])) == 1)
    setting = joint_codes(attachments, np.where(is_stock, -1, system)[written])
    questions = likeness([parts[code][1] for code in written.tolist()], setting, first, second)
    extended = _extended(questions.folded, setting[first_rows(questions.form)].tolist())
    return PromptLikeness(
        joint_codes(attachments, written), joint_codes(questions.form, system[written]), questions, extended
    )


def system_and_question(prompt: str) -> tuple[str, str]:
    """A chat template's tokens become the names of the speakers."""

    def speaker(token: re.Match[str]) -> str:
        name = token[token.lastindex] if token.lastindex else ""
        return name and f"\n{_SPEAKERS.get(name, name)}: "

    if "<" in prompt or "[INST]" in prompt:
        prompt = _CHAT_TOKEN.sub(speaker, prompt)
    if (system := _SYSTEM.match(prompt)) and (user := _USER.search(prompt)):
        return prompt[system.end() : user.start()].rstrip(ascii_letters), prompt[user.end() :]
    return "", prompt


def _extended(folded: Sequence[bytes], setting: Sequence[int]) -> Ints:
    conversations = [form for form, text in enumerate(folded) if ASSISTANT in text]
    spelt = list(map(letters, folded)) if conversations else []
    whole: dict[tuple[int, bytes], int] = {}
    for form, text in enumerate(spelt):
        # Prompts that differ only in their operators cannot be told apart here.
        whole[setting[form], text] = -1 if (setting[form], text) in whole else form
    sizes, found = set(map(len, spelt)), []
    for form in conversations:
        text, end = spelt[form], 0
        while (end := text.find(ASSISTANT, end + 1)) > 0:
            opening = whole.get((setting[form], text[:end]), -1) if end in sizes else -1
            if opening >= 0 and len(folded[opening].split(None, _LEAST_OPENING_WORDS)) >= _LEAST_OPENING_WORDS:
                found.append((opening, form))
    return np.array(found, np.int64).reshape(-1, 2).T
