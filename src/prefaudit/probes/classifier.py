"""A reward model that is one of transformers' sequence classifiers. Importing this needs the extra `models`."""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import cached_assets_path
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from prefaudit.errors import InputError
from prefaudit.probes.cache import open_cache
from prefaudit.probes.encoding import Encoded, Encoder
from prefaudit.probes.exchanges import Exchange
from prefaudit.probes.scorer import Scored
from prefaudit.text import excerpt, listed

_ENCODED_AT_ONCE = 256
_TOKENS_IN_A_BATCH = {"cpu": 1024, "accelerator": 8192}
_NO_LIMIT = 10**9
"""A tokenizer that declares no limit has a larger one than this."""
_RESERVED_POSITIONS = 2
"""RoBERTa and its kin count two positions that no token can have."""


class Classifier:
    """Making one reads only the configuration and the tokenizer. The weights are in memory only during `scores`."""

    def __init__(self, source: str) -> None:
        self.source = source
        with self._explained("loaded"):
            config = AutoConfig.from_pretrained(source, trust_remote_code=False)
            self.cache = Path(cached_assets_path("prefaudit", "reward-models")) / "scores.sqlite"
        with self._explained("loaded with its tokenizer"):
            tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        if config.num_labels not in (1, 2):
            raise InputError(
                f"The model {source} has {config.num_labels} outputs, where a reward model has one, or two for bad and "
                "good. In Python, pass a function that makes one score of them."
            )
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise InputError(f"The model {source} has no tokenizer. Save it there with tokenizer.save_pretrained.")
        self.encoder = Encoder(tokenizer, _limit(config.get_text_config(), tokenizer))

    def fits(self, exchange: Exchange) -> bool:
        with self._explained("run"):
            return self.encoder.fits(exchange)

    def scores(self, exchanges: Sequence[Exchange]) -> Iterator[Scored]:
        model = self._load()
        identity = _identity(model)
        # The longest come first, so that a lack of memory shows at once. Texts settle ties, and not the rows' order.
        order = sorted(range(len(exchanges)), key=lambda at: (-len("".join(exchanges[at][:2])), exchanges[at]))
        with open_cache(self.cache) as cache:
            for start in range(0, len(order), _ENCODED_AT_ONCE):
                alike: dict[bytes, list[tuple[int, Encoded]]] = {}
                with self._explained("run"):
                    for place in order[start : start + _ENCODED_AT_ONCE]:
                        encoded = self.encoder.encode(exchanges[place])
                        key = hashlib.sha256(identity + json.dumps(encoded.tokens, sort_keys=True).encode()).digest()
                        alike.setdefault(key, []).append((place, encoded))
                known = cache.read(alike)
                yield from _spread(known, alike)
                for batch in _batches({key: same[0][1] for key, same in alike.items() if key not in known}, model):
                    new = dict(zip(batch, self._run(model, list(batch.values())), strict=True))
                    cache.write(new)
                    yield from _spread(new, alike)

    def _load(self) -> Any:
        device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
        # Otherwise transformers asks a service to convert old weights, and to open a pull request on their repository.
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "true")
        with self._explained("loaded"):
            model, loading = AutoModelForSequenceClassification.from_pretrained(
                self.source,
                trust_remote_code=False,
                weights_only=True,
                dtype=torch.float32 if device == "cpu" else "auto",
                output_loading_info=True,
            )
            if missing := sorted(loading["missing_keys"]):
                raise InputError(
                    f"The model {self.source} is not a trained sequence classifier: it has no weights for "
                    f"{listed(missing, 3)}, so its scores would be random. In Python, pass a function that runs it."
                )
            return model.to(device).eval()

    def _run(self, model: Any, batch: list[Encoded]) -> list[float]:
        # A decoder reads its score at the last token that is not its configuration's padding, whatever the tokenizer's.
        fill = {"input_ids": _padding(model) or 0}
        with self._explained("run"), torch.inference_mode():
            inputs = {
                name: pad_sequence([torch.tensor(each.tokens[name]) for each in batch], True, fill.get(name, 0))
                for name in batch[0].tokens
            }
            logits = model(**{name: rows.to(model.device) for name, rows in inputs.items()}).logits.float()
        scores = (logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]).tolist()
        if not all(map(math.isfinite, scores)):
            raise InputError(f"The model {self.source} gave a score that is not a finite number. Check its weights.")
        return scores

    @contextmanager
    def _explained(self, done: str) -> Iterator[None]:
        """One sentence in place of the library's bars, warnings and many kinds of error."""
        verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            reason = excerpt(error, 400)
            if "trust_remote_code" in str(error):
                reason = (
                    "it needs code of its own, which prefaudit never runs. In Python, pass a function that runs it."
                )
            raise InputError(f"The model {self.source} cannot be {done}: {reason}") from error
        finally:
            logging.set_verbosity(verbosity)
            if had_bars:
                logging.enable_progress_bar()


def _limit(config: Any, tokenizer: Any) -> float:
    positions = max(getattr(config, "max_position_embeddings", None) or 0, 0) or math.inf
    if tokenizer.model_max_length < _NO_LIMIT:
        return min(tokenizer.model_max_length, positions)
    return positions - _RESERVED_POSITIONS


def _identity(model: Any) -> bytes:
    """A hash of all that decides a score, apart from the tokens. Names, paths and dates have no part in it."""
    digest = hashlib.sha256(f"{type(model).__name__} {model.config.to_json_string()}".encode())
    for name, weights in model.state_dict().items():
        digest.update(f"{name} {weights.dtype}".encode())
        digest.update(weights.cpu().contiguous().flatten().view(torch.uint8).numpy())
    return digest.digest()


def _padding(model: Any) -> int | None:
    """None for a model that cannot be padded on the right: it has no token for that, or reads the last position."""
    config = model.config.get_text_config()
    return None if getattr(config, "summary_type", None) == "last" else getattr(config, "pad_token_id", None)


def _batches(inputs: dict[bytes, Encoded], model: Any) -> Iterator[dict[bytes, Encoded]]:
    keys = sorted(inputs, key=lambda key: -inputs[key].size)
    tokens = _TOKENS_IN_A_BATCH["cpu" if model.device.type == "cpu" else "accelerator"]
    while keys:
        size = 1 if _padding(model) is None else max(1, tokens // max(1, inputs[keys[0]].size))
        yield {key: inputs[key] for key in keys[:size]}
        del keys[:size]


def _spread(scores: dict[bytes, float], alike: dict[bytes, list[tuple[int, Encoded]]]) -> Iterator[Scored]:
    for key, score in scores.items():
        yield from (Scored(place, score, each.prompt_cut, each.reply_cut) for place, each in alike[key])
