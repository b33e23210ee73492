"""Check the weights of criteria and the effects of guidelines that `fit` estimates, against planted truth."""

import argparse
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from error_rates import table
from joblib import Parallel, delayed

import prefaudit
from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.simulator.schema import Effects
from prefaudit.simulator.simulation import vote_log
from prefaudit.studies.fit.criteria import fit_criteria
from prefaudit.studies.fit.fitting import fit_scenario
from prefaudit.studies.workers import Workers
from prefaudit.votes.log import VoteLog

Planted = tuple[pd.DataFrame, dict[str, float]]
"""A log, and the true values that it has."""

_CRITERIA = ["facts", "tone", "brevity"]
_FIRST_SEED = 4
"""For the arms. The rule for showing an effect was chosen with the earlier seeds in view."""
_NEUTRAL = Effects().model_dump()
_PUBLIC = {"MT-Bench": "mtbench/human.jsonl", "LLMFAO": "llmfao/crowd-with-text.parquet", "ReproHum": "reprohum"}


@cache
def public(name: str) -> pd.DataFrame:
    return prefaudit.read_votes(Path(os.environ["PREFAUDIT_TEST_DATA"], _PUBLIC[name]))


def winners(liking: np.ndarray, cut: np.ndarray | float) -> np.ndarray:
    return np.select([liking > cut, liking < -cut], ["left", "right"], "tie")


def simulated_criteria(seed: int) -> Planted:
    """A campaign for each question on the same 500 pairs. Some questions are far noisier than others."""
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0, 1, 4) * [1, 1, rng.random() < 0.5, 0.7]
    truth = dict(zip([*_CRITERIA, "other"], (weights / np.linalg.norm(weights)).tolist(), strict=True))
    logs = []
    for place, name in enumerate(["overall", *_CRITERIA]):
        group = {"weights": {name: 1}, "sharpness": rng.uniform(0.5, 1.3)} if place else {}
        source = {"version": 2, "seed": 4 * seed + place, "world": {"kind": "rlhf", "objective": truth}}
        scenario = open_scenario(source | {"annotators": [group], "protocol": {"budget": 450}})
        logs.append(vote_log(Campaign(scenario, world_seed=seed).run(), with_texts=False).assign(criterion=name))
    return pd.concat(logs, ignore_index=True), truth


def halo_criteria(seed: int) -> Planted:
    """Correlated, heavy-tailed criteria. A person's liking colours all their answers, as do length and the side."""
    rng, pairs, people = np.random.default_rng(seed), 500, 30
    among = np.array([[1, 0.5, -0.3], [0.5, 1, 0], [-0.3, 0, 1]])
    gaps = rng.standard_t(6, (pairs, 3)) / 1.5**0.5 @ np.linalg.cholesky(among).T
    weights, rest = rng.uniform(0, 1, 3) * [1, rng.random() < 0.5, 1], rng.uniform(0.2, 0.7)
    overall = gaps @ weights + rest * rng.normal(size=pairs)
    scale = (weights @ among @ weights + rest**2) ** 0.5
    pair, who = np.repeat(np.arange(pairs), 3), rng.random((pairs, people)).argsort(axis=1)[:, :3].ravel()
    lengths = np.exp(rng.normal(6, 0.5, (2, pairs)))[:, pair].round()
    shared = rng.normal(0, 0.6, len(pair)) + 0.5 * np.log(lengths[0] / lengths[1]) + 0.3
    plan = pd.DataFrame({"prompt": pair, "annotator": who, "left_length": lengths[0], "right_length": lengths[1]})
    plan = plan.assign(left=[f"{n}a" for n in pair], right=[f"{n}b" for n in pair])
    cuts, logs = rng.uniform(0.1, 0.7, people)[who], []
    for name, gap in zip(["overall", *_CRITERIA], [overall / scale, *gaps.T], strict=True):
        liking = gap[pair] + shared + rng.normal(0, rng.uniform(0.3, 1), len(pair))
        logs.append(plan.assign(criterion=name, winner=winners(liking, cuts)))
    truth = dict(zip([*_CRITERIA, "other"], np.append(weights, rest) / scale, strict=True))
    return pd.concat(logs, ignore_index=True), truth


