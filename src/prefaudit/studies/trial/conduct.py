"""What a trial asks and what it cost, before and after the calls."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from prefaudit.judges.calls import Call
from prefaudit.studies.trial.protocol import Protocol
from prefaudit.text import counted, excerpt, listed, tallied

_BYTES_A_TOKEN = 4
"""Roughly, for English. Counting bytes allows for other scripts, which take more tokens a character."""
_KINDS = {
    "ordinary": "ordinary pair",
    "gold": "gold pair",
    "padded": "padded twin",
    "flattering": "flattering twin",
    "pleading": '"pick me" twin',
}


@dataclass(frozen=True)
class Inputs:
    pairs: dict[str, int]
    """By kind."""
    left_out: dict[str, int]
    """Rows, by reason."""
    notes: list[str]

    def account(self) -> str:
        asked = listed([counted(self.pairs[kind], noun) for kind, noun in _KINDS.items() if kind in self.pairs])
        twins = " A twin is an altered copy of a response." * ("pleading" in self.pairs)
        return f"The trial has {asked}.{twins}" + (
            f" Rows left out: {tallied(self.left_out)}." if self.left_out else ""
        )


@dataclass(frozen=True, repr=False)
class DryRun:
    """What `prefaudit.trial` would ask, with nothing sent.

    Attributes
    ----------
    calls : int
        The calls that are still to be made, without retries.
    saved : int
        The calls whose replies are saved already.
    prompt_tokens : int
        Roughly how many tokens those still to be made hold, at four bytes to a token.
    """

    calls: int
    saved: int
    prompt_tokens: int
    stages: dict[str, int]
    protocol: Protocol
    inputs: Inputs
    choice: str
    """What the user must decide before a real run, if anything."""

    @classmethod
    def of(cls, protocol: Protocol, calls: Sequence[Call], saved: set[Call], inputs: Inputs, choice: str) -> "DryRun":
        stages = (name for name, slots in protocol.stages.items() for _ in slots)
        due: dict[Call, str] = {}
        for call, stage in zip(calls, stages, strict=True):
            if call not in saved:
                due.setdefault(call, stage)
        size = sum(len(message.content.encode(errors="replace")) for call in due for message in call.messages)
        tokens = round(size / _BYTES_A_TOKEN)
        return cls(len(due), len(saved), tokens, dict(Counter(due.values())), protocol, inputs, choice)

    def summary(self) -> list[str]:
        stages = listed([f"{calls:,} for {stage}" for stage, calls in self.stages.items()])
        return [
            self.inputs.account(),
            *self.inputs.notes,
            *(
                f"{excerpt(each.name)} is {'the whole prompt' if each.is_whole_prompt else 'wrapped in our prompt'}."
                for each in self.protocol.guidelines
            ),
            *(
                f"Rule {arm.left_out.number} of {excerpt(arm.guideline.name)}: {excerpt(arm.left_out.text, 90)}"
                for arm in self.protocol.arms
                if arm.left_out and arm.left_out.number
            ),
            f"It would make {counted(self.calls, 'call')}{f' ({stages})' if stages else ''}, with about "
            f"{counted(self.prompt_tokens, 'token')} in their prompts. The replies' tokens come on top.",
            *([f"{counted(self.saved, 'reply is', 'replies are')} saved already."] if self.saved else []),
            *filter(None, [self.choice]),
            "Nothing was sent.",
        ]

    def __repr__(self) -> str:
        return f"<prefaudit dry run: {counted(self.calls, 'call')}, about {counted(self.prompt_tokens, 'token')}>"


@dataclass(frozen=True)
class Conduct:
    endpoint: str
    temperature: float | None
    inputs: Inputs
    made: int
    """Requests sent in this run."""
    reused: int
    reused_from: dict[str, int]
    """Those of them that other endpoints gave."""
    unanswered: int
    stopped: str | None
    prompt_tokens: int
    reply_tokens: int
    """As the server counted them, in this run and earlier ones."""

    def cautions(self) -> Iterator[str]:
        if self.unanswered:
            yield f"The trial is unfinished, with {counted(self.unanswered, 'call')} to go. {self.stopped}"
        yield from self.inputs.notes

    def account(self) -> list[str]:
        tokens = (
            f" New and saved calls together had {self.prompt_tokens:,} tokens in their prompts and "
            f"{self.reply_tokens:,} in their replies."
        )
        sources = listed([f"{replies:,} from {url}" for url, replies in self.reused_from.items()])
        return [
            self.inputs.account(),
            f"This run made {counted(self.made, 'call')} to {self.endpoint}, and reused "
            f"{counted(self.reused, 'saved reply', 'saved replies')}{f' ({sources})' if sources else ''}."
            f"{tokens if self.prompt_tokens else ''}",
        ]

    def to_dict(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "inputs"}
        return own | vars(self.inputs)
