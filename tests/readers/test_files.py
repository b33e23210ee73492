import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import prefaudit
from prefaudit import InputError, read_votes

CLEAN = "left,right,winner,seconds\nCafé,B,left,1.5\nB,C,tie,20\nC,Café,right,3.25\n"
TABLE = pd.read_csv(io.StringIO(CLEAN))
RECORDS = TABLE.to_dict("records")

SAME_VOTES = {
    "semicolons.csv": CLEAN.replace(",", ";").replace(".", ","),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "pipes.txt": CLEAN.replace(",", "|"),
    "spaces.csv": CLEAN.replace(",", " , "),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "no-final-newline.csv": CLEAN.strip(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "title.csv": "Votes, March, final\n\n" + CLEAN,
    "excel-hint.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank-rows.csv": CLEAN.replace("\nB", "\n\n,,,\nB"),
    "footer.csv": CLEAN + "Total,,3 votes,\n",
    "repeated-header.csv": CLEAN.replace("\nB", "\nleft,right,winner,seconds\nB"),
    "trailing-separators.csv": CLEAN.replace("\n", ",,\n"),
    "case.csv": CLEAN.replace("left", "LEFT").replace("winner", " Winner"),
    "arena.csv": CLEAN.replace("left", "model_a").replace("right", "model_b"),
    "named-winner.csv": CLEAN.replace("left,1", "Café,1").replace("right,3", "Café,3"),
    "zipped.csv.gz": gzip.compress(CLEAN.encode()),
    "records.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"votes": RECORDS, "version": 2}),
    "columns.json": json.dumps(TABLE.to_dict("list")),
    "pandas.json": TABLE.to_json(),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "run-together.jsonl": "{}{}\n{}".format(*map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "lines.jsonl.gz": gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()),
    "table.parquet": TABLE.to_parquet(),
}


@pytest.mark.parametrize("name", SAME_VOTES)
def test_a_file_as_people_save_it_gives_the_same_votes(write, name):
    assert read_votes(write(SAME_VOTES[name], name))[list(TABLE)].to_dict("records") == RECORDS


BAD_FILES = {
    "empty.csv": ("", "empty"),
    "blank.json": (" \n", "empty"),
    "empty.parquet": ("", "empty"),
    "no-records.json": ("[]", "empty"),
    "header.csv": ("left,right,winner\n", "no votes"),
    "cut.csv": (CLEAN[:-14], "line 4 .* truncated"),
    "cut-in-quotes.csv": ('left,right,winner\nA,"B', "line 2.* truncated"),
    "cut.json": (json.dumps(RECORDS)[:-9], "truncated"),
    "cut.jsonl": ("\n".join(map(json.dumps, RECORDS))[:-9], "line 3 .* truncated"),
    "cut.jsonl.gz": (SAME_VOTES["lines.jsonl.gz"][:-12], "truncated"),
    "cut.parquet": (TABLE.to_parquet()[:-50], "truncated"),
    "wide.csv": (CLEAN + "A,B,C,left,2\n", "line 5 has 5 cells"),
    "columns.csv": ("x,y,z\n1,2,3\n", "'x', 'y' and 'z'.*--map left=COLUMN"),
    "numbers.json": ("[1, 2]", "record 1 is not a JSON object"),
    "scalar.json": ("3", "single value"),
    "ragged.json": ('{"left": ["a"], "right": ["b", "c"]}', "differ in length"),
    "nested.json": ('[{"left": {"a": 1}, "right": "b", "winner": "left"}]', "record 1, column 'left'"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "binary.csv": (bytes(range(128)) * 8, "binary"),
    "book.xlsx": (b"PK\x03\x04", "workbook"),
    "no-winners.csv": ("left,right,winner\nA,B,\nB,C,\n", r"empty winner \(2\)"),
    "two-winners.csv": ("left,right,label,choice\nA,B,left,right\n", "--map 'winner=choice'"),
    "one-text.csv": ("left,right,winner,left_text\nA,B,left,x\n", "no column for right_text"),
    "count.csv": ("left,right,winner,count\nA,B,left,-2\n", "line 2.*whole number"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_input_exits_2_with_the_cause_and_writes_nothing(write, cli, tmp_path, name):
    content, cause = BAD_FILES[name]
    path = write(content, name)
    with pytest.raises(InputError, match=cause):
        read_votes(path)
    status, out, err = cli("audit", path)
    assert (status, out) == (2, "")
    assert name in err
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_file_and_an_empty_folder_are_refused(tmp_path):
    for path, cause in ((tmp_path / "none.csv", "No such file"), (tmp_path, "holds no CSV")):
        with pytest.raises(InputError, match=cause):
            read_votes(path)


def test_the_size_limit_counts_decompressed_bytes(write, monkeypatch):
    monkeypatch.setattr("prefaudit.readers.limits.MOST_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_votes(write(gzip.compress(b" " * (2 << 20)), "votes.csv.gz"))


def test_several_files_are_one_log(write):
    first, second = write(CLEAN), write('{"model_a": "X", "model_b": "B", "winner": "a", "count": 4}', "more.jsonl")
    assert read_votes([first, second])["count"].tolist() == [1, 1, 1, 4]
    with pytest.raises(InputError, match="twice"):
        read_votes([first, first])


def test_a_simulated_log_comes_back_whole(tmp_path):
    votes = prefaudit.simulate("quickstart", overrides={"protocol.budget": 60}).votes
    votes.to_parquet(tmp_path / "votes.parquet")
    read = read_votes(tmp_path / "votes.parquet")
    pd.testing.assert_frame_equal(read[votes.columns], votes, check_dtype=False)
    assert read.attrs["prefaudit"]["simulated"]


def test_a_log_from_a_later_format_is_refused(write):
    table = TABLE.copy()
    table.attrs = {"prefaudit": {"schema_version": 2}}
    with pytest.raises(InputError, match="format version 2"):
        read_votes(write(table.to_parquet(), "votes.parquet"))


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\0"), min_size=1, max_size=30)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_text_survives_a_csv(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.mktemp("texts") / "votes.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [("left_text", "right_text", "winner"), *((*pair, "left") for pair in pairs)]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert list(read_votes(path)[["left_text", "right_text"]].itertuples(index=False, name=None)) == pairs


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('"open\tb\tA\nclose"\td\tB\n', ['"open', 'close"']),
        ('"open\tclose"\tA\n', ['"open']),
        ('"one\ntwo"\tb\tA\n"x\ty"\td\tB\n', ["one\ntwo", "x\ty"]),
    ],
)
def test_quotation_marks_in_a_tsv_do_not_swallow_rows(write, rows, texts):
    assert read_votes(write("text_a\ttext_b\twinner\n" + rows, "votes.tsv"))["left_text"].tolist() == texts


def test_a_tsv_that_is_whole_either_way_is_refused(write):
    with pytest.raises(InputError, match="line 2: a quotation mark may open a cell"):
        read_votes(write('chosen\trejected\nx\t"if y:\n\tz"\n', "votes.tsv"))
