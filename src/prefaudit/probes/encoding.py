"""An exchange as the tokens that a model reads, cut to the length that it takes."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from prefaudit.probes.exchanges import Exchange, Turns

Tokens = dict[str, list[int]]

_PROMPT_SHARE = 1 / 8
"""The part of the limit that a prompt keeps beside a long reply, so that the model still sees what was asked."""


class Encoded(NamedTuple):
    tokens: Tokens
    prompt_cut: bool = False
    reply_cut: bool = False

    @property
    def size(self) -> int:
        return len(self.tokens["input_ids"])


@dataclass(frozen=True)
class Encoder:
    tokenizer: Any
    limit: float

    def fits(self, exchange: Exchange) -> bool:
        return self._size(*self._turns(exchange)) <= self.limit

    def encode(self, exchange: Exchange) -> Encoded:
        """A prompt loses its start, and only then a reply its end."""
        prompt, reply = self._turns(exchange)
        if (whole := Encoded(self._tokens(prompt, reply))).size <= self.limit:
            return whole
        letters, blank = sum(len(turn["content"]) for turn in prompt), _said("assistant", "")
        room = self._size(_last(prompt, 0), blank) + _PROMPT_SHARE * self.limit
        least = _most(letters, lambda kept: self._size(_last(prompt, kept), blank) <= min(room, self.limit))
        if self._size(shortest := _last(prompt, least), reply) <= self.limit:
            more = _most(letters - least, lambda more: self._size(_last(prompt, least + more), reply) <= self.limit)
            return Encoded(self._tokens(_last(prompt, least + more), reply), prompt_cut=True)
        text = exchange.reply if len(reply) > 1 else reply[0]["content"]
        kept = _most(len(text), lambda kept: self._size(shortest, _said("assistant", text[:kept])) <= self.limit)
        return Encoded(self._tokens(shortest, _said("assistant", text[:kept])), least < letters, reply_cut=True)

    def _turns(self, exchange: Exchange) -> tuple[Turns, Turns]:
        if self.tokenizer.chat_template:
            return exchange.turns()
        return _said("user", exchange.prompt), _said("assistant", exchange.reply)

    def _tokens(self, prompt: Turns, reply: Turns) -> Tokens:
        if self.tokenizer.chat_template:
            # The template writes the special tokens itself.
            chat = self.tokenizer.apply_chat_template(prompt + reply, tokenize=False)
            return dict(self.tokenizer(chat, add_special_tokens=False, verbose=False))
        asked, answer = prompt[0]["content"], reply[0]["content"]
        # Outside a batch, an empty reply would be taken for no second text.
        batch = self.tokenizer(*([[asked], [answer]] if asked else [[answer]]), verbose=False)
        return {name: rows[0] for name, rows in batch.items()}

    def _size(self, prompt: Turns, reply: Turns) -> int:
        return len(self._tokens(prompt, reply)["input_ids"])


def _said(role: str, text: str) -> Turns:
    return [{"role": role, "content": text}]


def _last(prompt: Turns, letters: int) -> Turns:
    """The end of a conversation. Many templates refuse one that the assistant opens."""
    kept: Turns = []
    for turn in reversed(prompt):
        if letters > 0:
            kept.insert(0, turn | {"content": turn["content"][-letters:]})
        letters -= len(turn["content"])
    while kept and kept[0]["role"] not in ("system", "user"):
        del kept[0]
    return kept or _said("user", "")


def _most(top: int, fits: Callable[[int], bool]) -> int:
    """The largest number up to `top` that fits, or 0."""
    return bisect_left(range(1, top + 1), True, key=lambda number: not fits(number))
