"""An export is written a batch at a time, and comes out as if it had been written at once."""

import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import prefaudit
from prefaudit import InputError
from prefaudit.exports import pair_table
from prefaudit.exports.merging import Pairing
from prefaudit.votes import long_texts
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog

ROWS = 7


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(pair_table, "ROWS_AT_ONCE", 2)


def records(**last):
    """Only the last row has what is given."""
    rows = [
        {
            "prompt": [{"role": "user", "content": f"What is the square of {n}?"}],
            "chosen": [{"role": "assistant", "content": f"It is {n * n}."}],
            "rejected": [{"role": "assistant", "content": f"It is about {n + 100}."}],
            "extra": n,
            "late": None,
        }
        for n in range(ROWS)
    ]
    return [*rows[:-1], rows[-1] | last]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.skipif(not hasattr(pa, "json_"), reason="needs pyarrow 19")
def test_the_last_batch_has_a_say_in_parquets_types(tmp_path):
    called = [{"role": "assistant", "content": "Let me see.", "tool_calls": [{"name": "square"}]}]
    rows = records(chosen=called, extra=0.5, late=["a"])
    exported = prefaudit.export(pd.DataFrame(rows, dtype=object))
    exported.save(tmp_path / "pairs.parquet")
    exported.save(tmp_path / "pairs.jsonl")
    table = parquet.read_table(tmp_path / "pairs.parquet").select(list(rows[0]))
    assert [{name: row[name] for name in rows[0]} for row in lines(tmp_path / "pairs.jsonl")] == rows
    assert table.select(["prompt", "rejected", "late"]).to_pylist() == [
        {name: row[name] for name in ("prompt", "rejected", "late")} for row in rows
    ]
    assert [list(map(json.loads, said)) for said in table["chosen"].to_pylist()] == [row["chosen"] for row in rows]
    assert table["extra"].to_pylist() == [json.dumps(row["extra"]) for row in rows]


@pytest.mark.skipif(not hasattr(pa, "json_"), reason="needs pyarrow 19")
def test_a_gap_in_any_batch_is_kept_among_lists_of_several_shapes(tmp_path):
    tags = [[1], [2], [3], None, ["a"], ["b"], ["c"]]
    prefaudit.export(pd.DataFrame(records()).assign(tags=tags)).save(tmp_path / "pairs.parquet")
    assert [
        cell and json.loads(cell) for cell in parquet.read_table(tmp_path / "pairs.parquet")["tags"].to_pylist()
    ] == tags


def test_a_value_that_json_cannot_hold_in_the_last_batch_leaves_the_earlier_export(tmp_path):
    prefaudit.export(pd.DataFrame(records())).save(path := tmp_path / "out" / "pairs.jsonl")
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    with pytest.raises(InputError, match="'late' holds binary data"):
        prefaudit.export(pd.DataFrame(records(late=b"\xff"))).save(path)
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before


def test_large_columns_of_the_users_are_carried_and_hide_addresses(tmp_path, monkeypatch):
    monkeypatch.setattr(long_texts, "BULKY_BYTES", 0)
    notes = ["ann@example.com", None, *(f"{n} long " * 50 for n in range(ROWS - 2))]
    table = pd.DataFrame(records()).assign(notes=pd.Series(notes, dtype=TEXT))
    exported = prefaudit.export(table)
    exported.save(tmp_path / "pairs.jsonl")
    exported.save(tmp_path / "pairs.parquet")
    shown = ["person-1", *notes[1:]]
    assert exported.result.pairs.others["notes"].dtype == TEXT
    assert [row["notes"] for row in lines(tmp_path / "pairs.jsonl")] == shown
    assert parquet.read_table(tmp_path / "pairs.parquet")["notes"].to_pylist() == shown
    assert exported.pairs["notes"].dropna().tolist() == list(filter(None, shown))


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.text(" \nab", max_size=3)] * 2), min_size=1, max_size=8))
def test_votes_are_on_one_pair_if_their_texts_differ_only_in_stray_spaces(sides):
    def trimmed(text):
        text = text.rstrip()
        return text[1:] if text[:1] == " " and not text[1].isspace() else text

    keys = [[(0, trimmed(text)) for text in pair] for pair in sides]
    keys = [key if key[0] != key[1] else [(1, text) for text in pair] for key, pair in zip(keys, sides, strict=True)]
    pairing = Pairing.of(VoteLog(pd.DataFrame(sides, columns=["left_text", "right_text"], dtype=TEXT)))
    pairs = sorted({tuple(sorted(key)) for key in keys})
    assert pairing.pair.tolist() == [pairs.index(tuple(sorted(key))) for key in keys]
    assert pairing.first_is_left.tolist() == [left < right for left, right in keys]
