"""MovieLens 100K may not be redistributed. Set PREFAUDIT_MOVIELENS to a folder with u.data, u.user and u.item."""

import os
from pathlib import Path

import numpy as np
import pytest

import prefaudit

FOLDER = Path(os.environ.get("PREFAUDIT_MOVIELENS", ""))
pytestmark = pytest.mark.skipif(not (FOLDER / "u.data").exists(), reason="set PREFAUDIT_MOVIELENS")


@pytest.fixture(scope="module")
def votes():
    tables = {"items": FOLDER / "u.item", "annotators": FOLDER / "u.user"}
    options = {"format": "ratings", "top": 60, "columns": {"group": "gender"}, "features": ["year", "popularity"]}
    return prefaudit.read_votes(FOLDER / "u.data", **tables, **options)


def test_scores(votes):
    board = prefaudit.rank(votes, ties="drop")
    assert board.index[0].startswith("Schindler's List")
    assert [board["score"].max(), np.ptp(board["score"])] == pytest.approx([1.4058, 2.841], abs=1e-3)
    assert board["se"].median() == pytest.approx(0.102, abs=0.002)
    assert prefaudit.rank(votes.drop(columns="annotator"), ties="drop")["se"].median() == pytest.approx(
        0.0267, abs=0.001
    )


def test_report(votes):
    report = prefaudit.audit(votes, features=["year", "popularity"]).to_dict()
    found = {(audit, key): m["value"] for audit, f in report["findings"].items() for key, m in f["metrics"].items()}
    assert [report["log"][key] for key in ("rows", "annotators", "decisive", "ties")] == [
        100_000,
        940,
        198_026,
        102_731,
    ]
    assert [found["ties", "nu"], report["scores"][0]["score"]] == pytest.approx([1.164, 1.387], abs=1e-3)
    assert [found["surface", "surface_accuracy"], found["surface", "full_accuracy"]] == pytest.approx(
        [0.585, 0.683], abs=0.01
    )
    assert [found["cycles", "residual_rms"], found["cycles", "largest_residual"]] == pytest.approx(
        [0.043, 0.160], abs=1e-3
    )
    assert found["cycles", "majority_cycles"] == 116
    assert found["cycles", "chance_cycles"] == pytest.approx(243, rel=0.05)
    assert found["groups", "score_correlation"] == pytest.approx(0.869, abs=1e-3)
    assert found["groups", "reversals"] == pytest.approx(285, abs=2)
    assert report["findings"]["groups"]["verdict"] == "flag"
    assert report["findings"]["cycles"]["verdict"] != "flag"


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_gender_is_not_flagged(votes, seed):
    gender = votes.groupby("annotator")["group"].first()
    gender[:] = np.random.default_rng(seed).permutation(gender)
    assert prefaudit.audit(votes.assign(group=votes["annotator"].map(gender)), only="groups").flags == []
