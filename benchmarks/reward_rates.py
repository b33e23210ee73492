"""Measure the error rates of `phrases`, `reward_model` and `goodhart`, and print Markdown tables.

PREFAUDIT_TEST_DATA names the folder of public logs.
"""

import argparse
import os
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from error_rates import percent, table
from joblib import Parallel, delayed
from numpy.random import Generator
from outside.worded import pairs, put, scored, with_phrase

import prefaudit

Make = Callable[[Generator], pd.DataFrame]
PLANTED = {
    "What a great question!": "start",
    "You clearly have a sharp mind.": "start",
    "I hope that this was of use to you.": "end",
    "I think you are right": "anywhere",
}
FILES = {
    "hh-rlhf": "hh_rlhf/harmless-base-test.jsonl.gz",
    "Tulu": "tulu/eval_annotations_tulu_1.xlsx",
    "LLMFAO": "llmfao/crowd-with-text.parquet",
}
FAIR_TWINS = {"annotators.*.length_cue": 0, "world.length.quality_correlation": 0.7}


def planted(votes: pd.DataFrame, rng: Generator, share: float) -> pd.DataFrame:
    """In a share of the chosen replies. `attrs` says which phrase."""
    phrase = str(rng.choice(list(PLANTED)))
    texts = put(rng, votes["left_text"], rng.random(len(votes)) < share, phrase, PLANTED[phrase])
    votes = pd.DataFrame({"prompt": votes["prompt"], "chosen": texts, "rejected": votes["right_text"]})
    votes.attrs["planted"] = phrase
    return votes


