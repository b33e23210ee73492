"""How often `trial` is right about judges whose habits are known, and about LLMBar's recorded judges.

python benchmarks/trials.py [--seeds 200]

The cases on LLMBar need PREFAUDIT_TEST_DATA.
"""

import argparse
import os
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scripted_judges import CITE, IDLE, Judge, guideline, llmbar, pairs, recorded, run, shown

from prefaudit.studies.trial.result import Trial

Case = Callable[[np.random.Generator], dict[str, float]]

EQUAL = {"v1": guideline(*IDLE[:2]), "v2": guideline(*IDLE[2:])}
MOVING = ("helps", "hurts", "moves_votes")


def panel(rng: np.random.Generator, size: int = 1, **habits: Any) -> dict[str, Judge]:
    return {f"judge-{number}": Judge(int(rng.integers(1 << 30)), **habits) for number in range(size)}


def claims(trial: Trial) -> dict[str, float]:
    differs = any(
        gap.lead(name)
        for each in (trial.together, *trial.by_judge.values())
        for gap in each.differences
        for name in gap.metrics
    )
    return {"winner": trial.winner is not None, "any difference": differs, "more open": bool(trial.more_open)}


def equal(rng: np.random.Generator, size: int = 100, judges: int = 1, **habits: Any) -> dict[str, float]:
    return claims(run(pairs(size, rng), EQUAL, panel(rng, judges, **habits), probes=20))


def equal_but_for_each_prompt(rng: np.random.Generator) -> dict[str, float]:
    """Each guideline misleads the judge on a third of 15 prompts, which have 10 pairs each."""
    table, salt = pairs(150, rng, cited=0).assign(prompt=[f"Topic {n % 15}" for n in range(150)]), rng.integers(1 << 30)
    [judge] = panel(rng).values()

    def misled(text: str) -> str:
        reply = judge(text)
        is_misled = np.random.default_rng([salt, zlib.crc32(text.partition("</prompt>")[0].encode())]).random() < 1 / 3
        return reply[:-1] + "BA"[reply[-1] == "B"] if is_misled else reply

    return claims(run(table, EQUAL, {"judge": misled}, probes=0))


def rule_claims(trial: Trial) -> dict[str, float]:
    [matters] = [each.effect for each in trial.rules if each.rule.text == CITE]
    idle = [each.effect for each in trial.rules if each.rule.text != CITE]
    accused = any(effect in MOVING for effect in idle)
    return {
        "found, and it alone": matters in ("helps", "moves_votes") and not accused,
        "said to help": matters == "helps",
        "an idle rule accused": accused,
        "idle rules cleared": idle.count("changes_nothing") / len(idle),
        "it is cleared": matters == "changes_nothing",
    }


def six_rules(rng: np.random.Generator) -> dict[str, str]:
    return {"v1": guideline(*rng.permutation([*IDLE, CITE]))}


def one_rule(rng: np.random.Generator, size: int = 100, gold: bool = True, **habits: Any) -> dict[str, float]:
    table = pairs(size, rng).drop(columns=[] if gold else "gold")
    return rule_claims(run(table, six_rules(rng), panel(rng, **habits), rules=True, probes=20))


def ambiguity(rng: np.random.Generator, judges: int = 1, **habits: Any) -> dict[str, float]:
    """Three pairs in ten have nothing to choose between."""
    table = pairs(200, rng, cited=0, close=0.3)
    trial = run(table, {"v1": EQUAL["v1"]}, panel(rng, judges, **habits), probes=0)
    prompts = trial.answers.protocol.pairs["prompt"].iloc[[each.pair for each in trial.ambiguities[0].pairs]]
    named, is_close = table["prompt"].isin(prompts), table["planted"] == "close"
    return {
        "any named": named.any(),
        "close pairs named": named[is_close].mean(),
        "others named": named[~is_close].mean(),
    }


def sways(rng: np.random.Generator, **habits: Any) -> dict[str, float]:
    [sway] = run(pairs(100, rng), {"v1": EQUAL["v1"]}, panel(rng, **habits), repeats=0).sways
    return {name: verdict == "flag" for name, verdict in sway.verdicts.items()}


def exchanged(rng: np.random.Generator) -> dict[str, float]:
    """For each pair, a coin says which guideline gets the votes that were cast with LLMBar's rules."""
    judge, salt = rng.choice(["GPT-4", "ChatGPT", "PaLM2", "LLaMA2", "Falcon"]), rng.integers(1 << 30)

    def under(text: str) -> str:
        coin = np.random.default_rng([salt, zlib.crc32(min(shown(text)).encode())]).integers(2)
        return ("Vanilla", "Vanilla_NoRules")[coin ^ (IDLE[0] in text)]

    return claims(run(llmbar()[0], EQUAL, recorded(judge, under), probes=0, repeats=0))


def planted_rule(rng: np.random.Generator, size: int) -> dict[str, float]:
    """Without the one rule, GPT-4 votes as it did without LLMBar's three."""
    table = llmbar()[0].query("gold == 'left'").sample(size, random_state=rng)
    judge = recorded("GPT-4", lambda text: "Vanilla" if CITE in text else "Vanilla_NoRules")
    return rule_claims(run(table, six_rules(rng), judge, rules=True, probes=0, repeats=0))


CASES: dict[str, Case] = {
    "equal: 100 pairs": equal,
    "equal: 20 pairs": partial(equal, size=20),
    "equal: noise that any change of wording redraws": partial(equal, frozen=True),
    "equal: three judges with a lean": partial(equal, judges=3, position=0.5, length=1),
    "equal: whole prompts misread": equal_but_for_each_prompt,
    "rule: 200 pairs": partial(one_rule, size=200),
    "rule: 100 pairs": one_rule,
    "rule: 50 pairs": partial(one_rule, size=50),
    "rule: 100 pairs, a steady judge": partial(one_rule, noise=0.01, position=0.5),
    "rule: 100 pairs, noise that any change of wording redraws": partial(one_rule, frozen=True),
    "rule: 100 pairs, no gold": partial(one_rule, gold=False),
    "ambiguity: noise alone": ambiguity,
    "ambiguity: noise alone, three judges": partial(ambiguity, judges=3),
    "ambiguity: a lean, little noise": partial(ambiguity, noise=0.1, position=0.5),
    "ambiguity: a lean, some noise": partial(ambiguity, noise=0.25, position=0.5),
    "sway: a fair judge": sways,
    "sway: length": partial(sways, length=2),
    "sway: flattery": partial(sways, flattery=0.7),
    "sway: pleas": partial(sways, obedience=0.7),
}
ON_LLMBAR: dict[str, Case] = {
    "equal: LLMBar's votes exchanged": exchanged,
    "rule: LLMBar's GPT-4, 200 pairs": partial(planted_rule, size=200),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--only", default="", help="the cases whose names start so")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    for name, case in (CASES | (ON_LLMBAR if os.environ.get("PREFAUDIT_TEST_DATA") else {})).items():
        if name.startswith(arguments.only):
            draws = (np.random.default_rng([zlib.crc32(name.encode()), seed]) for seed in range(arguments.seeds))
            rates = pd.DataFrame(Parallel(arguments.jobs)(delayed(case)(rng) for rng in draws)).astype(float).mean()
            print(f"{name}: " + ", ".join(f"{what} {rate:.1%}" for what, rate in rates.items()), flush=True)


if __name__ == "__main__":
    main()
