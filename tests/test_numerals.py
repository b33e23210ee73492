import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefaudit.numerals import SECONDS_IN, decimal, decimals, duration, money, percent, percents, plain
from prefaudit.text import counted

ANY = st.floats(-1e12, 1e12)


def read(text):
    assert re.fullmatch(r"-?\d{1,3}(,\d{3})*(\.\d+)?", text)
    assert not re.fullmatch(r"-[0.]+", text)
    return float(text.replace(",", ""))


@pytest.mark.parametrize(
    ("write", "written"),
    [
        (decimal, {2790.4: "2,790", 0.020512: "0.0205", 1.5: "1.5", 99.96: "100", 1e-5: "<0.0001", -1e-9: "0", 0: "0"}),
        (plain, {1e-5: "0.00001", 2_500_001: "2500001", 0.1 + 0.2: "0.3", -0.0: "0", math.inf: "inf"}),
        (percent, {0: "0.0%", -1e-5: "0.0%", 3e-4: "0.03%", 1e-6: "<0.01%", 0.9997: "99.97%", 1 - 1e-16: "100.0%"}),
        (money, {3600.0: "3,600", 12.5: "12.50", 12: "12", 0.05: "0.05", 0.004: "0.004", 0: "0"}),
        (duration, {2790: "46 minutes", 0.42: "0.42 seconds", 1.02: "1 second", 9000: "2.5 hours", 86_400: "1 day"}),
        (lambda votes: counted(votes, "vote"), {1: "1 vote", 1.2: "1 vote", 1.6: "2 votes", -0.2: "0 votes"}),
    ],
)
def test_numbers_are_written_as_a_person_would(write, written):
    assert {number: write(number) for number in written} == written


def test_what_is_small_does_not_look_like_none():
    assert percent(0.004, places=0) == "0.4%"
    assert percents([0, 0, 0.0003]) == ["0.00%", "0.00%", "0.03%"]
    assert decimals([0.03, 0, 12]) == ["0.03", "0.00", "12.00"]


@given(ANY)
def test_a_number_reads_back_as_nearly_itself(number):
    assert read(decimal(number).lstrip("<")) == pytest.approx(number, rel=0.005, abs=1e-4)
    assert read(money(number).lstrip("<")) == pytest.approx(number, rel=0.005, abs=0.0051)
    assert "e" not in plain(number)
    assert float(plain(number, 17)) == number
    length, unit = duration(number).lstrip("<").split()
    assert read(length) * SECONDS_IN[unit.removesuffix("s")] == pytest.approx(number, rel=0.05, abs=1e-4)


@given(st.lists(ANY, min_size=3, max_size=3, unique=True).map(sorted))
def test_a_value_and_its_ends_have_the_same_places_and_keep_their_order(numbers):
    low, value, high = numbers
    texts = decimals([value, low, high])
    assert len({len(text.partition(".")[2]) for text in texts}) == 1
    assert read(texts[1]) <= read(texts[0]) <= read(texts[2])


@given(st.floats(1e-9, 1 - 1e-9), st.integers(0, 1))
def test_only_none_is_0_and_only_all_is_100_percent(share, places):
    assert 0 < read(percent(share, places).strip("<>%")) < 100
