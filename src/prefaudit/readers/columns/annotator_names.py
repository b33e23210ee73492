"""Less usual names for the annotator. Some have other senses, so the cells must bear the name out."""

import re

import pandas as pd
from pandas.api.types import infer_dtype

from prefaudit.readers.columns.names import PROMPT_IDS, PROMPT_TEXTS, VOTER_WORDS, plain
from prefaudit.readers.columns.suggestions import sample
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Roles, Source
from prefaudit.readers.values.ids import differ_in_case
from prefaudit.readers.values.nested import each, word
from prefaudit.readers.values.packed import holds_objects
from prefaudit.readers.values.winners import known_meaning
from prefaudit.votes.patterns import LIKE_AN_ID

_NAME = re.compile(
    rf"({'|'.join(VOTER_WORDS)}|prolificp?id|(?:annotated|labell?ed|rated|judged)by)"
    r"(id|uid|uuid|hash|code|number|num|no|nr|name|email|)"
)
_LIKE_A_SUBJECT = re.compile(r"(s|p|sub|subj|subject|participant)[\W_]?\d+", re.IGNORECASE)
_LONGEST_NAME = 130
_NO_NAMES = {"true", "false", "yes", "no"}


def with_annotator(roles: Roles, source: Source, options: ReadOptions) -> Roles:
    """Only where no usual name gave one. In any doubt the role stays empty, and the summary offers the column."""
    if "annotator" in roles or "annotator" in options.columns:
        return roles
    taken = {*source.reserved, *options.columns.values(), *(str(column.name) for column in roles.values())}
    found: dict[str, pd.Series] = {}
    for name, (_, column) in zip(source.names, source.cells.items(), strict=True):
        match = _NAME.fullmatch(plain(name))
        if not match or name in taken or not holds_names(column):
            continue
        is_topic = match[1] == "subject" and not _names_people(column, roles, source)
        if is_topic or (options.id_case is None and differ_in_case(each(column.drop_duplicates(), word))):
            continue
        # Two people may share a name, but not an id.
        if match[1] not in found or match[2] == "id":
            found[match[1]] = column.rename(name)
    if len(found) > 1:
        found.pop("subject", None)
    return roles | {"annotator": found.popitem()[1]} if len(found) == 1 else roles


def holds_names(column: pd.Series) -> bool:
    """Short single values, which are not answers, flags or scores."""
    if holds_objects(column) and infer_dtype(column.to_numpy()) not in ("string", "integer"):
        return False
    values = set(sample(column))
    return (
        all(len(value) <= _LONGEST_NAME and value.count(" ") < 5 for value in values)
        and not all(known_meaning(value) or value.lower() in _NO_NAMES for value in values)
        and not any(re.fullmatch(r"-?\d+\.\d*[1-9]\d*", value) for value in values)
    )


def is_shared_by_a_prompt(column: pd.Series, prompt: pd.Series) -> bool:
    """As a topic is. People who vote on one prompt differ."""
    return bool(each(column, word).groupby(each(prompt, word).to_numpy()).nunique().max() == 1)


def _names_people(subjects: pd.Series, roles: Roles, source: Source) -> bool:
    """A `subject` is a person in an experiment, and a topic in a benchmark."""
    values = set(sample(subjects))
    if all(map(_LIKE_A_SUBJECT.fullmatch, values)):
        return True
    prompt = roles.get("prompt", source.find("prompt", *PROMPT_IDS, *PROMPT_TEXTS))
    are_ids = all(re.fullmatch(LIKE_AN_ID, value) for value in values)
    return are_ids and (prompt is None or not is_shared_by_a_prompt(subjects, prompt))
