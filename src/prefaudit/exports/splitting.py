"""Setting pairs aside for a test, so that nothing in it is also trained on."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.matching.leaks import are_long, find_leaks, leaking
from prefaudit.matching.prompts import prompt_likeness
from prefaudit.matching.rows import HeldOut, can_compare, rows_of, without_a_heading
from prefaudit.matching.texts import codes_of
from prefaudit.text import short_name
from prefaudit.votes.arrays import Ints, Mask, first_rows, joint_codes, pair_codes
from prefaudit.votes.log import VoteLog, linked_groups


def set_aside(rows: pd.DataFrame, share: float) -> Mask:
    """Whole groups of these pairs, in the order of a hash of their prompts, for as long as that nears the share."""
    group = _groups(rows)
    sizes = np.bincount(group)
    if len(sizes) < 2:
        raise InputError(
            "--test-share splits by prompt, and all the pairs have the same one, or nearly. If another column tells "
            "them apart, name it with --map prompt=COLUMN or --map input=COLUMN."
        )
    known_by = rows["id"].where(rows["id"] != "", rows["left_text"].combine(rows["right_text"], min))
    hashes = pd.Series([blake2b(text.encode(), digest_size=8).digest() for text in known_by + rows["attachments"]])
    order = np.argsort(pd.Series(joint_codes(hashes)).groupby(group).min().to_numpy())
    taken, wanted = np.zeros(len(sizes), dtype=bool), share * len(rows)
    for each in order.tolist():
        if sizes[each] < 2 * wanted:
            taken[each], wanted = True, wanted - sizes[each]
    if taken.all() or not taken.any():
        taken[order[np.argmin(sizes[order])]] ^= True
    return taken[group]


def shared_with(tests: Sequence[HeldOut], log: VoteLog, rows: pd.DataFrame, among: Mask) -> Mask:
    """The pairs `among` these rows of `log` that `leakage` would find in the user's own test sets."""
    shared = np.zeros(len(rows), dtype=bool)
    for test in tests:
        training, tested = without_a_heading(log, rows, rows_of(test.log))
        if not can_compare(training, tested):
            raise InputError(
                f"The log and {short_name(test.name)} have no texts to compare, and ids that match prove nothing. Give "
                "both files the prompts' texts, and name that column with --map prompt=COLUMN."
            )
        if len(kept := np.flatnonzero(among & ~shared)):
            shared[kept] = leaking(training.iloc[kept], tested)
    return shared


def still_leaking(rows: pd.DataFrame, in_training: Mask, in_test: Mask) -> Mask:
    """The test pairs that `leakage` would find even so.

    What counts as a template depends on the prompts that are present, so dropping some can make two others alike.
    """
    alike = np.zeros(len(rows), dtype=bool)
    while in_training.any() and len(tested := np.flatnonzero(in_test & ~alike)):
        found = find_leaks(rows[in_training], rows.iloc[tested])["leaked"].to_numpy()
        if not found.any():
            break
        alike[tested[found]] = True
    if (alike == in_test).all():
        raise InputError("Every pair that was set aside for the test is like a training pair. Raise --test-share.")
    return alike


def _groups(rows: pd.DataFrame) -> Ints:
    """Pairs stay together if they have like prompts, one id, or are turns of one conversation."""
    every, attachments = np.arange(len(rows)), codes_of(rows["attachments"].tolist())
    has_text, has_id = (rows[name].to_numpy() != "" for name in ("prompt", "id"))
    links = [_to_the_first(every[has_id], joint_codes(codes_of(rows["id"].tolist()), attachments)[has_id])]
    if has_text.any():
        places, both = every[has_text], np.ones(has_text.sum(), dtype=bool)
        alike = prompt_likeness(rows["prompt"][has_text].tolist(), attachments[has_text], both, both)
        form = alike.questions.form
        links += [
            _to_the_first(places, form),
            places[first_rows(form)][np.hstack([alike.questions.near, alike.extended])],
        ]
    links += _by_responses(rows, has_id)
    source, target = np.hstack(links)
    return linked_groups(source, target, len(rows))


def _by_responses(rows: pd.DataFrame, has_id: Mask) -> list[Ints]:
    """Long responses tell a prompt too: one of them where it has no id, and two under ids or wordings that differ."""
    texts = [*rows["left_text"].tolist(), *rows["right_text"].tolist()]
    response = codes_of(texts)
    pair, places = pair_codes(*response.reshape(2, -1)), np.tile(np.arange(len(rows)), 2)
    links = []
    for codes, may_tell in (
        (response, np.tile(~has_id, 2)),
        (np.tile(pair, 2), np.tile(np.bincount(pair)[pair] == 2, 2)),
    ):
        recurring = np.flatnonzero(may_tell & (np.bincount(codes)[codes] > 1))
        telling = recurring[are_long([texts[place] for place in recurring])]
        links.append(_to_the_first(places[telling], codes[telling]))
    return links


def _to_the_first(places: Ints, codes: Ints) -> Ints:
    """Links from each place to the first one that has its code."""
    codes = joint_codes(codes)
    return np.stack([places, places[first_rows(codes)[codes]]])
