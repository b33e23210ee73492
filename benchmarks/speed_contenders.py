"""What is timed. Each contender starts from the same DataFrame, and imports only its own library."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Result = dict[str, Any]
"""`scores` in log-odds by item, or the sizes of a report's files."""


def _features(votes: pd.DataFrame) -> list[str]:
    return [name.removeprefix("left_") for name in votes if name.startswith("left_")]


def scores(votes: pd.DataFrame) -> Result:
    import prefaudit

    return {"scores": prefaudit.rank(votes, intervals=False, features=_features(votes))["score"]}


def intervals(votes: pd.DataFrame) -> Result:
    import prefaudit

    return {"scores": prefaudit.rank(votes)["score"]}


def audit(votes: pd.DataFrame) -> Result:
    import prefaudit

    with tempfile.TemporaryDirectory() as folder:
        prefaudit.audit(votes).save(folder)
        return {"bytes": [(Path(folder) / name).stat().st_size for name in ("report.html", "report.json")]}


def _for_evalica(votes: pd.DataFrame) -> tuple[list[Any], ...]:
    """Lists, which it reads faster than it reads columns."""
    from evalica import Winner

    codes, names = pd.factorize(votes["winner"])
    meanings = np.array([{"left": Winner.X, "right": Winner.Y, "tie": Winner.Draw}[name] for name in names], object)
    return votes["left"].tolist(), votes["right"].tolist(), meanings[codes].tolist()


def evalica_scores(votes: pd.DataFrame) -> Result:
    import evalica

    return {"scores": np.log(evalica.bradley_terry(*_for_evalica(votes)).scores.clip(lower=1e-300))}


def evalica_bootstrap(votes: pd.DataFrame) -> Result:
    import evalica

    evalica.bootstrap(evalica.bradley_terry, *_for_evalica(votes), n_resamples=100, bootstrap_method="percentile")
    return {}


def arena_rank(votes: pd.DataFrame) -> Result:
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    data = PairDataset.from_pandas(votes, ["left", "right"], outcome_map={"left": 1.0, "right": 0.0, "tie": 0.5})
    model = BradleyTerry(data.n_competitors)
    result = model.compute_ratings_and_cis(data)
    result["rating_upper"].block_until_ready()
    return {"scores": pd.Series(np.asarray(result["ratings"]) / model.alpha, result["competitors"])}


def _logistic_regression(votes: pd.DataFrame, *, dense: bool = False, **settings: Any) -> Result:
    """Without a penalty, on +1 and -1 for the two items and the features' scaled differences."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    codes, items = pd.factorize(pd.concat([votes["left"], votes["right"]]))
    gaps = [np.log1p(votes[f"left_{name}"]) - np.log1p(votes[f"right_{name}"]) for name in _features(votes)]
    ones = np.ones(len(votes))
    values = np.column_stack([ones, -ones, *(gap / gap.std() for gap in gaps)])
    columns = np.column_stack([*codes.reshape(2, -1), *(np.full(len(votes), len(items) + i) for i in range(len(gaps)))])
    starts = np.arange(0, values.size + 1, values.shape[1])
    design = sparse.csr_array((values.ravel(), columns.ravel().astype(np.int32), starts.astype(np.int32)))
    model = LogisticRegression(C=np.inf, fit_intercept=False, max_iter=1000, **settings)
    model.fit(design.toarray() if dense else design, (votes["winner"] == "left").to_numpy())
    return {"scores": pd.Series(model.coef_[0, : len(items)], items)}


CONTENDERS: dict[str, Callable[[pd.DataFrame], Result]] = {
    "scores": scores,
    "intervals": intervals,
    "audit": audit,
    "evalica": evalica_scores,
    "evalica bootstrap": evalica_bootstrap,
    "arena-rank": arena_rank,
    "scikit-learn, dense": lambda votes: _logistic_regression(votes, dense=True, tol=1e-6),
    "scikit-learn, sparse": lambda votes: _logistic_regression(votes, tol=1e-6),
    "scikit-learn, sparse, default tolerance": _logistic_regression,
    "reference": lambda votes: _logistic_regression(votes, solver="newton-cg", tol=1e-13),
}
BASELINES: dict[str, Callable[[pd.DataFrame], object]] = {
    "pandas.factorize": lambda votes: [pd.factorize(votes[name]) for name in ("left", "right", "winner")],
}
"""Work that any contender must do. It is timed in prefaudit's own process, turn and turn about."""
