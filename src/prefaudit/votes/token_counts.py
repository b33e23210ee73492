"""How the pairs of a log fare under a trainer's limit on tokens."""

from dataclasses import dataclass, replace

from prefaudit.votes.arrays import Ints, Mask


@dataclass(frozen=True)
class TokenCounts:
    """Each array has an entry for each row."""

    limit: int
    tokens: Ints
    """In the prompt with the longer reply."""
    alike_once_cut: Mask
    """The pair is too long, and its sides are the same up to the limit."""
    prompt_fills: Mask
    """Of those, the pairs with no token of a reply left."""
    counted: str
    """By which tokenizer and in what form, for a report."""

    @property
    def too_long(self) -> Mask:
        return self.tokens > self.limit

    def take(self, rows: Ints) -> "TokenCounts":
        return replace(
            self,
            tokens=self.tokens[rows],
            alike_once_cut=self.alike_once_cut[rows],
            prompt_fills=self.prompt_fills[rows],
        )
