import datetime

import pytest
from openpyxl import Workbook

from prefaudit import InputError, read_votes

HEADER = ["Prompt", "Left", "Right", "Winner", "Seconds", "Time"]
NOON = datetime.datetime(2025, 2, 3, 12)


def book(tmp_path, change=lambda _: None, **sheets):
    workbook = Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(workbook)
    workbook.save(tmp_path / "votes.xlsx")
    return tmp_path / "votes.xlsx"


def test_a_sheet_as_people_lay_it_out(tmp_path):
    rows = [
        ["Votes in February"],
        [],
        HEADER,
        ["Why?\nSay.", 7, "007", "left", 1.25, NOON],
        [None, "NA", 7, "tie", datetime.timedelta(seconds=90), NOON],
        [],
        ["Total", None, None, 2],
    ]
    path = book(
        tmp_path, lambda made: made["votes"].merge_cells("A4:A5"), notes=[["Read", "me", "first"]] * 9, votes=rows
    )
    votes = read_votes(path)
    assert votes[["prompt", "left", "right", "winner", "seconds"]].to_numpy().tolist() == [
        ["Why?\nSay.", "7", "007", "left", 1.25],
        ["Why?\nSay.", "NA", "7", "tie", 90],
    ]
    assert set(votes["time"].dt.tz_localize(None)) == {NOON}
    assert votes.attrs["prefaudit"]["skipped"] == {"blank row": 1, "missing item": 1}


def test_an_error_names_the_sheets_own_row(tmp_path):
    with pytest.raises(InputError, match="row 3, column 'Winner': 'eh'"):
        read_votes(book(tmp_path, votes=[[], [None, *HEADER], [None, "q", "x", "y", "eh"]]))


def test_two_sheets_of_votes_are_refused_unless_one_is_hidden(tmp_path):
    sheets = {"raw": [HEADER, ["q", "x", "y", "left"]], "cleaned": [HEADER, ["q", "x", "y", "right"]]}
    with pytest.raises(InputError, match="'raw' and 'cleaned'"):
        read_votes(book(tmp_path, **sheets))
    path = book(tmp_path, lambda made: setattr(made["raw"], "sheet_state", "hidden"), **sheets)
    assert list(read_votes(path)["winner"]) == ["right"]
