import base64
import io
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from planted import arena, votes
from rich.console import Console

import prefaudit
from prefaudit.ranking.standings import standings
from prefaudit.report.heat_map import heat_map
from prefaudit.report.scores import scores_table, who_leads
from prefaudit.report.scores_section import scores_section

TEN_TO_ONE = votes(("a", "b", "left", 40), ("a", "b", "right", 4))


def board(log):
    return standings(prefaudit.VoteLog(prefaudit.read_votes(log)))


def test_elo_puts_odds_of_ten_to_one_400_points_apart_and_changes_nothing_else():
    log = pd.concat([TEN_TO_ONE.assign(annotator="ann"), TEN_TO_ONE.assign(annotator="gpt-4")])
    plain, elo = prefaudit.rank(log), prefaudit.rank(log, scale="elo")
    assert elo[["score", "score:gpt-4"]].to_numpy() == pytest.approx(np.array([[1200, 1200], [800, 800]]))
    for column in ("low", "high"):
        assert list((elo[column] - 1000) / elo["se"]) == pytest.approx(list(plain[column] / plain["se"]))
    rest = plain.columns.drop(["score", "se", "low", "high", "score:gpt-4"])
    assert elo[rest].equals(plain[rest])
    assert "Elo" in elo.attrs["notes"][0]
    with pytest.raises(prefaudit.InputError, match="Did you mean 'elo'"):
        prefaudit.rank(log, scale="eol")


def test_notes_under_elo_ratings_are_in_points():
    log = with_newcomer(9, 2).assign(left_length=lambda log: 100 + log.index % 7, right_length=103)
    plain, elo = (prefaudit.rank(log, features=["length"], scale=scale).attrs for scale in ("log-odds", "elo"))
    margin = float(re.search(r"known to ±([\d.]+)\.", " ".join(plain["notes"]))[1])
    notes = " ".join(elo["notes"])
    assert int(re.search(r"known to ±(\d+) points", notes)[1]) == pytest.approx(173.7 * margin, abs=1.5)
    assert f"length {173.72 * plain['coefficients']['length']['value']:+.0f} (" in notes
    assert "log-odds" not in notes


def with_newcomer(won, lost):
    new = pd.DataFrame({"left": "new", "right": "m00000", "winner": ["left"] * won + ["right"] * lost})
    return pd.concat([arena(0, items=5, n=4000)[0].drop(columns="annotator"), new], ignore_index=True)


@pytest.mark.parametrize("intervals", [True, False])
def test_a_lucky_newcomer_is_listed_last_and_is_neither_the_leader_nor_its_rival(intervals):
    table, before = (
        prefaudit.rank(with_newcomer(*record), intervals=intervals, unseat=True) for record in ((6, 1), (0, 0))
    )
    assert list(table.index) == [*before.index, "new"]
    assert list(table["provisional"]) == [False] * 5 + [True]
    found, usual = table.attrs["unseating"], before.attrs["unseating"]
    assert (found["leader"], found["votes"]) == (usual["leader"], pytest.approx(usual["votes"], rel=0.1, abs=4))
    assert "new (7 votes) has too few votes to be placed, though it" in who_leads(board(with_newcomer(6, 1)))


def test_a_newcomer_that_is_clear_of_the_rest_keeps_its_lead():
    table = prefaudit.rank(with_newcomer(150, 3))
    assert (table.index[0], table["provisional"].any()) == ("new", False)


def test_the_csv_has_the_record_and_ranks_after_the_judges(cli, write):
    log = pd.concat([TEN_TO_ONE.assign(annotator="ann"), TEN_TO_ONE.assign(annotator="gpt-4")])
    status, out, err = cli("rank", write(log.to_csv(index=False)), "--scale", "Elo")
    header, first, _ = out.splitlines()
    assert header.endswith("votes,component,status,score:gpt-4,wins,ties,losses,best_rank,worst_rank,provisional")
    assert (status, first[:7]) == (0, "a,1200,")
    assert first.endswith(",44,1,ok,1200,40,0,4,1,1,False")
    assert "Dropping 37 chosen votes of the 44" in err


def test_python_searches_for_the_votes_on_request():
    assert "unseating" not in prefaudit.rank(TEN_TO_ONE).attrs
    assert prefaudit.rank(TEN_TO_ONE, intervals=False, unseat=True).attrs["unseating"]["votes"] == 37


def test_the_terminal_table_fits_eighty_columns_with_large_counts():
    name, screen = "claude-3-5-sonnet", io.StringIO()
    log = votes((name, "b", "left", 30_000), (name, "b", "right", 29_990), (name, "b", "tie", 15_000))
    Console(file=screen, width=80).print(scores_table(board(log)))
    cells = screen.getvalue().splitlines()[1].split()
    assert cells[:2] + cells[-3:] == [name, "1\N{EN DASH}2", "30,000", "15,000", "29,990"]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (("a", "b", "tie", 1), "a has the highest score, and is first with 95% confidence."),
        (("a", "b", "right", 30), "a has the highest score, but b could be first."),
        (("a", "b", "right", 36), "a and b share the highest score."),
        (("a", "new", "right", 2), "a has the highest score, but new could be first."),
        (("x", "y", "tie", 2), "a has the highest score in the largest component, and is first with 95% confidence."),
    ],
)
def test_the_opening_says_who_else_could_be_first(more, words):
    assert who_leads(board(pd.concat([TEN_TO_ONE, votes(more)]))) == words


def test_the_heat_map_reads_from_the_row_and_never_says_certain():
    names = ["$a$ <b>", "b", "c"]
    chances = pd.DataFrame([[np.nan, 0.75, 0.999], [0.25, np.nan, np.nan], [0.001, np.nan, np.nan]], names, names)
    drawn = heat_map("Chances", chances)
    assert drawn.alt == "Chances. $a$ <b>: 75% against b; >99% against c."
    svg = base64.b64decode(drawn.source.partition(",")[2]).decode()
    assert svg.index(">75<") < svg.index(">&gt;99<") < svg.index(">25<")
    assert "$a$ &lt;b&gt; #1" in svg
    assert heat_map("Chances", chances * np.nan) is None


@pytest.mark.slow
def test_a_report_has_it_all_for_each_criterion_even_after_pickling():
    log = pd.concat([arena(0, items=12)[0].assign(criterion="help"), TEN_TO_ONE.head(1).assign(criterion="harm")])
    report = pickle.loads(pickle.dumps(prefaudit.audit(log.fillna({"count": 1}), only=["ties"])))
    document, page = report.to_dict(), scores_section(report)
    (unseating,) = document["unseating"]
    assert unseating["criterion"] == "help"
    assert unseating["summary"] in page
    assert {type(row[key]) for row in document["scores"] for key in ("wins", "best_rank")} == {int}
    assert page.count("% chance that the row beats the column in a decisive vote") == 4  # two captions, two alts
    assert "No item has a score." in page
