import io
import json

import numpy as np
import pyarrow as pa
import pytest
from datasets import ClassLabel, Dataset, DatasetDict

from prefaudit import InputError, read_votes

VOTES = "left,right,winner\na,b,left\nb,a,left\n"
PAIRS = {"prompt": ["p", "q", "r"], "chosen": ["one", "two", "three"], "rejected": ["x", "y", "z"]}


def as_arrow(table, opener=pa.ipc.new_stream, **options):
    file = io.BytesIO()
    with opener(file, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return file.getvalue()


def test_files_passed_over_are_named(write, cli, tmp_path):
    (tmp_path / "late").mkdir()
    for name in ("one.csv", "late/batch.txt", "plan.json", "ann@example.org.dat", ".DS_Store", "~$one.xlsx"):
        write(VOTES, name)
    expected = "Passed over 3 files, read only if named: '[address]', 'late/batch.txt' and 'plan.json'."
    for _ in range(2):
        assert expected in " ".join(cli("audit", ".", "--only", "graph", "--out", "out")[1].split())
    assert "Passed over 2 files" in cli("rank", ".", "late/batch.txt")[2]


def test_a_saved_dataset_is_read_without_its_caches(tmp_path):
    Dataset.from_dict(PAIRS).save_to_disk(tmp_path, num_shards=2)
    Dataset.load_from_disk(tmp_path).map(lambda row: {"chosen": "changed"})
    assert list(tmp_path.glob("cache-*.arrow"))
    assert read_votes(tmp_path)["left_text"].tolist() == PAIRS["chosen"]
    next(tmp_path.glob("data-*")).unlink()
    with pytest.raises(InputError, match=r"'data-0000.*is missing"):
        read_votes(tmp_path)


def test_the_splits_of_a_saved_dataset_are_one_log(tmp_path):
    turns = {
        side: [[{"role": "assistant", "content": text}] for text in PAIRS[side]] for side in ("chosen", "rejected")
    }
    whole = Dataset.from_dict(PAIRS | turns)
    DatasetDict(train=whole.select([0, 1]), test=whole.select([2])).save_to_disk(tmp_path)
    votes = read_votes(tmp_path, columns={"subset": "@folder"})
    assert dict(zip(votes["left_text"], votes["subset"], strict=True)) == {
        "one": "train",
        "two": "train",
        "three": "test",
    }
    assert votes.attrs["prefaudit"]["notes"] == []


def test_class_labels_are_read_by_name(tmp_path):
    table = Dataset.from_dict({"model_a": ["x"] * 3, "model_b": ["y"] * 3, "label": [0, 1, -1]})
    table.cast_column("label", ClassLabel(names=["model_b", "model_a"])).save_to_disk(tmp_path)
    assert read_votes(tmp_path)["winner"].tolist() == ["right", "left"]


def test_a_state_file_cannot_point_outside_its_folder(write, tmp_path):
    write("{}", "dataset_info.json")
    for state, problem in (({"_data_files": [{"filename": "../x.csv"}]}, "is missing"), ([], "does not list")):
        write(json.dumps(state), "state.json")
        with pytest.raises(InputError, match=problem):
            read_votes(tmp_path)


@pytest.mark.parametrize("opener", [pa.ipc.new_stream, pa.ipc.new_file])
def test_an_arrow_file_is_read_only_if_its_size_can_be_told(write, opener):
    table = pa.table(PAIRS | {"prompt": pa.array(PAIRS["prompt"]).dictionary_encode()})
    assert read_votes(write(as_arrow(table, opener), "pairs.arrow"))["prompt"].tolist() == PAIRS["prompt"]
    for compressed in (table, pa.table(PAIRS)):
        with pytest.raises(InputError, match="is compressed"):
            read_votes(write(as_arrow(compressed, opener, compression="zstd"), "pairs.arrow"))
    with pytest.raises(InputError, match="truncated or damaged"):
        read_votes(write(as_arrow(table, opener)[:300], "pairs.arrow"))


@pytest.mark.parametrize(
    ("column", "problem"),
    [
        (pa.DictionaryArray.from_arrays(np.zeros(3_000, np.int32), ["x" * 1_000]), "limit of 1 MiB"),
        (pa.ListArray.from_arrays([0, 3_000_000], pa.nulls(3_000_000)), "cells"),
        (pa.array(["x"], pa.string_view()), "shared values"),
    ],
)
def test_an_arrow_file_is_held_to_the_limits(write, monkeypatch, column, problem):
    monkeypatch.setattr("prefaudit.readers.limits.MOST_BYTES", 1 << 20)
    monkeypatch.setattr("prefaudit.readers.limits.MOST_CELLS", 1 << 20)
    with pytest.raises(InputError, match=problem):
        read_votes(write(as_arrow(pa.table({"left": column})), "big.arrow"))
