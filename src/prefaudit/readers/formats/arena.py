"""Chatbot Arena: battles with their conversations, the competition's table, and counts per pair."""

from typing import Any

import pandas as pd

from prefaudit.readers.columns.names import plain
from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.messages import messages
from prefaudit.readers.values.nested import as_dict, as_list, dig, each, unpack, word
from prefaudit.readers.values.packed import held_like
from prefaudit.votes.schema import LOST, STYLE_COUNTS

_SIGNS = {"conversationa", "convmetadata", "anony", "evaluationsessionid", "judgehash"}
_MEASURES = {"length": "sum_assistant_{}_tokens"} | {name: f"{name}_{{}}" for name in STYLE_COUNTS}
_OUTCOMES = ("left_wins", "right_wins", "ties", "both_bad")


def _battles(source: Source, options: ReadOptions) -> None:
    # Such voters chose the models and their sides.
    source.skip(each(source.get("anony"), word).str.lower().isin(["false", "0"]), "model names were shown")
    metadata = each(source.get("conv_metadata"), as_dict)
    for name, key in _MEASURES.items():
        for side, mark in (("left", "a"), ("right", "b")):
            totals = [_total(counts.get(key.format(mark))) for counts in metadata]
            source.fill(**{f"{side}_{name}": source.series(totals, f"conv_metadata.{key.format(mark)}")})
    _conversations(source)


def _conversations(source: Source) -> None:
    """After a vote a session may go on with new models, whose conversations begin at the next question."""
    left, right = source.get("conversation_a"), source.get("conversation_b")
    histories = list(map(_history, left, source.get("full_conversation"), source.get("evaluation_order")))
    source.fill(shared_history=source.series([LOST if history is None else None for history in histories]))
    for role, side in (("left_text", left), ("right_text", right)):
        whole = (history + as_list(own) if history else own for history, own in zip(histories, side, strict=True))
        source.fill(**{role: held_like(side, whole) if any(histories) else side})


def _history(conversation: Any, session: Any, order: Any) -> list[Any] | None:
    """The earlier messages. None unless both sides had the same, for the file does not say whose were kept."""
    if word(order) == "1":
        return []
    turns, own, is_follow_up = as_list(session), as_list(conversation), word(order).isdecimal()
    if not turns:
        return None if is_follow_up else []
    opening = messages(own[:2])
    starts = [at for at, turn in enumerate(turns) if opening and messages(_exchange(turn, "a")) == opening]
    if not starts:
        return None
    if starts[-1] == 0:
        # A follow-up can open its session only if it repeats the earlier turns.
        return None if is_follow_up and len(own) <= 2 else []
    left, right = ([said for turn in turns[: starts[-1]] for said in _exchange(turn, side)] for side in "ab")
    return left if (read := messages(left)) and read == messages(right) else None


def _exchange(turn: Any, side: str) -> list[Any]:
    return [dig(turn, "user"), dig(turn, f"model_side_{side}")]


def _total(count: Any) -> Any:
    """Headers come by level, and lists and bold type by kind."""
    if not isinstance(count, dict):
        return count
    parts = [word(part) or "0" for part in count.values()]
    return sum(map(int, parts)) if all(part.isdecimal() and len(part) < 12 for part in parts) else count


def _competition(source: Source, options: ReadOptions) -> None:
    for role, name in (("prompt", "prompt"), ("left_text", "response_a"), ("right_text", "response_b")):
        source.fill(**{role: each(source.get(name), _join_turns)})
    source.fill(shared_history=each(source.get("prompt"), _lost_history).rename(None))
    marks = pd.concat([each(source.get(name), word) for name in COMPETITION.marks], axis=1)
    source.refuse(marks.iloc[:, 0], (marks == "1").sum(axis=1) > 1, "is in a row that marks two outcomes.")


def _lost_history(prompt: Any) -> str | None:
    turns = unpack(prompt)
    return LOST if isinstance(turns, list) and len(turns) > 1 else None


def _join_turns(cell: Any) -> Any:
    turns = unpack(cell)
    return "\n\n".join(turn for turn in turns if isinstance(turn, str)) if isinstance(turns, list) else cell


def _counts(source: Source, options: ReadOptions) -> None:
    models, pairs, tallies = (as_list(source.get(name).iloc[0]) for name in COUNTS.marks)
    source.refuse(source.get("Y"), source.series(len(pairs) != len(tallies)), "is not as long as X.")
    source.unit, source.cells = "pair", pd.DataFrame(index=pd.RangeIndex(1, len(pairs) + 1))
    source.add_columns(
        [
            {side: dig(models, word(dig(pair, place))) for side, place in (("left", "0"), ("right", "1"))}
            | dict(zip(_OUTCOMES, as_list(tally), strict=False))
            for pair, tally in zip(pairs, tallies, strict=True)
        ]
    )


BATTLES = Format(
    "arena",
    "Chatbot Arena battles",
    ("model_a", "model_b", "winner"),
    lambda source: any(plain(label) in _SIGNS for label in source.cells),
    _battles,
    {"annotator": "judge_hash", "ballot": "evaluation_session_id"},
    unpacked=("full_conversation", "conv_metadata"),
)
COMPETITION = Format(
    "arena",
    "Chatbot Arena's competition table",
    ("winner_model_a", "winner_model_b", "winner_tie"),
    None,
    _competition,
    finished=True,
)
COUNTS = Format("arena", "Chatbot Arena counts", ("models", "X", "Y"), lambda source: len(source.cells) == 1, _counts)
