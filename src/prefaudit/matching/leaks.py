"""The rows of a test set whose prompt, or whose pair, is in the training data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from prefaudit.matching.folding import fold, letters
from prefaudit.matching.prompts import prompt_likeness
from prefaudit.matching.texts import codes_of, likeness
from prefaudit.votes.arrays import Ints, Mask, joint_codes, pair_codes

KINDS = ("exact", "folded", "near")
EARLIER_TURN, LATER_TURN = "earlier_turn", "later_turn"
LEAST_TELLING_WORDS = 15
"""A shorter response could be the answer to many prompts."""
_OPENING, _OPENING_LETTERS = 120, 40
_SIDES = ("left_text", "right_text")


def find_leaks(training: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """For each row of `test`, which like `training` is from `rows_of`.

    `prompt` and `pair` are the closest kind of match, or empty, and `prompt_row` and `pair_row` a training row that has
    it, or -1. `swapped` and `reversed` are about the pair's sides and its label. `leaked` sums it all up.
    """
    rows = pd.concat([training, test], ignore_index=True)
    is_test = np.arange(len(rows)) >= len(training)
    # Where only one file has the images or passages, the words must do.
    if not all((side["attachments"] != "").any() for side in (training, test)):
        rows["attachments"] = ""
    prompts, family = _match_prompts(rows, is_test)
    under_one_prompt = _match_pairs(rows, is_test, family)
    family = np.where(_have_like_openings(rows, is_test, under_one_prompt["pair"].to_numpy() == ""), 0, -1)
    elsewhere = _match_pairs(rows, is_test, family, must_be_telling=True)
    found = prompts.join(under_one_prompt.where(under_one_prompt["pair"] != "", elsewhere))
    found["leaked"] = ~found["prompt"].isin(["", LATER_TURN]) | (found["pair"] != "")
    return found[is_test].reset_index(drop=True)


def training_row(found: pd.DataFrame) -> Ints:
    """For each test row of `find_leaks`, the training row that it matches best."""
    return np.where(found["pair"] != "", found["pair_row"], found["prompt_row"])


def leaking(training: pd.DataFrame, test: pd.DataFrame) -> Mask:
    """The training rows without which `find_leaks` finds nothing."""
    # `find_leaks` names one training row for each test row, so asking the other way round finds most in one pass.
    turned = find_leaks(test, training)
    gone = ((turned["pair"] != "") | ~turned["prompt"].isin(["", EARLIER_TURN])).to_numpy(bool, copy=True)
    # What counts as a template depends on the prompts that are present, so dropping some can make two others alike.
    while len(kept := np.flatnonzero(~gone)):
        found = find_leaks(training.iloc[kept], test)
        if not found["leaked"].any():
            break
        gone[kept[training_row(found[found["leaked"]])]] = True
    return gone


def _match_prompts(rows: pd.DataFrame, is_test: Mask) -> tuple[pd.DataFrame, Ints]:
    """With a code for each family of like prompts, or -1 for a row without one."""
    kind, match, family = np.full(len(rows), "", object), np.full(len(rows), -1), np.full(len(rows), -1)
    places = np.flatnonzero(rows["prompt"] != "")
    tested = is_test[places]
    if tested.any() and not tested.all():
        texts, attachments = (rows[name].iloc[places].tolist() for name in ("prompt", "attachments"))
        alike = prompt_likeness(texts, codes_of(attachments), tested, ~tested)
        form, near = alike.questions.form, alike.questions.near
        in_training = _first_of_each(form, ~tested)
        same = [_first_of_each(codes, ~tested)[codes] for codes in (alike.exact, alike.folded, form)]
        links = {"near": np.hstack([near, near[::-1]]), EARLIER_TURN: alike.extended, LATER_TURN: alike.extended[::-1]}
        linked = [(name, _through(link, in_training)[form]) for name, link in links.items()]
        for name, found in reversed([*zip(KINDS, same, strict=True), *linked]):
            kind[places[found >= 0]], match[places[found >= 0]] = name, places[found[found >= 0]]
        family[places] = alike.questions.family
    return pd.DataFrame({"prompt": kind, "prompt_row": match}), family


def _match_pairs(rows: pd.DataFrame, is_test: Mask, family: Ints, *, must_be_telling: bool = False) -> pd.DataFrame:
    """Among the rows of each family of prompts that is on both sides."""
    kind, match = np.full(len(rows), "", object), np.full(len(rows), -1)
    swapped, overturned = np.zeros((2, len(rows)), dtype=bool)
    has_texts = ((rows["left_text"] != "") | (rows["right_text"] != "")).to_numpy() & (family >= 0)
    on_both_sides = np.intersect1d(family[has_texts & is_test], family[has_texts & ~is_test])
    places = np.flatnonzero(has_texts & np.isin(family, on_both_sides))
    part, tested, family = rows.iloc[places], is_test[places], family[places]
    texts = [text for side in _SIDES for text in part[side].tolist()]
    may_match = _are_telling(texts, part, tested) if must_be_telling and texts else np.ones(len(places), dtype=bool)
    for name, (left, right) in zip(KINDS, _response_codes(texts, family, tested), strict=False):
        pair = joint_codes(family, pair_codes(left, right))
        found = _first_of_each(pair, ~tested & may_match)[pair]
        new = tested & may_match & (found >= 0) & (match[places] < 0)
        lead = part["lead"].to_numpy() * np.sign(right - left)
        leads = [np.bincount(pair, lead * side)[pair] for side in (tested, ~tested)]
        kind[places[new]], match[places[new]] = name, places[found[new]]
        swapped[places[new]], overturned[places[new]] = (left != left[found])[new], (leads[0] * leads[1] < 0)[new]
        if (match[places] >= 0)[tested & may_match].all():
            break
    return pd.DataFrame({"pair": kind, "pair_row": match, "swapped": swapped, "reversed": overturned})


def _response_codes(texts: list[str], family: Ints, tested: Mask) -> Iterator[Ints]:
    """Two rows for each of the kinds, worked out only when they are asked for."""
    if texts:
        yield codes_of(texts).reshape(2, -1)
        alike = likeness(texts, np.tile(family, 2), np.tile(tested, 2), np.tile(~tested, 2))
        yield alike.form.reshape(2, -1)
        yield alike.family.reshape(2, -1)


def _have_like_openings(rows: pd.DataFrame, is_test: Mask, is_open: Mask) -> Mask:
    """The rows with a response that begins like one on the other side, which spares reading the rest of the others."""
    places = np.flatnonzero(~is_test | is_open)
    found = np.zeros(len(rows), dtype=bool)
    if (rows.loc[is_test & is_open, list(_SIDES)] != "").any(axis=None):
        opening = np.stack([_openings(rows[side])[places] for side in _SIDES])
        opening = codes_of(opening.ravel().tolist()).reshape(2, -1)
        shared = np.intersect1d(opening[:, is_test[places]], opening[:, ~is_test[places]])
        found[places] = np.isin(opening, shared).any(axis=0)
    return found


def _openings(texts: pd.Series) -> np.ndarray:
    return np.array([letters(fold(text))[:_OPENING_LETTERS] for text in texts.str[:_OPENING].tolist()], object)


def _are_telling(texts: list[str], rows: pd.DataFrame, tested: Mask) -> Mask:
    """The rows with a response that is no stock reply: it is long, and its file has it under one prompt only."""
    response = joint_codes(np.tile(tested, 2), codes_of(texts))
    prompts = pd.Series(np.tile(codes_of(rows["id"].tolist()), 2)).groupby(response).transform("nunique").to_numpy()
    return ((prompts == 1) & are_long(texts)).reshape(2, -1).any(axis=0)


def are_long(texts: list[str]) -> Mask:
    return np.array([len(fold(text[: 20 * LEAST_TELLING_WORDS]).split()) for text in texts], int) >= LEAST_TELLING_WORDS


def _first_of_each(codes: Ints, among: Mask) -> Ints:
    """For each code, the first of these rows that has it, or -1."""
    first, rows = np.full(codes.max(initial=-1) + 1, -1), np.flatnonzero(among)[::-1]
    first[codes[rows]] = rows
    return first


def _through(links: Ints, row_of_form: Ints) -> Ints:
    """For each form, a row of a form that it is linked to, or -1."""
    found = np.full(len(row_of_form), -1)
    np.maximum.at(found, links[0], row_of_form[links[1]])
    return found
