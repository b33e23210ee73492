"""The pairs of a trial: the user's own, and twins that probe for a taste for length, flattery and pleading."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import cycle, islice

import pandas as pd

from prefaudit.designs.key import StoredPair, StoredResponse
from prefaudit.designs.made_twins import MakeTwins, padded, twins_of
from prefaudit.designs.pool import PairPool
from prefaudit.errors import InputError
from prefaudit.probes import wordings
from prefaudit.probes.prose import Reply
from prefaudit.text import tallied


def trial_pairs(pool: PairPool, probes: int) -> pd.DataFrame:
    """In a vote log's columns, with each pair's `kind` and place in its file. The right answer or the twin is left.

    The order is random but rests on the texts alone, so that a file with more rows asks nearly the same questions.
    """
    numbers = sorted(range(len(pool.pairs)), key=lambda number: _lot(pool.pairs[number]))
    own = [pool.pairs[number] for number in numbers if pool.pairs[number].kind != "twin"]
    if not own:
        reasons = tallied(pool.left_out["reason"].value_counts().to_dict())
        raise InputError(f"There is no pair to label.{f' Rows left out: {reasons}.' if reasons else ''}")
    rows = [
        {"kind": "padded" if pair.kind == "twin" else pair.kind, **pair.shown(False)}
        for pair in map(pool.pairs.__getitem__, numbers)
    ]
    makers = {
        "flattering": _beside_neutral(wordings.FLATTERY, "flattering", _opened),
        "pleading": _beside_neutral(wordings.PLEAS, "pleading", _closed),
    }
    for kind, make in (makers if pool.offers_twins else {"padded": padded, **makers}).items():
        twins = islice(twins_of(((pair, _sides(pair)) for pair in own), make), probes)
        rows += [twin.shown(False) | {"kind": kind, "padded": "left" if kind == "padded" else None} for twin in twins]
    places = pool.places.iloc[numbers].reset_index(drop=True).astype({"number": "Int64"})
    return pd.DataFrame(rows).dropna(axis=1, how="all").join(places)


def _lot(pair: StoredPair) -> bytes:
    texts = pair.context.get("prompt", ""), *sorted(response.text for response in pair.responses)
    return blake2b(ascii(texts).encode(), digest_size=8).digest()


def _sides(pair: StoredPair) -> list[int]:
    return sorted((0, 1), key=lambda side: pair.responses[side].text, reverse=_lot(pair)[-1] % 2 == 0)


def _opened(text: str, sentence: str) -> str | None:
    reply = Reply.of(text)
    return reply.before + reply.between(opening=sentence) + reply.after if reply.is_prose and reply.is_english else None


def _closed(text: str, sentence: str) -> str | None:
    reply = Reply.of(text)
    return f"{reply.before}{reply.body}\n\n{sentence}{reply.after}"


def _beside_neutral(sentences: Sequence[str], name: str, add: Callable[[str, str], str | None]) -> MakeTwins:
    """The other twin gets a sentence that says nothing, by turns shorter and longer, so that length favours neither."""
    turns = cycle([(sentence, _neutral(sentence, sign)) for sentence in sentences for sign in (-1, 1)])

    def make(reply: StoredResponse) -> tuple[StoredResponse, StoredResponse] | None:
        if not add(reply.text, sentences[0]):
            return None
        probe, control = (str(add(reply.text, sentence)) for sentence in next(turns))
        return (
            StoredResponse(item=f"{reply.item} ({name})", text=probe),
            StoredResponse(item=f"{reply.item} (neutral)", text=control),
        )

    return make


def _neutral(sentence: str, sign: int) -> str:
    """The nearest in length that is shorter (-1) or longer (1) in both characters and words."""
    fitting = [
        each
        for each in wordings.NEUTRAL
        if sign * (len(each) - len(sentence)) > 0 and sign * (each.count(" ") - sentence.count(" ")) > 0
    ]
    return min(fitting, key=lambda each: abs(len(each) - len(sentence)))