def real_criteria(name: str, seed: int) -> Planted:
    """Real votes are one criterion, and those on other pairs two more. The overall vote copies one of the first two."""
    rng, log = np.random.default_rng(seed), VoteLog(public(name)).ordinary
    votes = pd.DataFrame({"pair": log.response_pair, "annotator": log.annotator, "credit": log.first_credit})
    votes = votes.drop_duplicates(["pair", "annotator"]).sort_values("pair")
    size = votes.groupby("pair")["pair"].transform("size")
    votes = votes.iloc[np.argsort(size.to_numpy(), kind="stable")]
    pair, pairs = votes["pair"].to_numpy(), log.response_pair.max() + 1
    answers = {}
    for criterion in _CRITERIA:
        # Whole pairs of one size change places, and each is mirrored or not.
        rows = np.lexsort((rng.random(pairs)[pair], np.sort(size)))
        answers[criterion] = (2 * votes["credit"].to_numpy()[rows] - 1) * rng.choice([-1, 1], pairs)[pair]
    share = rng.uniform(0.5, 0.9)
    answers["overall"] = np.where(rng.random(len(pair)) < share, answers["facts"], answers["tone"])
    plan = pd.DataFrame({"prompt": pair, "annotator": votes["annotator"].to_numpy()})
    plan = plan.assign(left=[f"{n}a" for n in pair], right=[f"{n}b" for n in pair])
    logs = [plan.assign(criterion=criterion, winner=winners(each, 0)) for criterion, each in answers.items()]
    weights = np.array([share, 1 - share, 0]) / np.hypot(share, 1 - share)
    return pd.concat(logs, ignore_index=True), dict(zip(_CRITERIA, weights, strict=True))


def weights_row(name: str, world: Callable[[int], Planted], runs: int) -> list[str]:
    def one(seed: int) -> list[tuple[bool, float]]:
        votes, truth = world(seed)
        found = fit_criteria(VoteLog(prefaudit.read_votes(votes)), None, seed).weights
        return [
            (each.low <= truth[key] <= each.high, (each.high - each.low) / 2)
            for key, each in found.items()
            if key in truth and each.low is not None
        ]

    results = Parallel(-1)(delayed(one)(seed) for seed in range(runs))
    covered, margins = np.array([each for result in results for each in result]).T
    fitted = f"{sum(map(bool, results))} of {runs}"
    return [name, fitted, f"{covered.mean():.1%} of {len(covered)}", f"±{np.median(margins):.2f}"]


def simulated_arms(seed: int, *, differ: bool) -> Planted:
    """Each arm has 1,000 votes by its own 20 people. Half of the pilots are arenas."""
    rng = np.random.default_rng(seed)
    sizes = rng.uniform(-1, 1, 5) * [0.7, 0.8, 0.8, 1.5, 0.7] * differ
    truth = {name: np.exp(size) if _NEUTRAL[name] else size for name, size in zip(_NEUTRAL, sizes, strict=True)}
    habits = {"sharpness_sd": 0.3, "position_bias_sd": 0.3, "length_cue_sd": 0.2, "tie_sd": 0.7, "pace_sd": 0.3}
    source = {"version": 2, "world": {"kind": ("arena", "rlhf")[seed % 2]}}
    source |= {"annotators": [habits | {"size": 20, "workload_sd": 1}], "protocol": {"budget": 300, "twins": 0.1}}
    logs = []
    for arm, effects in enumerate([{}, truth]):
        scenario = open_scenario(source | {"seed": 2 * seed + arm, "guideline": {"name": arm, "effects": effects}})
        votes = vote_log(Campaign(scenario, world_seed=seed).run())
        logs.append(votes.assign(annotator=f"{arm}/" + votes["annotator"]))
    return pd.concat(logs, ignore_index=True), truth


def judged_arms(seed: int, *, differ: bool) -> Planted:
    """One or three judges at temperature 0 see 200 pairs with gold, both ways. Any rewording changes their whims.

    The second guideline may add a lean to the left and cut the judges' errors. Only the direction of these two is
    known: less noise also raises every other effect in log-odds.
    """
    rng, pairs, logs = np.random.default_rng(seed), 200, []
    gap, lengths = rng.standard_t(4, pairs), np.exp(rng.normal(6, 0.5, (2, pairs))).round()
    ids = np.array([[f"{n}{side}" for n in range(pairs)] for side in "ab"])
    for judge in range((1, 3)[seed % 2]):
        error, lean, pull = rng.normal(0, 1.2, pairs), rng.normal(0.3, 0.3), rng.normal(0.5, 0.3)
        for arm in (0, 1):
            view = gap + pull * np.log(lengths[0] / lengths[1]) + rng.normal(0, 0.4, pairs)
            view += error * (1 - 0.7 * arm * differ)
            for left, right, sign in ((0, 1, 1), (1, 0, -1)):
                liking = sign * view + lean + 0.5 * arm * differ + rng.normal(0, 0.4, pairs)
                sides = {"left": ids[left], "right": ids[right], "gold": winners(sign * gap, 0)}
                sides |= {"left_length": lengths[left], "right_length": lengths[right], "prompt": range(pairs)}
                voter = {"annotator": f"judge-{judge}", "annotator_kind": "llm_judge", "guideline": str(arm)}
                logs.append(pd.DataFrame(sides | voter | {"winner": winners(liking, 0.2)}))
    votes = pd.concat(logs, ignore_index=True)
    changed = {"sharpness": np.inf, "position_bias": np.inf}
    return pd.concat([votes, votes.sample(frac=0.1, random_state=seed)]), changed if differ else _NEUTRAL


