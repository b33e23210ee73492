"""The usual spellings of column names."""

import re
import unicodedata
from functools import lru_cache

from prefaudit.votes.people_words import ANNOTATORS, PANELLISTS, PARTICIPANTS
from prefaudit.votes.schema import COLUMNS, STYLE_COUNTS

_LONGEST_REMEMBERED = 100


def plain(name: object) -> str:
    """A name without its letter case, spaces or punctuation: 'Model A' and 'model_a' are the same."""
    text = str(name)
    return _plain(text) if len(text) > _LONGEST_REMEMBERED else _remembered(text)


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


_remembered = lru_cache(maxsize=4096)(_plain)


def words(name: object) -> list[str]:
    """Those of `raterName` or `rater_name`, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+", str(name))]


def heading(name: object) -> str:
    """The words of a name, without a remark in brackets such as "(optional)"."""
    return " ".join(words(re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", str(name))))


def _sides(suffix: str, patterns: str) -> dict[str, list[str]]:
    return {
        f"{side}{suffix}": [pattern.format(mark) for pattern in patterns.split() for mark in marks]
        for side, marks in (("left", ("left", "a", "1")), ("right", ("right", "b", "2")))
    }


VOTER_WORDS = (*ANNOTATORS, *PANELLISTS, *PARTICIPANTS, "contributor", "viewer")
"""Some have other senses too."""
ANNOTATOR_COLUMN = re.compile(rf"({'|'.join((*ANNOTATORS, *PANELLISTS))})(\d+|[a-h])")
VERSION_WORDS = "version|ver|v|revision|rev|variant|arm"
PROMPT_IDS = ("promptid", "questionid", "queryid")
PROMPT_TEXTS = ("question", "instruction", "query")
PASSAGES = ("context", "contexts", "passage", "passages", "article", "document", "sourcetext")
PROMPT_PART_SPELLINGS = {
    "system": ["system", "systemprompt", "systemmessage"],
    "history": ["history", "chathistory"],
    "input": ["input"],
}
_ALIASES: dict[str, list[str]] = {
    **_sides(
        "",
        "model{} {}model item{} {}item system{} player{} team{} option{} generator{} {}id id{}",
    ),
    **_sides("_text", "text{} {}text response{} {}response output{} answer{} completion{}"),
    **_sides("_length", "length{} {}length len{} {}len"),
    # Not `score_a`: in many files that is the rating from which the winner was derived.
    **_sides("_score", "reward{} {}reward"),
    **{role: names for name in STYLE_COUNTS for role, names in _sides(f"_{name}", plain(name) + "{}").items()},
    "winner": ["label", "choice", "preference", "preferred", "vote", "verdict", "outcome", "result"],
    "annotator": [f"{who}{suffix}" for who in ANNOTATORS for suffix in ("", "id")],
    "criterion": ["criteria", "aspect", "dimension"],
    "group": ["annotatorgroup", "workergroup"],
    "prompt": ["promptid", "questionid", "question", "instruction", "queryid", "query"],
    "gold": ["goldlabel", "goldanswer", "golden"],
    "seconds": ["worktimeinseconds", "leadtime", "durationseconds"],
    "time": ["timestamp", "tstamp", "createdat", "datetime", "date"],
}

SPELLINGS = {role: [plain(role), *_ALIASES.get(role, [])] for role in (*COLUMNS, "chosen", "rejected", "loser")}
"""For each role: its own name, then its aliases."""
MEDIA_SPELLINGS = _sides("", "doc{} image{} {}image audio{} video{} url{}")
"""Ids of last resort, for a table that has no other ids and no texts."""
KNOWN_NAMES = frozenset(spelling for spellings in SPELLINGS.values() for spelling in spellings)

_RATER = [*SPELLINGS["annotator"], "viewer", "viewerid"]
_ITEM = [
    f"{what}{suffix}" for what in ("item", "movie", "film", "model", "product", "response") for suffix in ("", "id")
]
RATING_SPELLINGS = {
    "annotator": _RATER,
    "item": _ITEM,
    "rating": ["rating", "score", "stars", "grade"],
    "prompt": SPELLINGS["prompt"],
    "group": SPELLINGS["group"],
    "criterion": SPELLINGS["criterion"],
}
_WINS = _sides("_wins", "{}wins wins{} {}votes votes{} model{}wins winnermodel{}")
COUNT_SPELLINGS = {
    "left_wins": [*_WINS["left_wins"], "wins"],
    "right_wins": [*_WINS["right_wins"], "losses"],
    "ties": ["ties", "tie", "draws", "winnertie"],
    "both_bad": ["bothbad", "tiebothbad"],
}
RATED_SIDES = ("left_rating", "right_rating")
RANKING_SPELLINGS = {"ranking": ["ranking"]}
RANKED_ROW_SPELLINGS = {
    "rank": ["rank"],
    "item": [name for name in _ITEM if name != "response"],
    "text": ["text", "response", "completion", "output"],
    **{role: SPELLINGS[role] for role in ("ballot", "annotator", "prompt", "criterion")},
}
SHAPE_ROLES = (*COUNT_SPELLINGS, *RATED_SIDES, "ranking", "rank", "item", "text")
"""The roles of tables that are not one vote a row."""
SHAPE_NAMES = frozenset(
    name
    for table in (COUNT_SPELLINGS, RANKING_SPELLINGS, RANKED_ROW_SPELLINGS)
    for role in table
    for name in table[role]
) - {"tie", "bothbad", "tiebothbad"}
ANNOTATOR_TABLE_SPELLINGS = {"annotator": [*_RATER, "id"], "group": SPELLINGS["group"]}
ITEM_TABLE_SPELLINGS = {
    "item": [*_ITEM, "id"],
    "name": ["name", "title", "movietitle"],
    "text": ["text"],
    "length": ["length"],
}
