"""Train TRL's RewardTrainer on a simulated log's raw votes and on its exports, and score each against the truth."""

import argparse
from tempfile import TemporaryDirectory
from typing import Any

import datasets
import numpy as np
import pandas as pd
import tokenizers
import torch
import transformers
from joblib import Parallel, delayed
from scipy.stats import ttest_rel
from transformers.modeling_outputs import SequenceClassifierOutput
from trl import RewardConfig, RewardTrainer

import prefaudit
from prefaudit.simulator.campaign import stream
from prefaudit.simulator.responses import WORDS
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.worlds import WORLDS

_CLEAN = {"size": 20, "position_bias": 0, "length_cue": 0, "spammers": 0, "workload_sd": 0.5}
PANELS = {"clean": _CLEAN, "spammers and length bias": _CLEAN | {"spammers": 0.25, "length_cue": 0.8}}
EXPORTS: dict[str, dict[str, bool]] = {
    "default": {},
    "--per-vote": {"per_vote": True},
    "--margin": {"margin": True},
    "--balance-length": {"balance_length": True},
}
_VOCABULARY = {token: number for number, token in enumerate(["<pad>", "<eos>", "<other>", *WORDS])}
_TEST_PAIRS = 2000


class WordsAndLength(transformers.PreTrainedModel):
    """A reward for each word, and one for the logarithm of the length: all that a simulated text reveals."""

    config_class = transformers.PretrainedConfig

    def __init__(self) -> None:
        super().__init__(transformers.PretrainedConfig(num_labels=1))
        self.words = torch.nn.Parameter(torch.zeros(len(_VOCABULARY)))
        self.length = torch.nn.Parameter(torch.zeros(()))

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, **_: Any) -> SequenceClassifierOutput:
        words = (self.words[input_ids] * (input_ids > _VOCABULARY["<other>"])).sum(dim=1)
        return SequenceClassifierOutput(logits=(words + 2 * self.length * attention_mask.sum(dim=1).log())[:, None])


def _tokenizer() -> transformers.PreTrainedTokenizerFast:
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(_VOCABULARY, "<other>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="<eos>")


def trained(pairs: pd.DataFrame, seed: int) -> WordsAndLength:
    """TRL's own loss, optimiser, schedule and three epochs. The rate suits so small a model."""
    rows = datasets.Dataset.from_pandas(pairs.filter(["chosen", "rejected", "margin"]), preserve_index=False)
    quiet = {"report_to": "none", "save_strategy": "no", "logging_strategy": "no", "disable_tqdm": True}
    small = {"use_cpu": True, "bf16": False, "activation_checkpointing": False, "max_length": None}
    with TemporaryDirectory() as folder:
        config = RewardConfig(folder, learning_rate=0.03, per_device_train_batch_size=32, seed=seed, **quiet, **small)
        trainer = RewardTrainer(WordsAndLength(), config, train_dataset=rows, processing_class=_tokenizer())
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return trainer.model


def accuracy(model: WordsAndLength, scenario: Scenario) -> float:
    """On new pairs from the same world, against their true order."""
    world = WORLDS[scenario.world.kind](scenario, stream(scenario, "world")).afresh(stream(scenario, "test"))
    responses = [response for _ in range(_TEST_PAIRS) for response in world.next_pair()]
    with torch.no_grad():
        tokens = _tokenizer()([each.text + "<eos>" for each in responses], padding=True, return_tensors="pt")
        rewards = model(**tokens).logits.numpy()
    predicted, true = (np.diff(np.reshape(values, (-1, 2))) for values in (rewards, [r.quality for r in responses]))
    return float(np.mean(0.5 + np.sign(predicted) * np.sign(true) / 2))


def accuracies(panel: dict[str, Any], seed: int, exports: dict[str, dict[str, bool]]) -> dict[str, float]:
    datasets.disable_progress_bars()
    transformers.logging.set_verbosity_error()
    protocol = {"budget": 900, "gold": 0.2, "gold_pairs": 100}
    simulation = prefaudit.simulate(
        {"version": 2, "world": {"kind": "rlhf"}, "annotators": [panel], "protocol": protocol}, seed
    )
    votes = simulation.votes.query("gold.isna() and winner in ('left', 'right')")
    texts = votes[["left_text", "right_text"]].to_numpy()
    raw = np.where((votes["winner"] == "left").to_numpy()[:, None], texts, texts[:, ::-1])
    sets = {"raw": pd.DataFrame(raw, columns=["chosen", "rejected"])}
    sets |= {name: prefaudit.export(simulation.votes, layout="plain", **each).pairs for name, each in exports.items()}
    return {name: accuracy(trained(pairs, seed), simulation.scenario) for name, pairs in sets.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    seeds = range(parser.parse_args().seeds)
    for name, panel in PANELS.items():
        table = 100 * pd.DataFrame(Parallel(-1)(delayed(accuracies)(panel, seed, EXPORTS) for seed in seeds))
        print(f"{name}: raw votes {table['raw'].mean():.1f}%")
        for column in EXPORTS:
            low, high = ttest_rel(table[column], table["raw"]).confidence_interval()
            print(f"  {column}: {(low + high) / 2:+.2f} points ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
