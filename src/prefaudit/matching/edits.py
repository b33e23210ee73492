"""Whether one text is a light edit of another, or says something else."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

from prefaudit.matching.folding import ASSISTANT, USER, figures, fold

TYPO, ADDED, REPLACED = 1, 2, 5
"""What it costs to change one word."""
_SHARED_FOR_EACH_POINT = 4
_LEAST_TYPO_LETTERS = 5
"""A shorter word with one letter changed is often another word."""
_MOST_REPLACED_IN_A_ROW = 2
_LEAST_TEMPLATE_WORDS, _SEAM = 6, 4
_SENTENCE_END = re.compile(r"(?<=[.?!:])\s+|\n\s*|(?<=[\u3002\uff01\uff1f])")


def allowance(shared: Any) -> Any:
    """What edits may cost between two texts that have this many uncommon trigrams in common."""
    return TYPO + shared // _SHARED_FOR_EACH_POINT


def is_light_edit(one: str, other: str, shared: int) -> bool:
    words = fold(one).split(), fold(other).split()
    if not all(words) or ADDED * abs(len(words[0]) - len(words[1])) > 2 * allowance(shared):
        return False
    edits = list(_edits(*words))
    if sum(cost for cost, _ in edits) > allowance(shared) or figures(one) != figures(other):
        return False
    if sum(cost for cost, _ in edits) <= 2 * ADDED:
        return True
    # A long passage or history must not pay for a change of the question about it.
    asked = _question(one, len(words[0])), _question(other, len(words[1]))
    within = sum(cost for cost, places in edits if any(map(set.intersection, asked, places)))
    return within <= max(2 * ADDED, allowance(max(map(len, asked))))


def is_wrapped(inner: str, outer: str, shared: int, unshared: int) -> bool:
    """Whether `outer` is `inner` in a template: of its uncommon trigrams, only those at the seams are `unshared`."""
    if unshared > _SEAM or shared < _SHARED_FOR_EACH_POINT or ASSISTANT in (whole := fold(outer)):
        return False
    words, around = fold(inner).split(), whole.split()
    if len(around) - len(words) < _LEAST_TEMPLATE_WORDS:
        return False
    mine, theirs = (b" ".join([b"", *each, b""]) for each in (words, around))
    return mine in theirs and " ".join(figures(inner)) in " ".join(figures(outer))


def _edits(one: list[bytes], other: list[bytes]) -> Iterator[tuple[float, tuple[range, range]]]:
    """The cost of each run of changed words, and its places in the two texts."""
    start, old, new = _without_shared_ends(one, other)
    for tag, low, high, other_low, other_high in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            places = range(start + low, start + high), range(start + other_low, start + other_high)
            yield _cost(old[low:high], new[other_low:other_high]), places


def _cost(old: Sequence[bytes], new: Sequence[bytes]) -> float:
    fewer, more = sorted((len(old), len(new)))
    if fewer == more:
        costs = [_cost_of_word(one.decode(), other.decode()) for one, other in zip(old, new, strict=True)]
    elif b"".join(old) == b"".join(new):
        costs = [TYPO]
    else:
        costs = [REPLACED] * fewer + [ADDED] * (more - fewer)
    return sum(costs) if costs.count(REPLACED) <= _MOST_REPLACED_IN_A_ROW else float("inf")


def _cost_of_word(one: str, other: str) -> int:
    _, old, new = _without_shared_ends(one, other)
    if len(old) == 2 and old == new[::-1]:
        return TYPO
    longest = max(len(one), len(other))
    if len(old) > 1 or len(new) > 1 or longest == 1:
        return REPLACED
    return TYPO if longest >= _LEAST_TYPO_LETTERS and one[0] == other[0] else 2 * ADDED if old and new else ADDED


def _without_shared_ends(one: Sequence[Any], other: Sequence[Any]) -> tuple[int, Sequence[Any], Sequence[Any]]:
    """The length of the shared start, and what is left of each."""

    def shared(first: Sequence[Any], second: Sequence[Any]) -> int:
        differing = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
        return next(differing, min(len(first), len(second)))

    start = shared(one, other)
    end = shared(one[start:][::-1], other[start:][::-1])
    return start, one[start : len(one) - end], other[start : len(other) - end]


def _question(text: str, words: int) -> set[int]:
    """The places of the words that ask: the last turn's questions, or else its first and last sentence."""
    last_turn = len(fold(text).rpartition(ASSISTANT)[2].rpartition(USER)[2].split())
    sentences, end = [], words
    for sentence in reversed(_SENTENCE_END.split(text)):
        if end > words - last_turn and (size := len(fold(sentence).split())):
            sentences.append((range(end - size, end), sentence.rstrip().endswith(("?", "\uff1f"))))
            end -= size
    asking = [places for places, asks in sentences if asks] or [places for places, _ in sentences[:1] + sentences[-1:]]
    return {place for places in asking for place in places}
