"""What pandas 2 would get wrong unaided. CI also runs these at the lowest declared versions."""

import pickle

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from prefaudit import InputError, read_votes
from prefaudit.votes.dtypes import TEXT, replaced
from prefaudit.votes.log import VoteLog

VOTES = {"left": ["a", "b", "c"], "right": ["b", "c", "a"], "winner": ["left", "right", "tie"]}


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_the_callers_frame_is_left_alone_and_gaps_stay_gaps(dtype):
    gaps = {"winner": ["left", "right", None], "annotator": [" u1", None, "u2"], "seconds": ["1,5", None, "2"]}
    # An unpickled array is a view, which some conversions write to.
    frame = pickle.loads(pickle.dumps(pd.DataFrame(VOTES | gaps | {"count": ["1", "2", "3"]}, dtype=dtype)))
    frame.attrs = {"mine": 1}
    before = repr(frame.to_dict("list"))
    votes = read_votes(frame)
    assert votes.iloc[0][["annotator", "seconds"]].tolist() == ["u1", 1.5]
    assert votes.iloc[1][["annotator", "seconds"]].isna().all()
    votes.loc[0, ["left", "annotator"]] = "changed"
    assert (repr(frame.to_dict("list")), frame.attrs) == (before, {"mine": 1})


def test_a_name_that_only_begins_or_ends_as_a_models_is_a_persons():
    votes = read_votes(pd.DataFrame(VOTES | {"annotator": ["gpt-4", "claudette", "marco1"]}))
    assert VoteLog(votes).by_judge.tolist() == [True, False, False]


def test_a_duration_must_fit_from_end_to_end():
    with pytest.raises(InputError, match="not a number of seconds"):
        read_votes(pd.DataFrame(VOTES | {"seconds": ["0:01:23", None, "1 day 2h"]}))


def test_parquet_keeps_long_ids_beside_a_gap(tmp_path):
    table = pa.table(VOTES | {"annotator": [2**60 + 1, None, 2**60 + 2]})
    parquet.write_table(table, tmp_path / "votes.parquet")
    assert read_votes(tmp_path / "votes.parquet")["annotator"].dropna().tolist() == [str(2**60 + 1), str(2**60 + 2)]


def test_texts_are_replaced_in_the_right_rows_of_a_column_with_gaps():
    sides = pd.Series(["right", None, "left", "tie"] * 3, dtype=TEXT)
    turned = replaced(sides, {"left": "right", "right": "left"})
    pd.testing.assert_series_equal(turned, pd.Series(["left", None, "right", "tie"] * 3, dtype=TEXT))
