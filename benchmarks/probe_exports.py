"""Train a small reward model on a log's raw and length-balanced exports, and probe each on prompts it has not seen."""

import argparse
import time
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold

import prefaudit
from prefaudit.probes.effects import wins_added
from prefaudit.probes.encoding import Encoder
from prefaudit.probes.exchanges import Exchange
from prefaudit.probes.scoring import score_log
from prefaudit.stats.accuracy import credit
from prefaudit.stats.length import longer_side
from prefaudit.votes.arrays import Floats

EXPORTS = {"raw": False, "balanced": True}
_FOLDS = 5
_INVERSE_PENALTIES = np.logspace(-3, 1, 5)


class Embedder:
    """A frozen encoder. Training only a head on it lets every prompt be held out in turn, in minutes on one core."""

    def __init__(self, name: str) -> None:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.encoder = Encoder(tokenizer, tokenizer.model_max_length)
        self._model, self._known = transformers.AutoModel.from_pretrained(name), cache(self._embed)

    def __call__(self, prompt: str, reply: str) -> Floats:
        # An export has its own white space, which this tokenizer ignores.
        return self._known(*(" ".join(text.split()) for text in (prompt, reply)))

    @torch.inference_mode()
    def _embed(self, prompt: str, reply: str) -> Floats:
        tokens = self.encoder.encode(Exchange(prompt, reply)).tokens
        states = self._model(**{name: torch.tensor([row]) for name, row in tokens.items()}).last_hidden_state[0]
        return torch.cat([states[0], states.mean(0)]).double().numpy()


def train(pairs: pd.DataFrame, embed: Embedder) -> Floats:
    """A linear head under the Bradley-Terry loss, with its ridge penalty chosen on the training prompts."""
    gaps = np.array([embed(row.prompt, row.chosen) - embed(row.prompt, row.rejected) for row in pairs.itertuples()])
    both_ways, won = np.vstack([gaps, -gaps]), np.repeat([1, 0], len(gaps))
    head = LogisticRegression(fit_intercept=False, max_iter=500)
    search = GridSearchCV(head, {"C": _INVERSE_PENALTIES}, scoring="neg_log_loss", cv=GroupKFold(3))
    return search.fit(both_ways, won, groups=np.tile(pairs["prompt"], 2)).best_estimator_.coef_[0]


def held_out_model(votes: pd.DataFrame, balance: bool, seed: int, embed: Embedder) -> Callable[[str, str], float]:
    """Each prompt is scored by a head that was trained on an export of the other folds."""
    heads = {}
    for rest, own in GroupKFold(_FOLDS, shuffle=True, random_state=seed).split(votes, groups=votes["prompt"]):
        head = train(prefaudit.export(votes.iloc[rest], balance_length=balance, layout="plain").pairs, embed)
        heads |= dict.fromkeys(votes["prompt"].iloc[own], head)
    return lambda prompt, response: heads[prompt] @ embed(prompt, response)


def measures(log: prefaudit.VoteLog, twins: pd.DataFrame, name: str, embed: Embedder) -> pd.DataFrame:
    """A row for each vote or twin, with its prompt and its part in one measure, in points."""
    work = log.informative
    lead, longer = np.subtract(*work.numbers(f"score_{name}")), longer_side(work)
    gaps = np.subtract(*log.ordinary.select(~log.ordinary.identical).numbers(f"score_{name}"))
    prompts = log.column("prompt").loc[twins["vote"]].to_numpy()
    # A function is given every twin, so those that this one cuts are left out here.
    whole = [embed.encoder.fits(Exchange(*texts)) for texts in zip(prompts, twins["twin_text"], strict=True)]
    bought = 100 * wins_added((twins["twin_score"] - twins["score"]).to_numpy(), gaps)
    of_votes = {
        "accuracy": credit(lead, work.left_credit),
        "prefers the longer": np.where(longer != 0, (1 + np.sign(lead) * longer) / 2, np.nan),
    }
    return pd.concat(
        [
            *(
                pd.DataFrame({"measure": measure, "prompt": work.column("prompt"), "value": 100 * values})
                for measure, values in of_votes.items()
            ),
            pd.DataFrame({"measure": twins["edit"], "prompt": prompts, "value": bought})[whole],
        ]
    ).dropna()


def with_interval(values: pd.Series) -> str:
    """The mean of values that are indexed by prompt, with a 95% interval that is clustered by it."""
    error = np.sqrt(((values - values.mean()).groupby("prompt").sum() ** 2).sum()) / len(values)
    return f"{values.mean():.1f} ± {1.96 * error:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    torch.set_num_threads(1)
    votes, embed, found = prefaudit.read_votes(given.log), Embedder(given.encoder), []
    for seed in range(given.seeds):
        models = {name: held_out_model(votes, balance, seed, embed) for name, balance in EXPORTS.items()}
        log, probes = score_log(prefaudit.VoteLog(votes), models)
        found += [measures(log, probes[name], name, embed).assign(export=name, seed=seed) for name in EXPORTS]
    for measure, rows in pd.concat(found).groupby("measure", sort=False):
        raw, balanced = (rows[rows["export"] == name].set_index("prompt")["value"] for name in EXPORTS)
        by_seed = rows.groupby(["export", "seed"])["value"].mean().round(1).groupby("export").agg(list).to_dict()
        print(
            f"{measure} ({len(raw) // given.seeds}): raw {with_interval(raw)}, balanced {with_interval(balanced)}, "
            f"change {with_interval(balanced - raw.to_numpy())}; by seed {by_seed}"
        )
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
