from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prefaudit
from prefaudit import InputError, read_votes
from prefaudit.readers.load import read_frame
from prefaudit.readers.options import ReadOptions


def rows(votes, *columns):
    return votes[list(columns)].to_numpy().tolist()


def account(votes):
    log = prefaudit.audit(votes, only="integrity").to_dict()["log"]
    return log["rows"], log["rows_used"], log["votes"], log["skipped"]


def test_one_column_for_each_annotator(write):
    votes = read_votes(write("left,right,Rater 1,Rater 2\nx,y,left,right\nx,z,,tie\ny,z,,\n"))
    assert rows(votes, "annotator", "winner") == [["Rater 1", "left"], ["Rater 2", "right"], ["Rater 2", "tie"]]
    assert account(votes) == (3, 2, 3, {"empty winner": 1})


@pytest.mark.parametrize("given", ["by_ann,by_bo", "by_*"])
def test_columns_that_may_be_annotators_or_criteria_need_a_map(write, given):
    path = write("p,q,by_ann,by_bo\nx,y,left,right\nx,z,right,right\n")
    with pytest.raises(InputError, match="--map winner=by_ann,by_bo"):
        read_votes(path)
    assert (
        list(read_votes(path, columns={"left": "p", "right": "q", "winner": given})["annotator"])
        == ["by_ann", "by_bo"] * 2
    )


@pytest.mark.parametrize(
    ("scale", "labels"),
    [
        (["A is much better", "a-is-slightly-better", "About the same", "B better"], {}),
        (["1", "3.0", "4", "6"], dict(zip("1234567", ["left"] * 3 + ["tie"] + ["right"] * 3, strict=True))),
    ],
)
def test_graded_scales(write, scale, labels):
    votes = read_votes(write("left,right,winner\n" + "".join(f"x,y,{step}\n" for step in scale)), labels=labels)
    assert rows(votes, "winner", "strength") == [["left", "3"], ["left", "1"], ["tie", "0"], ["right", "2"]]


def test_an_unlabelled_scale_prints_a_label_for_each_step(write):
    with pytest.raises(InputError, match=r"line 2.* --label -1=MEANING --label 0=MEANING --label 1=MEANING"):
        read_votes(write("left,right,winner\nx,y,1\nx,y,0\nx,y,-1\n"))


def test_counts_per_pair(write):
    votes = read_votes(write("prompt,text_a,text_b,wins_a,wins_b,ties\nq,x,y,3,2,\nq,x,z,0,0,1\nq,y,z,0,0,0\n"))
    assert rows(votes, "winner", "count") == [["left", 3], ["right", 2], ["tie", 1]]
    assert account(votes) == (3, 2, 6, {"count of zero": 1})
    assert prefaudit.audit(votes, only=["integrity", "position"]).flags == []
    assert set(votes["display_order"]) == {"unknown"}


def test_the_counts_that_made_the_label_do_not_come_along_as_features(write):
    votes = read_votes(write("left,right,left_wins,right_wins\nx,y,3,2\n"))
    with pytest.raises(InputError, match="no column 'left_wins'"):
        prefaudit.audit(votes, features=["wins"])


def test_an_id_spread_over_several_columns(write):
    path = write("model_a,heat_a,model_b,heat_b,winner\nm,0.5,m,1,a\n,,m,1,a\n")
    assert rows(read_votes(path, columns={"left": "model_a+heat_a", "right": "model_b+heat_b"}), "left", "right") == [
        ["m / 0.5", "m / 1"]
    ]


def test_map_reaches_inside_objects(write):
    path = write('{"pair": [{"by": "m"}, {"by": "n"}], "winner": "b"}', "votes.jsonl")
    assert rows(read_votes(path, columns={"left": "pair.0.by", "right": "pair.1.by"}), "left", "right") == [["m", "n"]]


@settings(max_examples=15)
@given(st.lists(st.dictionaries(st.sampled_from("vwxyz"), st.integers(1, 3), min_size=2), min_size=1, max_size=3))
def test_every_two_items_of_a_ranking_make_one_vote_in_either_layout(rankings):
    expected = [
        [a, b, "tie" if x == y else "left" if x < y else "right"]
        for ranks in rankings
        for (a, x), (b, y) in combinations(sorted(ranks.items()), 2)
    ]
    tiers = [
        [[item for item in ranks if ranks[item] == rank] for rank in sorted(set(ranks.values()))] for ranks in rankings
    ]
    written = pd.DataFrame({"ranking": [" > ".join(map("=".join, ranking)) for ranking in tiers]})
    long = pd.DataFrame(
        [(number, *entry) for number, ranks in enumerate(rankings) for entry in ranks.items()],
        columns=["prompt", "item", "rank"],
    )
    for table in (written, long):
        votes = read_frame(table, ReadOptions())
        assert rows(votes, "left", "right", "winner") == expected
        assert votes["ballot"].nunique() == len(rankings)
        assert (votes.attrs["prefaudit"]["rows_used"] or len(votes)) == len(table)


