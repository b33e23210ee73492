"""The pairs of one criterion that deserve another look, each with what to do and why."""

import numpy as np
import pandas as pd

from prefaudit.actions.doubt import Tally, doubt
from prefaudit.actions.panel import Panel
from prefaudit.actions.wrong_gold import GoldCheck
from prefaudit.text import counted
from prefaudit.votes.arrays import Ints, Mask, first_rows, joint_codes
from prefaudit.votes.broken import broken_pairs
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import LEFT_CREDIT, VoteLog

VOTE, RULE, CHECK_GOLD = ACTIONS = ("vote", "rule", "check_gold")
MOST_PAIRS = 5_000
_WORTH_LISTING = 0.1
"""The least chance that a label is wrong."""
_ENOUGH_VOTERS = 5
"""With this many, a split is a difference of opinion that more votes will not end."""
_SPLIT = 0.2
_FIRST = 2.0
"""Above any regret: a wrong key or two rulings spoil more than one label."""


def suspects(panel: Panel, gold: GoldCheck) -> pd.DataFrame:
    """Each has the `row` of a vote on it, whose left side is A, and a `worth` by which to rank it."""
    log = panel.log
    if not log.knows_responses:
        return pd.DataFrame()
    parts = [part for part in (_gold(panel, gold), _ordinary(panel)) if len(part)]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _gold(panel: Panel, gold: GoldCheck) -> pd.DataFrame:
    log = panel.log
    if not len(gold.rows):
        return pd.DataFrame()
    # Judges often share a mistake.
    verdict, who = ("may be", "LLM judges") if log.by_judge.all() else ("is probably", "careful annotators")
    keys = np.array(["B", "a tie", "A"])[log.gold_side[gold.rows].astype(np.int64) + 1]
    reasons = [
        f"The gold {verdict} wrong: it says {key}, and {_number(against)} of {_number(careful)} {who} disagree."
        for key, against, careful in zip(keys, gold.against, gold.careful, strict=True)
    ]
    listed = _listed(log, Tally.of(panel, log.gold), gold.rows)
    return listed.assign(action=CHECK_GOLD, reason=reasons, chance_wrong=gold.chance, worth=_FIRST + gold.chance)


def _ordinary(panel: Panel) -> pd.DataFrame:
    log, pair = panel.log, panel.log.response_pair
    work = ~log.gold & ~log.twin & ~log.identical & ~log.on_unknown_responses
    tally, rulings = Tally.of(panel, work), _rulings(log)
    is_open = (tally.voters + tally.discounted > 0) & (rulings == 0) & (2 * tally.both_bad <= tally.voters)
    chance, worth = np.full(len(rulings), np.nan), np.zeros(len(rulings))
    if is_open.any():
        chance[is_open], worth[is_open] = doubt(tally, is_open)
    sided = tally.first + tally.second
    agreed_on_a_tie = (tally.ties >= 2) & (tally.ties > sided)
    worth = np.where(rulings > 1, _FIRST, worth * (chance >= _WORTH_LISTING) * ~agreed_on_a_tie)
    is_split = (sided >= _ENOUGH_VOTERS) & (np.abs(tally.first - tally.second) <= _SPLIT * sided + 1e-9)

    pairs = np.flatnonzero(worth > 0)
    # Pairs of equal worth come in no order of prompt or file, so that a short budget spreads over them.
    pairs = pairs[np.lexsort((pd.util.hash_array(pairs), -worth[pairs]))][: 2 * MOST_PAIRS]
    rows = first_rows(pair)[pairs]
    rows = rows[_is_sound(log.select(rows))][:MOST_PAIRS] if len(rows) else rows
    pairs = pair[rows]
    reasons = [
        "The rulings on it contradict each other." if rulings[code] > 1 else _reason(tally, code, bool(is_split[code]))
        for code in pairs.tolist()
    ]
    actions = np.where((is_split | (rulings > 1))[pairs], RULE, VOTE)
    return _listed(log, tally, rows).assign(
        action=actions, reason=reasons, chance_wrong=chance[pairs], worth=worth[pairs]
    )


def _rulings(log: VoteLog) -> Ints:
    """How many different ones each pair has."""
    ruled, size = log.filled("ruling"), int(log.response_pair.max()) + 1
    if not ruled.any():
        return np.zeros(size, dtype=np.int64)
    ruling, pair = log.column("ruling")[ruled].astype(TEXT), log.response_pair[ruled]
    credit = ruling.map(LEFT_CREDIT).to_numpy(float)
    side = np.where(log.first_is_left[ruled], credit, 1 - credit)
    return np.bincount(pair[first_rows(joint_codes(pair, side, ruling == "both_bad"))], minlength=size)


def _is_sound(log: VoteLog) -> Mask:
    """No vote would get a broken pair into an export."""
    return ~np.logical_or.reduce([log.filled("shared_history"), *broken_pairs(log).values()])


def _listed(log: VoteLog, tally: Tally, rows: Ints) -> pd.DataFrame:
    pairs, as_first = log.response_pair[rows], log.first_is_left[rows]
    first, second = tally.first[pairs], tally.second[pairs]
    return pd.DataFrame(
        {
            "row": rows,
            "votes_a": np.where(as_first, first, second),
            "votes_b": np.where(as_first, second, first),
            "votes_neither": tally.ties[pairs] + tally.both_bad[pairs],
        }
    )


def _reason(tally: Tally, code: int, is_split: bool) -> str:
    first, second, ties, rejected = (
        float(votes[code]) for votes in (tally.first, tally.second, tally.ties, tally.both_bad)
    )
    few, many = sorted((first, second))
    voters = round(few + many + ties + rejected)
    if not voters:
        return "Its only votes are by annotators who are shown to be careless or to collude."
    if voters == 1:
        told = "Its one annotator answered in different ways" if max(many, ties) < 1 else "It has only one vote"
        told += ", a tie" * (ties == 1)
    elif few:
        told = f"The votes are split {_number(many)} to {_number(few)}"
        told += ", which more votes are unlikely to settle" * is_split
    else:
        told = (
            f"It has only {counted(voters, 'vote')}"
            if many == voters
            else f"A side was picked in {_number(many)} of its {counted(voters, 'vote')}"
        )
    label = (first > second) - (first < second)
    further = {
        "Votes by careless or colluding annotators are left out.": tally.discounted[code] > 0,
        "The LLM judges favour the other side.": label * tally.judges[code] < 0,
        "The votes on other pairs point to the other side.": label * tally.model[code] < -0.2,
    }
    return " ".join([f"{told}.", *(sentence for sentence, applies in further.items() if applies)])


def _number(votes: float) -> str:
    """Someone who answered both ways gives each side a part of a vote."""
    return f"{votes:,.1f}".removesuffix(".0")
