"""A large file is read in batches and without copies, and must give what a small one does."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from prefaudit import InputError, VoteLog, read_votes
from prefaudit.readers.io.opening import open_table
from prefaudit.votes import long_texts
from prefaudit.votes.dtypes import TEXT

EXPORTS = sorted(path for kind in ("json", "parquet") for path in Path(__file__).parent.glob(f"exports/*.{kind}"))


@pytest.fixture
def as_if_large(monkeypatch):
    def switch():
        for name, value in {
            "votes.long_texts.BULKY_BYTES": 0,
            "votes.long_texts.BULKY_CELL_BYTES": 8,
            "votes.long_texts._BYTES_AT_ONCE": 600,
            "votes.long_texts._MOST_SPLICED": 0.3,
            "readers.io.json_lines._CHARACTERS_AT_ONCE": 1500,
            "readers.io.parquet.ROWS_AT_ONCE": 7,
            "readers.values.gathering.ROWS_AT_ONCE": 7,
        }.items():
            monkeypatch.setattr(f"prefaudit.{name}", value)

    return switch


def texts(rng, number):
    odd = ["", None, " padded ", "two\r\nlines", "cafe\u0301 🙂", "said twice", "said twice"]
    return [odd[rng.integers(7)] if rng.random() < 0.2 else f"a text of {rng.random()}" for _ in range(number)]


def plain_pairs(rng):
    winners = rng.choice(["a", "b", "tie", "", "skip"], 60, p=[0.4, 0.4, 0.1, 0.05, 0.05]).tolist()
    names = ["prompt", "response_a", "response_b", "winner"]
    return [
        dict(zip(names, row, strict=True)) for row in zip(*(texts(rng, 60) for _ in range(3)), winners, strict=True)
    ]


def chats(rng):
    def chat(row, side):
        turns = ["Hello", "Hi", row["prompt"], row[side]][2 * (row["winner"] != "tie") :]
        return [{"role": ["user", "assistant"][place % 2], "content": text} for place, text in enumerate(turns)]

    return [
        {"prompt": row["prompt"], "chosen": chat(row, "response_a"), "rejected": chat(row, "response_b")}
        for row in plain_pairs(rng)
    ]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def assert_same(large, small):
    pd.testing.assert_frame_equal(large, small)
    assert large.attrs == small.attrs


@pytest.mark.parametrize("make", [plain_pairs, chats])
@pytest.mark.parametrize("name", ["pairs.jsonl", "pairs.parquet"])
def test_size_changes_no_vote(tmp_path, as_if_large, make, name):
    records, path = make(np.random.default_rng(0)), tmp_path / name
    if path.suffix == ".parquet":
        parquet.write_table(pa.Table.from_pylist(records), path, row_group_size=25)
    else:
        path.write_bytes(as_lines(records))
    small = read_votes(path)
    codes, values = VoteLog(small).texts
    prompts = VoteLog(small).prompt
    as_if_large()
    assert long_texts.is_bulky(open_table(path, frozenset(), None)[0].cells["prompt"])
    assert_same(large := read_votes(path), small)
    assert VoteLog(large).texts[0].tolist() == codes.tolist()
    assert VoteLog(large).texts[1].tolist() == values.tolist()
    assert VoteLog(large).prompt.tolist() == prompts.tolist()


def test_a_column_may_start_late_or_change_its_kind(tmp_path, as_if_large):
    records = plain_pairs(np.random.default_rng(1))
    records[40] |= {"response_a": 1.0, "response_b": "half an emoji \ud83d", "winner": "a"}
    records[50] |= {"rationale": "It is clearer, and a good deal shorter. " * 9, "winner": "a", "response_a": "x"}
    (path := tmp_path / "pairs.jsonl.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf\r\n" + as_lines(records)))
    small = read_votes(path)
    as_if_large()
    assert_same(read_votes(path), small)
    assert "1.0" in small["left_text"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.name)
def test_size_changes_no_export_of_a_tool(tmp_path, as_if_large, path):
    if path.suffix == ".json":
        records, path = json.loads(path.read_text()), tmp_path / "export.jsonl"
        path.write_bytes(as_lines(records))

    small = read_votes(path)
    as_if_large()
    assert_same(read_votes(path), small)


def test_splicing_and_coding_agree_with_pandas(as_if_large):
    as_if_large()
    rng = np.random.default_rng(2)
    column = pd.concat([pd.Series(texts(rng, size), dtype=TEXT) for size in (90, 0, 110)], ignore_index=True)
    for share in (0, 0.1, 0.9, 1):
        rows = rng.random(200) >= share
        pd.testing.assert_series_equal(long_texts.kept_rows(column, rows), column[rows])
    pd.testing.assert_series_equal(long_texts.amended(column, lambda part: part.str.strip()), column.str.strip())
    expected = pd.factorize(column.astype(object), sort=True, use_na_sentinel=False)[0]
    assert long_texts.sorted_codes(pd.Index(column)).tolist() == expected.tolist()


def test_only_json_lines_and_parquet_may_pass_the_limit_of_a_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr("prefaudit.readers.limits.MOST_BYTES", 2_000)
    table = pd.DataFrame(plain_pairs(np.random.default_rng(3))).assign(winner="a", response_a="x")
    table.to_json(tmp_path / "lines.jsonl", orient="records", lines=True)
    table.to_parquet(tmp_path / "table.parquet")
    assert len(read_votes(tmp_path / "lines.jsonl")) == len(read_votes(tmp_path / "table.parquet")) == 60
    table.to_json(tmp_path / "list.json", orient="records")
    table.to_csv(tmp_path / "table.csv")
    (tmp_path / "cut.jsonl").write_bytes((tmp_path / "lines.jsonl").read_bytes()[:-9])
    for name, cause in {"list.json": "one object on each line", "table.csv": "limit", "cut.jsonl": "line 60 "}.items():
        with pytest.raises(InputError, match=cause):
            read_votes(tmp_path / name)


@pytest.mark.parametrize("suffix", [".jsonl", ".jsonl.gz", ".parquet"])
def test_the_limit_of_a_log_is_checked_over_all_its_files_before_any_is_read(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("prefaudit.readers.limits.MOST_LOG_BYTES", 1 << 20)
    table = pd.DataFrame({"no votes here": ["x" * 400] * 1_000})
    for name in "abc":
        path = tmp_path / f"{name}{suffix}"
        table.to_parquet(path) if suffix == ".parquet" else table.to_json(path, orient="records", lines=True)
    with pytest.raises(InputError, match=rf"c{suffix}: with this file, the log holds more than the limit of 1 MiB"):
        read_votes(tmp_path)
