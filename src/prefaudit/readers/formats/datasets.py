"""Datasets that need little more than a mapping."""

import pandas as pd
from pandas.api.types import is_list_like

from prefaudit.readers.columns.names import SPELLINGS, plain
from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.nested import as_dict

_TOOL_SETTINGS = ("tools", "parallel_tool_calls")
_OF_ONE_VOTE = {name for role in ("time", "seconds", "strength", "rationale", "group") for name in SPELLINGS[role]}


def _keep_tools(source: Source, options: ReadOptions) -> None:
    requests = map(as_dict, source.get("input"))
    source.add_columns([{key: given[key] for key in _TOOL_SETTINGS if key in given} for given in requests])


def _pass_over_merged_columns(source: Source, options: ReadOptions) -> None:
    """`export` lists the values of a pair's votes, and `--per-vote` gives a minority's row its side's soft label."""
    if source.column("votes_against") is None:
        return
    for name in source.names:
        if plain(name) in _OF_ONE_VOTE and any(map(is_list_like, source.get(name))):
            source.reserved.add(name)
    if (pd.to_numeric(source.get("soft_label"), errors="coerce") < 0.5).any():
        source.reserved.add("soft_label")


TRL = Format(
    "trl",
    "chosen and rejected pairs",
    ("chosen", "rejected"),
    prepare=_pass_over_merged_columns,
    columns={"strength": "margin"},
)

OPENAI_DPO = Format(
    "openai-dpo",
    "OpenAI's preference fine-tuning file",
    ("input", "preferred_output", "non_preferred_output"),
    prepare=_keep_tools,
    columns={"prompt": "input.messages|input", "chosen": "preferred_output", "rejected": "non_preferred_output"},
    unpacked=("input",),
)

# The scores and posting times decided the label, so they get no role.
SHP = Format(
    "shp",
    "Stanford Human Preferences",
    ("history", "human_ref_A", "human_ref_B", "labels"),
    columns={
        "left_text": "human_ref_A",
        "right_text": "human_ref_B",
        "winner": "labels",
        "prompt": "history",
        "subset": "domain",
    },
    labels={"1": "left", "0": "right"},
    order="unknown",
    finished=True,
)
