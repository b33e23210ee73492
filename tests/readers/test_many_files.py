"""Small files are read as one table only where that gives what reading them one by one does."""

import numpy as np
import pandas as pd
import pytest

from prefaudit import InputError
from prefaudit.designs.returns import SheetReader
from prefaudit.readers import joining
from prefaudit.readers.load import read_files
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.trace import Trace


def votes(rng, rows=6):
    return pd.DataFrame(
        {
            "model_a": rng.choice(["ant", "bee"], rows),
            "model_b": rng.choice(["cat", "dog"], rows),
            "winner": ["a", "b", "", "skip", *rng.choice(["a", "b", "tie"], rows - 4)],
            "annotator": rng.integers(3, size=rows),
            "time": [f"2025-03-0{day}T10:00:00" for day in rng.integers(1, 10, rows)],
            "length_a": rng.integers(900, size=rows),
            "length_b": rng.integers(900, size=rows),
            "ballot": range(rows),
        }
    )


def outcome(folder):
    trace = Trace()
    try:
        table = read_files([folder], ReadOptions(), SheetReader(), trace=trace)
    except InputError as error:
        return str(error)
    return table.sort_index(axis=1).to_csv(), table.attrs, trace.files, trace.kept().to_csv(), trace.skipped().to_csv()


def both_ways(tables, folder, monkeypatch):
    """What is read with joining and without, and how many tables were read with it."""
    for number, table in enumerate(tables):
        path = folder / f"{number}.csv"
        path.write_bytes(table) if isinstance(table, bytes) else table.to_csv(path, index=False)
    reads, read = [], SheetReader.read
    monkeypatch.setattr(SheetReader, "read", lambda *given: reads.append(1) or read(*given))
    monkeypatch.setattr(joining, "LEAST_FILES", 3)
    together, count = outcome(folder), len(reads)
    monkeypatch.setattr(joining, "LEAST_FILES", 99)
    return together, outcome(folder), count


def test_like_files_are_read_as_one_and_keep_their_ballots_skips_copies_and_lines(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    twice = votes(rng, 30)
    together, apart, reads = both_ways([votes(rng), twice, votes(rng), twice[::-1]], tmp_path, monkeypatch)
    assert together == apart
    assert reads == 2
    assert "file 2" in together[0]


ODD_FILES = {
    "day first": lambda table: table.assign(time=["13/02/2025", *["01/02/2025"] * 5]),
    "unknown winner": lambda table: table.assign(winner="perhaps"),
    "cut short": lambda table: table.to_csv(index=False).encode() + b'"ant',
    "ids with points": lambda table: table.astype({"annotator": float}),
    "winners by name": lambda table: table.assign(model_a="b", winner=["b", *table["model_b"][1:]]),
    "no winners": lambda table: table.assign(winner=""),
    "only skips": lambda table: table.assign(winner="skip"),
    "grades": lambda table: table.assign(winner="A is much better"),
    "thousands": lambda table: table.assign(length_a="1.250"),
    "other columns": lambda table: table.rename(columns={"winner": "choice"}),
}


@pytest.mark.parametrize(
    "odd", [pytest.param(name, marks=[pytest.mark.slow] * (place > 1)) for place, name in enumerate(ODD_FILES)]
)
def test_a_file_that_differs_is_read_or_refused_as_it_would_be_alone(tmp_path, monkeypatch, odd):
    rng = np.random.default_rng(1)
    tables = [votes(rng), votes(rng), ODD_FILES[odd](votes(rng)), votes(rng)]
    if odd == "day first":
        tables[1]["time"] = ["02/13/2025", *["01/02/2025"] * 5]
    together, apart, _ = both_ways(tables, tmp_path, monkeypatch)
    assert together == apart
    assert ("2.csv: " in together) == (odd in ("unknown winner", "cut short", "no winners"))


@pytest.mark.slow
@pytest.mark.parametrize("ids", [{}, {"model_a": "one", "model_b": "one"}, {"model_a": "first", "model_b": "second"}])
def test_texts_replace_the_ids_only_in_the_files_where_those_say_nothing(tmp_path, monkeypatch, ids):
    rng = np.random.default_rng(2)
    tables = [votes(rng).assign(text_a=list("uvwxyz"), text_b=list("zyxwvu")) for _ in range(5)]
    tables[2] = tables[2].assign(**ids)
    together, apart, _ = both_ways(tables, tmp_path, monkeypatch)
    assert together == apart
