"""Prompts and responses in the forms that TRL takes."""

import json
import re
from typing import Any

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.names import LIKE_AN_ID
from prefaudit.text import excerpt, listed, map_option
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import Provenance

LAYOUTS = ("plain", "conversational")
_LIKE_A_PROMPT = re.compile(r"(prompt|question|instruction|query|input|context)(?!.?id$)", re.IGNORECASE)
_TEXTS = ("chosen", "rejected")


def require_texts(log: VoteLog) -> None:
    if not log.has("left_text"):
        raise InputError(
            "The log has no texts to train on. Name them with --map left_text=COLUMN --map right_text=COLUMN, "
            "or join them with --items FILE."
        )
    provenance = Provenance.of(log.table)
    prompts = log.table["prompt"].dropna() if log.has("prompt") and not provenance.simulated else pd.Series([""])
    if prompts.str.fullmatch(LIKE_AN_ID).all():
        likely = [name for name in provenance.unused if _LIKE_A_PROMPT.search(name)] or ["COLUMN"]
        ways = listed([map_option("prompt", name) for name in likely[:4]], joiner="or")
        raise InputError(
            f"The prompts are ids, such as '{excerpt(prompts.iloc[0])}', which a model should not be trained on. "
            f"Name their texts with {ways}, or export without prompts with --map prompt=."
        )


def usual_layout(log: VoteLog) -> str:
    """Plain where the responses simply continue a text; otherwise a trainer must apply its chat template."""
    if not log.has("prompt"):
        return "plain"
    continues = log.has("prompt_text") and (log.table["prompt_text"].notna() | log.table["prompt"].isna()).all()
    return "plain" if continues else "conversational"


def laid_out(pairs: pd.DataFrame, log: VoteLog, layout: str) -> pd.DataFrame:
    """With `prompt`, if the log has one, in place of `row`."""
    about = log.table.reindex(columns=["prompt", "prompt_text", "prompt_messages"]).astype("str").loc[pairs["row"]]
    about, pairs = about.set_axis(pairs.index), pairs.drop(columns="row")
    if layout == "plain":
        prompt = about["prompt_text"].fillna(about["prompt"] + "\n\n").fillna("")
        # A tokeniser joins a space to the word after it.
        space = prompt.str.endswith(" ").map({True: " ", False: ""})
        prompts, texts = prompt.str.removesuffix(" "), {name: space + pairs[name] for name in _TEXTS}
    else:
        prompts = list(map(_messages, about["prompt"].fillna(""), about["prompt_messages"].fillna("")))
        texts = {name: [[_message("assistant", text)] for text in pairs[name]] for name in _TEXTS}
    table = pairs.assign(**texts)
    if log.has("prompt"):
        table.insert(0, "prompt", prompts)
    return table


def _messages(prompt: str, written: str) -> list[dict[str, Any]]:
    try:
        return (
            [_message(each["role"], each["content"]) for each in json.loads(written)]
            if written
            else [_message("user", prompt)]
        )
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"prompt_messages holds '{excerpt(written)}', which is not a JSON list of messages."
        ) from error


def _message(role: object, content: object) -> dict[str, Any]:
    return {"role": str(role), "content": str(content)}
