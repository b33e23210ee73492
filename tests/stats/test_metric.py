import json
import math

import pytest
from scipy import stats

from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric


def test_a_metric_has_the_estimates_interval():
    for alpha, found in (
        (0.05, Metric.of("x", "number", Estimate(1, 2))),
        (0.2, Metric.of("x", "number", Estimate(1, 2), 0.2)),
    ):
        low, high = stats.norm.interval(1 - alpha, 1, 2)
        expected = {"label": "x", "unit": "number", "value": 1, "low": low, "high": high, "se": 2}
        assert found.to_dict() == pytest.approx(expected)
        assert found.margin == pytest.approx(high - 1)


@pytest.mark.parametrize(
    ("unit", "limits"), [("share", (0, 1)), ("points", (-1, 1)), ("log_odds", (-math.inf, math.inf))]
)
def test_an_interval_stays_within_what_the_unit_allows(unit, limits):
    found = Metric.of("x", unit, Estimate(0.5, math.inf))
    assert (found.low, found.high) == limits


def test_what_is_not_finite_is_null_in_json():
    written = json.dumps(Metric("x", "number", math.nan, -math.inf, 2).to_dict(), allow_nan=False)
    assert [json.loads(written)[key] for key in ("value", "low", "high", "se")] == [None, None, 2, None]


def test_an_interval_excludes_only_what_lies_beyond_its_ends():
    assert [Metric("x", "number", 2, 1, 3).excludes(value) for value in range(5)] == [True, False, False, False, True]


@pytest.mark.parametrize("ends", [(None, None), (1, None), (None, 3)])
def test_without_both_ends_there_is_no_interval(ends):
    found = Metric("x", "number", 2, *ends)
    assert (found.excludes(9), found.margin, found.interval, str(found)) == (False, math.inf, "", "2")


@pytest.mark.parametrize(
    ("unit", "numbers", "words"),
    [
        ("share", (0.5, 0.25, 0.75), "50.0% (25.0% to 75.0%)"),
        ("points", (0.02, -0.0001, 0.04), "+2.0 points (0.0 to +4.0)"),
        ("log_odds", (0.00496, -0.5, 0.5), "0.00 (-0.50 to +0.50)"),
        ("number", (0.00126, -1e-9, 1.23456), "0.0 (0.0 to 1.2)"),
        ("number", (0.14321, 0.12012, 0.16634), "0.143 (0.120 to 0.166)"),
        ("share", (0.0003, 0.0001, 0.0012), "0.03% (0.01% to 0.12%)"),
        ("count", (-0.2, -3, 1234.4), "0 (-3 to 1,234)"),
        ("number", (1, -math.inf, math.inf), "1 (no finite interval)"),
        ("amount", (1234.5,), "1,234"),
    ],
)
def test_each_unit_is_written_its_own_way_and_zero_has_no_sign(unit, numbers, words):
    assert Metric("x", unit, *numbers).in_words == words


@pytest.mark.parametrize(
    ("quantity", "numbers", "words"),
    [
        ("day", (0.0205,), "30 minutes"),
        ("day", (0.9, 0.5, 1.4), "22 hours (12 to 34)"),
        ("day", (1, 1, 1), "1 day (1 to 1)"),
        ("second", (-2, -3000, 2940), "0 minutes (-50 to 49)"),
        ("money", (3600, 3599.9, 3600), "3,600 (3,600 to 3,600)"),
        ("money", (12, 11.5, 12.5), "12.00 (11.50 to 12.50)"),
    ],
)
def test_a_quantity_changes_how_an_amount_is_written_and_not_what_is_stored(quantity, numbers, words):
    metric = Metric("x", "amount", *numbers, quantity=quantity)
    assert str(metric) == words
    assert metric.to_dict() == Metric("x", "amount", *numbers).to_dict()


def test_a_new_label_changes_nothing_else():
    assert Metric("x", "share", 0.5, 0, 1).labelled("y") == Metric("y", "share", 0.5, 0, 1)
