"""A few logs of the two halves of the error-rate study, enough to catch an audit that has broken."""

import error_rates
import numpy as np
import outside_rates
import pytest
from outside import faulty_worlds, honest_worlds
from outside.marking import HONEST
from study_cases import CLEAN


@pytest.mark.slow
def test_awkward_clean_logs_are_seldom_flagged_and_intervals_cover():
    results = error_rates.run(CLEAN, range(2), jobs=1)
    records = [record for case in results.values() for record in case]
    # About one log in 150 has a false flag, so 14 logs give three or more about once in 10,000 tries.
    assert sum(bool(error_rates.false_flags(record)) for record in records) <= 2
    assert np.mean([record["scores"] for record in records if "scores" in record]) > 0.8
    assert np.mean(error_rates.covered(records, "position.left_share", 0.5)) > 0.7
    assert np.mean([called != "not accused" for record in records for _, called in record["people"]]) < 0.01
    assert "| `goodhart` | 0 of 14 |" in error_rates.clean_tables(results)[1]


@pytest.mark.slow
def test_worlds_outside_the_simulator_are_mostly_judged_rightly():
    cases = honest_worlds.CASES | faulty_worlds.CASES
    reports = [marks for each in outside_rates.run(cases, range(1), jobs=1, verbose=False).values() for marks in each]
    # About one log in fifty is wrong, so 32 logs give four or more about once in 270 tries.
    assert sum(bool(marks.wrong or marks.false_flags) for marks in reports) <= 3
    assert np.mean(outside_rates.named(reports, HONEST)) < 0.01
