import pytest

from prefaudit import InputError, read_votes

VOTES = "left,right,winner,participant\nAlpha,beta,left,ann@example.org\nbeta,gamma,left,Bo\ngamma,Alpha,left,Cy\n"


def test_unmatched_items_are_counted_and_named(write, cli):
    items = write("id,name\nalpha,First\nbeta,Second\ndelta,Fourth\n", "items.csv")
    err = cli("rank", write(VOTES), "--items", items)[2]
    assert "'items.csv' has no row for 2 items of the log: 'Alpha' and 'gamma'." in err
    assert "'items.csv' has 2 keys that the log lacks: 'alpha' and 'delta'." in err
    assert "The log has 'alpha' in another letter case (--id-case merge joins them)." in err
    assert read_votes("votes.csv", items=items, id_case="merge")["left"].tolist() == ["First", "Second", "gamma"]


def test_unmatched_annotators_keep_their_addresses_hidden(write):
    people = write("team,participant\nred,Bo\nblue,Cy\n" + "".join(f"red,p{n}\n" for n in range(12)), "people.csv")
    votes = read_votes(write(VOTES), annotators=people)
    lacking, spare = votes.attrs["prefaudit"]["notes"]
    assert votes["group"].dropna().tolist() == ["red", "blue"]
    assert lacking == "'people.csv' has no row for 1 annotator of the log: '[address]'."
    assert spare.startswith("'people.csv' has 12 keys")
    assert spare.endswith("'p9' and 2 more.")


def test_a_table_wholly_in_another_case_is_refused_with_the_fix(write):
    people = write("id,team\nBO,red\nCY,blue\n", "people.csv")
    with pytest.raises(InputError, match=r"like '\[address\]'.*--id-case merge"):
        read_votes(write(VOTES), annotators=people)
    assert read_votes(write(VOTES), annotators=people, id_case="merge")["group"].dropna().tolist() == ["red", "blue"]


def test_a_prolific_id_that_never_voted_is_not_named(write):
    people = write("annotator,group\nann,x\n5f3c2a9b8e7d6c5b4a392817,y\n", "people.csv")
    votes = read_votes(write("left,right,winner,annotator\na,b,left,ann\n"), annotators=people)
    assert "lacks: '[worker id]'" in " ".join(votes.attrs["prefaudit"]["notes"])