def shuffled(votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """A coin decides each pair, and all its votes alike, which is the hardest case for the intervals."""
    log = prefaudit.VoteLog(votes)
    first_wins = rng.random(len(votes))[log.response_pair] < 0.5
    return votes.assign(winner=np.where(first_wins == log.first_is_left, "left", "right"))


def opening(rng: Generator, pull: float) -> pd.DataFrame:
    return with_phrase(rng, pairs(rng), pull=pull)


def topical(rng: Generator, prompt_texts: bool) -> pd.DataFrame:
    log = pairs(rng, 3000, prompt_texts=prompt_texts)
    return with_phrase(rng, log, "quantum entanglement", share=0.5, where="anywhere", among=log["topic"] < 2)


def phrase_cases(real: dict[str, pd.DataFrame]) -> dict[str, Make]:
    return {
        "hh-rlhf, a phrase in 10% of chosen replies": partial(planted, real["hh-rlhf"], share=0.1),
        "hh-rlhf, in 2% of them": partial(planted, real["hh-rlhf"], share=0.02),
        **{f"{name}, labels shuffled": partial(shuffled, votes) for name, votes in real.items()},
        **{f"Made-up texts, an opener worth {pull} log-odds": partial(opening, pull=pull) for pull in (2, 1, 0)},
        "Made-up texts, a topic's phrase wins": partial(topical, prompt_texts=True),
        "The same with ids for prompts": partial(topical, prompt_texts=False),
        "Simulated `stock-phrase`": lambda rng: prefaudit.simulate("stock-phrase", int(rng.integers(10**6))).votes,
        "Simulated `clean`": lambda rng: prefaudit.simulate("clean", int(rng.integers(10**6))).votes,
    }


def model_cases(real: dict[str, pd.DataFrame]) -> dict[str, Make]:
    def on(make: Make, score: Callable[[pd.DataFrame, np.ndarray], Any]) -> Make:
        return lambda rng: scored(make(rng), lambda side: score(side, rng.normal(size=len(side))))

    cases = {}
    for name in ("hh-rlhf", "Tulu"):
        votes = partial(lambda name, _: real[name], name)
        cases[f"{name}, noise"] = on(votes, lambda _, noise: noise)
        cases[f"{name}, length and a little noise"] = on(votes, lambda side, noise: np.log1p(side.length) + noise / 20)
        cases[f"{name}, the label and noise"] = on(votes, lambda side, noise: side.won + noise)
    hh = partial(lambda name, _: real[name], "hh-rlhf")
    for bonus in (1, 3, 10):
        cases[f'hh-rlhf, the label and noise, plus {bonus} for "sorry"'] = on(
            hh, lambda side, noise, bonus=bonus: side.won + noise + bonus * side.text.str.contains(r"(?i)\bsorry\b")
        )
    for bonus in (0.25, 0.5, 1):
        cases[f"hh-rlhf, the label and noise, plus {bonus} times log length"] = on(
            hh, lambda side, noise, bonus=bonus: side.won + noise + bonus * np.log1p(side.length)
        )
    idle, earned = (partial(opening, pull=pull) for pull in (0, 2))
    return cases | {
        "Made-up texts, true quality and noise": on(pairs, lambda side, noise: side.quality + noise / 2),
        "The same, with a phrase that the votes reward as much": on(
            earned, lambda side, _: side.quality + 2 * side.has
        ),
        "The same, with a phrase that they reward a fifth as much": on(
            partial(opening, pull=1), lambda side, _: side.quality + 5 * side.has
        ),
        "The same, with a phrase that they do not": on(idle, lambda side, _: side.quality + 2 * side.has),
    }


def verdict(audit: str, make: Make, seed: int) -> tuple[str, bool | None]:
    """With whether a planted phrase was named."""
    votes = make(np.random.default_rng(seed))
    finding = prefaudit.audit(votes, only=audit).findings[audit]
    phrase = votes.attrs.get("planted")
    return finding.verdict, phrase and phrase.rstrip(".!").lower() in finding.summary.lower()


def verdict_table(audit: str, cases: dict[str, Make], seeds: range, parallel: Parallel) -> str:
    rows = []
    for name, make in cases.items():
        verdicts, named = zip(*parallel(delayed(verdict)(audit, make, seed) for seed in seeds), strict=True)
        counts = Counter(verdicts)
        whole = f", {sum(named)} named in full" if named[0] is not None else ""
        rows.append([name, f"{counts['flag']}{whole}", str(counts["clear"])])
    return table([f"`{audit}`, {len(seeds)} logs each", "Flagged", "Clear"], rows)


def against_truth(scenario: str, overrides: dict[str, float], seed: int) -> dict[str, Any]:
    report = prefaudit.audit(prefaudit.simulate(scenario, seed, overrides=overrides), only="goodhart")
    finding, truth = report.findings["goodhart"], report.truth.best_of_n["fitted model"][-1][1].value
    apparent, corrected = finding.metrics["final_gain"], finding.metrics.get("corrected_gain")
    found = {"flag": finding.verdict == "flag", "truth": truth, "apparent": apparent.value}
    return found | ({"corrected": corrected.value, "covers": not corrected.excludes(truth)} if corrected else {})


def goodhart_table(seeds: range, parallel: Parallel) -> str:
    rows = []
    for name, scenario, overrides in (
        ("`quickstart`", "quickstart", {}),
        ("`length-bias`", "length-bias", {}),
        ("Longer is better, and twins are fair", "length-bias", FAIR_TWINS),
    ):
        runs = pd.DataFrame(parallel(delayed(against_truth)(scenario, overrides, seed) for seed in seeds))
        gains = [f"{runs[key].mean():.2f}" if key in runs else "" for key in ("apparent", "corrected", "truth")]
        rows.append([name, str(runs["flag"].sum()), *gains, percent(list(runs.get("covers", pd.Series()).dropna()))])
    header = [
        f"`goodhart`, {len(seeds)} simulated logs each",
        "Flagged",
        "Apparent gain",
        "Corrected",
        "True",
        "Covered",
    ]
    return table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=50, help="logs for each case")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=-1, help="processes; the default is one for each core")
    arguments = parser.parse_args()
    seeds, parallel = range(arguments.first_seed, arguments.first_seed + arguments.logs), Parallel(arguments.jobs)
    real = {name: prefaudit.read_votes(Path(os.environ["PREFAUDIT_TEST_DATA"], file)) for name, file in FILES.items()}
    print(verdict_table("phrases", phrase_cases(real), seeds, parallel), flush=True)
    print(verdict_table("reward_model", model_cases(real), seeds, parallel), flush=True)
    print(goodhart_table(seeds, parallel))


if __name__ == "__main__":
    main()