def test_a_ranking_of_slots_takes_the_texts_and_not_the_slots_names(write):
    votes = read_votes(write("prompt,response_a,response_b,response_c,ranking\nq,x,y,z,C>A>B\n"))
    assert rows(votes, "left_text", "right_text", "winner") == [
        ["x", "y", "left"],
        ["x", "z", "right"],
        ["y", "z", "right"],
    ]
    assert votes["left"].str.startswith("text-").all()


@pytest.mark.parametrize("header", ["model_a,model_b,model_c", "A,B,C"])
def test_a_ranking_of_slots_takes_the_ids_in_those_slots(write, header):
    votes = read_votes(write(f"{header},ranking\nbee,cat,ant,B>C>A\n"))
    assert rows(votes, "left", "right", "winner") == [
        ["ant", "bee", "left"],
        ["ant", "cat", "right"],
        ["bee", "cat", "right"],
    ]
    assert "left_text" not in votes


@pytest.mark.parametrize(
    ("cell", "cause"), [('"[2, 3, 1]"', "--map ranking=ranking"), ("x > y > x", "twice"), ("fine", "is not a ranking")]
)
def test_an_unclear_ranking_is_refused(write, cell, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        read_votes(write(f"prompt,ranking\nq,{cell}\n"))


def test_intervals_from_rankings_match_the_spread_of_the_scores():
    rng, truth, boards = np.random.default_rng(0), np.linspace(-1, 1, 8), []
    for _ in range(20):
        orders = np.argsort(-truth - rng.gumbel(size=(60, 8)))
        rankings = pd.DataFrame({"ranking": [">".join(f"m{item}" for item in order) for order in orders]})
        boards.append(prefaudit.rank(rankings, ties="drop").sort_index())
    spread = np.std([board["score"] for board in boards], axis=0, ddof=1).mean()
    assert np.mean([board["se"] for board in boards]) == pytest.approx(spread, rel=0.15)
    independent = prefaudit.rank(read_frame(rankings, ReadOptions()).drop(columns="ballot"), ties="drop")
    assert independent["se"].mean() < 0.75 * spread


def test_one_ranking_left_as_it_was_shown_accuses_nobody():
    rng, votes = np.random.default_rng(0), []
    for ballot in range(41):
        ranks = rng.permutation(10) if ballot else np.arange(10)
        votes += [
            (
                f"{ballot}-{a}",
                f"{ballot}-{b}",
                "left" if ranks[a] < ranks[b] else "right",
                f"w{(ballot + 3) // 4}",
                ballot,
            )
            for a, b in combinations(range(10), 2)
        ]
    table = pd.DataFrame(votes, columns=["left", "right", "winner", "annotator", "ballot"])
    assert prefaudit.audit(table, only="annotators").flags == []
    assert prefaudit.audit(table.drop(columns="ballot"), only="annotators").flags == ["annotators"]


def test_a_folder_is_one_log(tmp_path):
    for name in ("one/ann.csv", "two/bo.csv", ".hidden/x.csv", "out/report.html", "out/report.json", "notes.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("prompt,ranking\nq,x>y>z\n")
    votes = read_votes(tmp_path, columns={"annotator": "@file", "subset": "@folder"})
    assert rows(votes.drop_duplicates("ballot"), "annotator", "subset") == [["ann", "one"], ["bo", "two"]]
    assert account(votes) == (2, 2, 6, {})


def test_a_pair_met_again_on_a_later_page_is_not_a_copied_row():
    pages = [
        {"left_text": text, "right_text": "y", "winner": "left", "annotator": "u", "ballot": page, "seconds": 10 + page}
        for page in range(10)
        for text in ("x", f"x{page}")
    ]
    assert prefaudit.audit(pd.DataFrame(pages), only="integrity").flags == []
    assert prefaudit.audit(pd.DataFrame(pages * 2), only="integrity").flags == ["integrity"]


def test_a_shapes_role_on_a_table_of_single_votes_is_refused(write):
    with pytest.raises(InputError, match="--map ties goes with"):
        read_votes(write("left,right,winner,n\nx,y,left,2\n"), columns={"ties": "n"})
