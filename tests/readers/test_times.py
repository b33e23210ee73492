import pandas as pd
import pytest

from prefaudit import InputError, read_votes

EXPECTED = pd.to_datetime(["2025-02-03 12:00", "2025-02-13 18:00"], utc=True).tolist()


def times(write, written, **options):
    return read_votes(write("left;right;winner;time\n" + "".join(f"a;b;left;{t}\n" for t in written)), **options)[
        "time"
    ].tolist()


@pytest.mark.parametrize(
    "written",
    [
        ["2025-02-03T12:00:00Z", "2025-02-13T20:00:00+02:00"],
        ["2025/02/03 12:00", "2025/02/13 18:00"],
        ["03/02/2025 12:00", "13/02/2025 18:00"],
        ["2/3/25 12:00 PM", "2/13/25 6:00 PM"],
        ["03.02.2025 12:00", "2025-02-13 18:00"],
        ["3 Feb 2025 12:00", "February 13, 2025 18:00"],
        ["Mon Feb 03 04:00:00 PST 2025", "Thu Feb 13 18:00:00 GMT 2025"],
        ["1738584000", "1739469600.0"],
        ["1738584000000", "1739469600000"],
        ["45691,5", "45701,75"],
    ],
)
def test_date_spellings(write, written):
    assert times(write, written) == EXPECTED


def test_an_unclear_day_and_month_take_an_option(write, cli):
    with pytest.raises(InputError, match=r"line 2.*--date-order"):
        times(write, ["03/02/2025 12:00"])
    assert cli("rank", "votes.csv")[0] == 0
    assert times(write, ["03/02/2025 12:00"], date_order="dmy") == EXPECTED[:1]


@pytest.mark.parametrize("written", [["12.5", "3.1", "40"], ["00:35"], ["soon"]])
def test_what_is_no_date_is_refused(write, written):
    with pytest.raises(InputError, match="--map time="):
        times(write, written)
