"""Train a reward model on a simulated log's raw votes and on its export, and score both against the truth."""

from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from scipy.optimize import minimize
from scipy.stats import ttest_rel

import prefaudit
from prefaudit.models.content_features import difference
from prefaudit.simulator.responses import WORDS, Response
from prefaudit.simulator.schema import Scenario
from prefaudit.studies.trained_model import Responses, scores_against_truth

_CLEAN = {"size": 20, "position_bias": 0, "length_cue": 0, "spammers": 0, "workload_sd": 0.5}
PANELS = {"clean": _CLEAN, "spammers and length bias": _CLEAN | {"spammers": 0.25, "length_cue": 0.8}}
_PENALTY = 4.0
SEEDS = range(50)


def accuracy(first: Any, second: Any, scenario: Scenario, wins: Any = 1, losses: Any = 0, margin: Any = 0) -> float:
    """Of a ridge logistic model that sees only the texts. The margin enters the loss as it does in TRL."""

    def seen(text: str) -> Response:
        return Response("", "", 0, 0, len(text.lstrip()), "", tuple(map(WORDS.index, text.split()[1:9])))

    pairs = list(zip(map(seen, first), map(seen, second), strict=True))
    design = difference(Responses.of(pairs, len(WORDS), scenario.world).features)
    wins, losses, margin = (np.asarray(values, float) for values in (wins, losses, margin))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        gap = design @ weights - margin
        value = np.sum(wins * np.logaddexp(0, -gap) + losses * np.logaddexp(0, gap)) + _PENALTY * weights @ weights / 2
        return value, design.T @ ((wins + losses) * special.expit(gap) - wins) + _PENALTY * weights

    fitted = minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B")
    return scores_against_truth(fitted.x, scenario)["accuracy"]


def accuracies(panel: dict[str, Any], seed: int) -> dict[str, float]:
    protocol = {"budget": 900, "gold": 0.2, "gold_pairs": 100}
    simulation = prefaudit.simulate(
        {"version": 2, "world": {"kind": "rlhf"}, "annotators": [panel], "protocol": protocol}, seed
    )
    scenario, raw = simulation.scenario, simulation.votes[simulation.votes["gold"].isna()]
    outcomes = (raw["winner"] == side for side in ("left", "right"))
    found = {"raw": accuracy(raw["left_text"], raw["right_text"], scenario, *outcomes)}
    for name, balance in (("export", False), ("export, balanced", True)):
        pairs = prefaudit.export(simulation.votes, balance_length=balance, margin=True, layout="plain").pairs
        texts, wins = (pairs["chosen"], pairs["rejected"]), pairs["soft_label"] * pairs["votes"]
        found[f"{name}, soft labels"] = accuracy(*texts, scenario, wins, pairs["votes"] - wins)
        found[f"{name}, margin"] = accuracy(*texts, scenario, margin=pairs["margin"])
        found[f"{name}, chosen only"] = accuracy(*texts, scenario)
    return found


def main() -> None:
    for name, panel in PANELS.items():
        table = 100 * pd.DataFrame(Parallel(-1)(delayed(accuracies)(panel, seed) for seed in SEEDS))
        print(f"{name}: raw votes {table['raw'].mean():.1f}%")
        for column in table.columns[1:]:
            low, high = ttest_rel(table[column], table["raw"]).confidence_interval()
            print(f"  {column}: {(low + high) / 2:+.2f} points ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
