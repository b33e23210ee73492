"""A few logs of the study in benchmarks/error_rates.py, enough to catch an audit that has broken."""

import error_rates
import numpy as np
from study_cases import CLEAN


def test_awkward_clean_logs_are_seldom_flagged_and_intervals_cover():
    results = error_rates.run(CLEAN, range(2), jobs=1)
    records = [record for case in results.values() for record in case]
    # At a 5% false-alarm rate, 14 logs give three or more about once in 33 tries.
    assert sum(bool(error_rates.false_flags(record)) for record in records) <= 2
    assert np.mean([record["scores"] for record in records if "scores" in record]) > 0.85
    assert np.mean(error_rates.covered(records, "position.left_share", 0.5)) > 0.8
    assert np.mean([called != "not accused" for record in records for _, called in record["people"]]) < 0.01
    assert "| `goodhart` | 0 of 14 |" in error_rates.clean_tables(results)[1]
