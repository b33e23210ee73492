"""Which annotators' ids plainly name a language model."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Mask

_ALSO_PEOPLE = "claude|bard|gemma|falcon|palm|phi|yi|kimi|grok|gemini|mistral|llama|vicuna|alpaca|prometheus|command"
"""Families whose bare name may be a person's name or handle."""
_ONLY_MODELS = "(?:chat)?gpt|deepseek|qwen|mixtral|(?:chat)?glm|judgelm|pandalm|pairrm|armorm|llm"
_TIERS = "opus|sonnet|haiku|instant|pro|flash|ultra|large|medium|small|mini|chat|instruct|turbo|judge|latest|oss|r1"
_VERSION = rf"[-_ ]?(?:v?[1-9](?:[^0-9]|$)|[0-9]+(?:x[0-9]+)?b(?:[^a-z]|$)|(?:{_TIERS})(?:[^a-z]|$))"
_MAKERS = "openai|anthropic|meta-llama|mistralai|deepseek-ai|qwen|x-ai"
_MODEL = "|".join(
    [
        rf"(?:^|[^a-z])(?:{_ALSO_PEOPLE}|{_ONLY_MODELS}){_VERSION}",
        r"(?:^|[^a-z])(?:chat)?gpt[-_ ]?[0-9]",
        rf"^(?:{_ONLY_MODELS}|ai[-_ ]?judge)(?:[-_ ]?[0-9]+)?$",
        r"(?:^|[^a-z])o[134]-(?:mini|preview|pro|20[0-9]{2}-)",
        rf"^(?:{_MAKERS})/",
    ]
)


def name_models(ids: pd.Series, items: Callable[[], pd.Index]) -> Mask:
    """A bare `claude` counts only beside an id such as `gpt-4`, or where it is also among the things compared."""
    ids = ids.astype("str").fillna("").str.lower()
    plain = (ids.str.contains(_MODEL) & ~ids.str.contains(r"@.*\.[a-z]")).to_numpy(bool)
    bare = ids.str.fullmatch(_ALSO_PEOPLE).to_numpy(bool)
    if bare.any() and not plain.any():
        bare = bare & np.asarray(ids.isin(items().str.lower()))
    return plain | bare
