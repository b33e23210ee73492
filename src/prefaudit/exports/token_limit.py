"""The pairs that do not fit a trainer's `max_length`, when they are laid out as an export would lay them out."""

from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.exports.layouts import choose_layout, laid_out, require_texts
from prefaudit.exports.tokenizer import Said, Tokenizer
from prefaudit.votes.arrays import Ints, first_rows, joint_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.token_counts import TokenCounts

_PAIRS_AT_ONCE = 500
_END_TOKEN = -1
"""Trainers end a plain reply with one. Only its place matters here, and a bare tokenizer.json does not name it."""


@dataclass(frozen=True, eq=False)
class TokenLimit:
    max_tokens: int
    tokenizer: Tokenizer
    _known: dict[int, tuple[int, int]] = field(default_factory=dict)
    """By a hash of each text: its number of tokens, and a hash of those within the limit."""

    @classmethod
    def of(cls, max_tokens: int | None, tokenizer: str | PathLike[str] | None) -> "TokenLimit | None":
        if max_tokens is None and tokenizer is None:
            return None
        if max_tokens is None or not tokenizer:
            raise InputError(
                "--max-tokens and --tokenizer go together: the trainer's limit, and its model's tokenizer."
            )
        if isinstance(max_tokens, bool) or not isinstance(max_tokens, Integral) or max_tokens < 1:
            raise InputError(f"--max-tokens takes a whole number above 0, not {max_tokens!r}.")
        if not isinstance(tokenizer, str | PathLike):
            raise InputError("tokenizer takes a name or a path. Save a loaded tokenizer to a folder, and give that.")
        return cls(int(max_tokens), Tokenizer(tokenizer))

    def count(self, log: VoteLog) -> TokenCounts:
        require_texts(log)
        # Without a chat template, a trainer can take only plain texts.
        layout = choose_layout(log, None)[0] if self.tokenizer.chat_template else "plain"
        pair = joint_codes(log.response_pair, log.codes("prompt_text"), log.codes("prompt_messages"))
        pairs = pd.DataFrame({"row": log.numbering[first_rows(pair)], "left_is_chosen": True})
        batches = (pairs.iloc[start : start + _PAIRS_AT_ONCE] for start in range(0, len(pairs), _PAIRS_AT_ONCE))
        tokens, alike, filled = np.hstack([self._of_pairs(laid_out(each, log, layout)) for each in batches])[:, pair]
        form = "as plain text with an end token" if layout == "plain" else "in its chat template"
        return TokenCounts(self.max_tokens, tokens, alike > 0, filled > 0, f"by {self.tokenizer.name}, {form}")

    def _of_pairs(self, pairs: pd.DataFrame) -> Ints:
        """Three rows: the longer side's tokens, whether the sides are cut to the same, and whether that is prompt."""
        prompts = pairs.get("prompt", pairs["chosen"].map(lambda said: said[:0]))
        (one, one_kept), (other, other_kept) = (
            self._measure(list(prompts + pairs[side])) for side in ("chosen", "rejected")
        )
        tokens = np.maximum(one, other)
        alike = (tokens > self.max_tokens) & (one_kept == other_kept)
        filled = alike & prompts.map(bool).to_numpy(bool)
        filled[filled] = self._measure(list(prompts[filled]), is_prompt=True)[1] == one_kept[filled]
        return np.array([tokens, alike, filled])

    def _measure(self, said: list[Said], *, is_prompt: bool = False) -> Ints:
        """The two numbers of `_known`, as rows. Prompt and reply go in together, as a token may span the two."""
        is_chat = not all(isinstance(each, str) for each in said)
        ending = [] if is_chat or is_prompt else [_END_TOKEN]
        texts = [self.tokenizer.written_out(each, is_prompt=is_prompt) for each in said]
        keys = [hash((text, len(ending))) for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}
        for key, ids in zip(new, self.tokenizer.encode(list(new.values()), is_chat=is_chat), strict=True):
            ids += ending
            self._known[key] = len(ids), hash(tuple(ids[: self.max_tokens]))
        return np.array([self._known[key] for key in keys], np.int64).reshape(-1, 2).T