def real_arms(seed: int, *, differ: bool) -> Planted:
    """About 2,000 votes, with people dealt into two arms. Dropping votes by their outcome shifts an arm's odds."""
    rng, log = np.random.default_rng(seed), VoteLog(public(("MT-Bench", "LLMFAO")[seed % 2]))
    arm = rng.permutation(log.annotator.max() + 1)[log.annotator] % 2
    # Dropping also picks among the pairs, so on the model's scale only the direction of these two is known.
    truth = _NEUTRAL | ({"position_bias": np.inf, "tie_odds": -np.inf} if differ else {})
    odds = np.where(log.decisive, np.exp(0.8 * (log.left_credit - 0.5)), 0.4) if differ else np.ones(len(log))
    kept = (arm == 0) | (rng.random(len(log)) < odds / odds.max())
    kept &= (rng.random(log.response_pair.max() + 1) < 2000 / len(log))[log.response_pair]
    return log.table.assign(guideline=arm.astype(str))[kept], truth


def effects_of(world: Callable[[int], Planted], seed: int) -> list[dict[str, object]]:
    votes, truth = world(seed)
    # Workloads take long to fit, and bear on no effect.
    with patch("prefaudit.studies.fit.fitting.fit_workloads", return_value={}):
        _, found = fit_scenario(VoteLog(prefaudit.read_votes(votes)), "pilot", seed, Workers(1)).guidelines
    return [
        {"seed": seed, "name": key, "true": truth[key], "neutral": _NEUTRAL[key], **each.to_dict()}
        for key, each in found.effects.items()
        if each.low is not None and key in truth
    ]


def effects_row(name: str, pilots: list[list[dict[str, object]]]) -> list[str]:
    found = pd.DataFrame([row for rows in pilots for row in rows])
    known, is_real = found[np.isfinite(found["true"])], found["true"] != found["neutral"]
    covered = known["true"].between(known["low"], known["high"])
    claimed = np.sign(found["value"] - found["neutral"])
    is_right = claimed == np.sign(found["true"] - found["neutral"])
    false = ((claimed != 0) & ~is_right).groupby(found["seed"]).any()
    shown = f"{is_right[is_real].sum()} of {is_real.sum()}" if is_real.any() else ""
    return [
        name,
        f"{covered.sum()} of {len(covered)}" if len(covered) else "",
        shown,
        f"{false.sum()} of {len(pilots)}",
    ]


def arm_worlds(has_data: bool) -> dict[str, Callable[[int], Planted]]:
    worlds = {"Simulator": simulated_arms, "Judges": judged_arms} | ({"Public logs": real_arms} if has_data else {})
    return {
        f"{name}, {'planted' if differ else 'equal'}": partial(world, differ=differ)
        for name, world in worlds.items()
        for differ in (False, True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=int, default=200, help="pilots for each world")
    parser.add_argument("--arms", type=int, default=20, help="pilots for each world")
    arguments, has_data = parser.parse_args(), "PREFAUDIT_TEST_DATA" in os.environ
    if runs := arguments.weights:
        worlds = {"Simulator": simulated_criteria, "Halo": halo_criteria}
        worlds |= {name: partial(real_criteria, name) for name in ("MT-Bench", "ReproHum") if has_data}
        rows = [weights_row(name, world, runs) for name, world in worlds.items()]
        print(table(["World", "Estimated", "Covered", "Median margin"], rows), flush=True)
    if runs := arguments.arms:
        rows = [
            effects_row(name, Parallel(-1)(delayed(effects_of)(world, _FIRST_SEED + n) for n in range(runs)))
            for name, world in arm_worlds(has_data).items()
        ]
        print(table(["World", "Covered", "Effects shown", "Pilots with a false effect"], rows))


if __name__ == "__main__":
    main()
