"""Simulated preference sets for the size benchmark. `python size_files.py SHAPE PAIRS PATH` writes one.

A pair takes about 2 KB as JSON Lines. In the shape `plain` it is a prompt, two responses, a winner and an annotator,
and one in a thousand has no winner. In the shape `chat` it is a prompt, and `chosen` and `rejected` as lists of
messages that both repeat the prompt. The suffix of PATH gives the format, and a PATH without one becomes a folder of
JSON Lines files of ten pairs.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

_VOCABULARY, _PAIRS_AT_ONCE, _PAIRS_IN_A_SMALL_FILE = 30_000, 10_000, 10
_PROMPT_WORDS, _RESPONSE_WORDS = 24, {"plain": 141, "chat": 109}
_BY_RANK = {
    12: "so.",
    20: "and,",
    70: "done.\n\n",
    150: "\n-",
    200: "it\u2019s",
    400: "**so**",
    500: '"so"',
    600: "café",
}
_BY_RANK |= {900: "\u2014", 1500: "привет", 2000: "你好", 2500: "🙂", 20_000: "end\r\n"}
"""Punctuation and other scripts among the words, so that a third of the responses are not ASCII. A few have
Windows line ends."""


class Writer:
    """Makes texts of words with Zipf's frequencies. Some words make a text better."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        letters = self.rng.integers(ord("a"), ord("z") + 1, (_VOCABULARY, 9), np.uint8)
        words = [row[: self.rng.integers(2, 10)].tobytes().decode() for row in letters]
        self.words = pa.array([_BY_RANK.get(rank, word) for rank, word in enumerate(words)])
        self.merit = self.rng.normal(0, 0.07, _VOCABULARY)
        self.ranks = ((_VOCABULARY + 1) ** self.rng.random(1 << 20)).astype(np.int32) - 1

    def texts(self, number: int, mean_words: int) -> tuple[pa.Array, np.ndarray]:
        ends = np.append(0, np.cumsum(self.rng.integers(mean_words // 4, mean_words * 7 // 4 + 1, number)))
        chosen = self.ranks[self.rng.integers(len(self.ranks), size=ends[-1], dtype=np.int32)]
        runs = pa.ListArray.from_arrays(ends, self.words.take(chosen))
        return pc.binary_join(runs, " "), np.add.reduceat(self.merit[chosen], ends[:-1])

    def pairs(self, shape: str, number: int) -> pa.Table:
        prompt = self.texts(number, _PROMPT_WORDS)[0]
        (first, first_merit), (second, second_merit) = (self.texts(number, _RESPONSE_WORDS[shape]) for _ in range(2))
        first_wins = self.rng.logistic(size=number) < first_merit - second_merit
        if shape == "chat":
            chosen, rejected = pc.if_else(first_wins, first, second), pc.if_else(first_wins, second, first)
            return pa.table({"prompt": prompt, "chosen": _chats(prompt, chosen), "rejected": _chats(prompt, rejected)})
        draw = self.rng.random(number)
        winner = np.select([draw < 0.001, draw < 0.1, first_wins], ["", "tie", "a"], "b")
        who = [f"rater-{code}" for code in self.rng.integers(200, size=number)]
        return pa.table(
            {"prompt": prompt, "response_a": first, "response_b": second, "winner": winner, "annotator": who}
        )


def _chats(prompts: pa.Array, replies: pa.Array) -> pa.Array:
    turns = np.arange(2 * len(prompts))
    contents = pa.concat_arrays([prompts, replies]).take(turns // 2 + turns % 2 * len(prompts))
    roles = pa.array(["user", "assistant"]).take(turns % 2)
    messages = pa.StructArray.from_arrays([roles, contents], ["role", "content"])
    return pa.ListArray.from_arrays(np.arange(0, len(turns) + 1, 2), messages)


def _as_json(values: pa.Array) -> pa.Array:
    """Several times as fast as `json.dumps`, for the few characters that these texts need escaped."""
    if pa.types.is_struct(values.type):
        names = [json.dumps(field.name) + ":" for field in values.type]
        members = [_joined(name, _as_json(member)) for name, member in zip(names, values.flatten(), strict=True)]
        return _joined("{", pc.binary_join_element_wise(*members, ","), "}")
    if pa.types.is_list(values.type):
        return _joined("[", pc.binary_join(pa.ListArray.from_arrays(values.offsets, _as_json(values.values)), ","), "]")
    for character in '"\n\r':
        values = pc.replace_substring(values, character, json.dumps(character)[1:-1])
    return _joined('"', values, '"')


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _lines(table: pa.Table) -> bytes:
    lines = _joined(_as_json(table.to_struct_array().combine_chunks()), "\n")
    return "".join(lines.to_pylist()).encode()


def _tables(shape: str, pairs: int) -> Iterator[pa.Table]:
    writer = Writer()
    for start in range(0, pairs, _PAIRS_AT_ONCE):
        yield writer.pairs(shape, min(_PAIRS_AT_ONCE, pairs - start))


def write(shape: str, pairs: int, path: Path) -> None:
    """The same shape and number give the same pairs in every format."""
    unfinished = path.with_name(f".{path.name}.part")
    if path.suffix == ".parquet":
        with pq.ParquetWriter(unfinished, Writer().pairs(shape, 1).schema) as parquet:
            for table in _tables(shape, pairs):
                parquet.write_table(table)
    elif path.suffix == ".jsonl":
        with unfinished.open("wb") as stream:
            stream.writelines(map(_lines, _tables(shape, pairs)))
    else:
        unfinished.mkdir(exist_ok=True)
        table = pa.concat_tables(_tables(shape, pairs))
        for start in range(0, pairs, _PAIRS_IN_A_SMALL_FILE):
            (unfinished / f"{start:07}.jsonl").write_bytes(_lines(table.slice(start, _PAIRS_IN_A_SMALL_FILE)))
    unfinished.replace(path)


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
