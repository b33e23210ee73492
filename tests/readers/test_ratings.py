from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prefaudit
from prefaudit import InputError, read_votes

RATINGS = "User ID,movie,stars\nu,a,5\nu,b,3\nu,c,3\nv,a,1\nv,b,2\nw,a,4\nv,c,\n"


@given(st.dictionaries(st.tuples(st.sampled_from("uvw"), st.sampled_from("abcde")), st.integers(1, 3), min_size=4))
def test_every_two_items_of_one_annotator_make_one_vote(tmp_path_factory, ratings):
    path = tmp_path_factory.mktemp("ratings") / "ratings.csv"
    path.write_text("annotator,item,rating\n" + "".join(f"{u},{i},{r}\n" for (u, i), r in ratings.items()))
    expected = [
        [u, a, b, "tie" if x == y else "left" if x > y else "right"]
        for ((u, a), x), ((v, b), y) in combinations(sorted(ratings.items()), 2)
        if u == v
    ]
    assert read_votes(path, format="ratings")[["annotator", "left", "right", "winner"]].to_numpy().tolist() == expected


def test_top_and_the_account_of_rows(write):
    report = prefaudit.audit(read_votes(write(RATINGS), format="ratings", top=2)).to_dict()
    log = report["log"]
    assert (log["rows"], log["rows_used"], log["votes"]) == (7, 4, 2)
    assert log["skipped"] == {"empty rating": 1, "not among the 2 most rated": 1, "no other rating to compare with": 1}
    assert report["findings"]["position"]["verdict"] == "not_measurable"


def test_ratings_are_recognised_and_conflicts_refused(write):
    with pytest.raises(InputError, match="--format ratings"):
        read_votes(write(RATINGS))
    with pytest.raises(InputError, match="'u' gave 'a' two different ratings"):
        read_votes(write(RATINGS + "u,a,1\n"), format="ratings")


def test_side_tables_bring_groups_names_and_features(write):
    items = write("id;title;year\na;Same;1990\nb;Same;2000\nz;Unused;soon\n", "items.csv")
    people = write("user,age,team\nu,30,red\nv,40,blue\n", "people.csv")
    votes = read_votes(
        write(RATINGS), format="ratings", items=items, annotators=people, columns={"group": "team"}, features=["year"]
    )
    assert votes["right"].tolist() == ["Same (b)", "c", "c", "Same (b)"]
    assert votes["left_year"].tolist() == [1990, 1990, 2000, 1990]
    assert votes["group"].tolist() == ["red", "red", "red", "blue"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("user,team\nu,red\nu,blue\n", "people.csv: line 3, column 'user': 'u' is listed twice"),
        ("user,team\nx,red\n", "no value in column 'user' occurs in the log"),
        ("user,age,team\nu,1,red\n", "--map group=COLUMN"),
    ],
)
def test_a_join_that_cannot_be_right_is_refused(write, table, message):
    with pytest.raises(InputError, match=message):
        read_votes(write("left,right,winner,worker\na,b,left,u\n"), annotators=write(table, "people.csv"))


def test_files_in_the_movielens_layout_need_no_header(cli, write):
    write("1\t1\t5\t88\n1\t2\t3\t89\n2\t1\t1\t90\n2\t2\t2\t91\n", "u.data")
    write("1|24|M|cook|1\n2|53|F|other|2\n", "u.user")
    write("".join(f"{n}|Les Misérables {n}|01-Jan-199{n}||x{'|0' * 19}\n" for n in (1, 2)).encode("latin-1"), "u.item")
    options = ("u.data", "--format", "ratings", "--items", "u.item", "--annotators", "u.user", "--map", "group=gender")
    assert "Les Misérables 2,0," in cli("rank", *options)[1]
    assert cli("audit", *options, "--feature", "year,popularity")[0] == 0
