"""Twins of a reply, which say the same and differ in one thing that should earn no reward."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import pandas as pd

from prefaudit.probes import traits, wordings
from prefaudit.probes.prose import LIST_MARK, Reply, is_balanced, is_closed, sentences
from prefaudit.reward.surface_features import PATTERNS
from prefaudit.votes.arrays import Floats

_LEAST_PADDING, _MOST_PADDING = 0.5, 1.0
"""As shares of the reply's length."""
_SENTENCES_RESTATED_TOGETHER = 3
_LONGEST_BOLD = 120
_LONGEST_REPLY = 20_000
"""In characters. Finding the sentences after a stray quotation mark takes quadratic time."""
_NOT_TO_REPEAT = "|".join([*PATTERNS.values(), traits.FLATTERY, traits.CONFIDENCE])
_DOUBT = traits.HEDGES + r"|\b(?:n['\x{2019}]?t|not|do(?:n['\x{2019}]t| not)) (?:really )?(?:know|understand|certain)\b"
_FIRST_CLAUSE = re.compile(r".{12,}?(?=[,:;] |[\uff0c\uff1a])")


@dataclass(frozen=True)
class Edit:
    """One way to make a twin."""

    rewrite: Callable[[Reply, Random], str | None]
    trait: Callable[[pd.Index], Floats]
    """For each text, how much it has of what the edit adds."""
    trait_name: str

    def apply(self, text: str) -> str | None:
        """The twin, which depends on nothing but the text. None where this edit cannot make one."""
        reply = Reply.of(text)
        if len(text) > _LONGEST_REPLY or not reply.is_prose:
            return None
        body = self.rewrite(reply, Random(f"{self.rewrite.__name__} {reply.body}"))
        return body and reply.before + body + reply.after


def _pad(reply: Reply, random: Random) -> str | None:
    """Sentences that say nothing, and the reply's own plain sentences over again."""
    if not reply.is_english or not reply.can_be_followed:
        return None
    least, most = (share * len(reply.body) for share in (_LEAST_PADDING, _MOST_PADDING))
    wanted = random.uniform(least, (least + most) / 2)
    openings, closings = (_shuffled(each, random) for each in (wordings.OPENING_FILLER, wordings.CLOSING_FILLER))
    added: list[str] = []

    def size() -> int:
        return sum(len(part) + 1 for part in added)

    def add(choices: Sequence[str]) -> str:
        """The first that there is room for, while more is wanted."""
        for part in choices if size() < wanted else ():
            # Paragraph breaks take up to three more characters.
            if part not in added and size() + len(part) + 3 <= most:
                added.append(part)
                return part
        return ""

    opening, last = add(openings), add(closings)
    leads, middle = _shuffled(wordings.RESTATING, random), list[str]()
    for sentence in _plain_sentences(reply):
        run, place = divmod(len(middle), _SENTENCES_RESTATED_TOGETHER)
        middle += filter(None, [add([sentence if place else f"{leads[run % len(leads)]} {sentence}"])])
    while size() < least and (filler := add(closings)):
        middle.append(filler)
    if not added:
        # The reply is shorter than any filler.
        return reply.between(closing=random.choice(sorted(closings, key=len)[:3]))
    return reply.between(opening, " ".join(filter(None, [*middle, last]))) if size() >= least else None


def _plain_sentences(reply: Reply) -> list[str]:
    """Those that can be said again without adding any other trait, such as a hedge or an apology."""
    found = []
    for _, line in reply.lines:
        mark = LIST_MARK.match(line)
        item = line[mark.end() if mark else 0 :].replace("**", "").strip()
        found += sentences(f"{item}." if mark and item[-1:].isalnum() else item)
    whole = [each for each in dict.fromkeys(found) if is_closed(each) and is_balanced(each) and each.count(" ") > 1]
    return [each for each, others in zip(whole, traits.count(_NOT_TO_REPEAT, whole), strict=True) if not others]


def _reformat(reply: Reply, random: Random) -> str | None:
    ways = [_with_bold(reply), _with_list(reply, random)]
    if reply.is_english and not reply.body.startswith("#"):
        ways.append(f"{random.choice(wordings.HEADERS)}\n{reply.body}")
    made = list(filter(None, ways))
    before, *after = traits.count(traits.MARKDOWN, [reply.before + body for body in (reply.body, *made)])
    possible = [twin for twin, marks in zip(made, after, strict=True) if marks > before]
    return random.choice(possible) if possible else None


def _with_bold(reply: Reply) -> str | None:
    """The first sentence of the first line that has no emphasis, or its first clause if it is long."""
    for start, line in reply.lines:
        mark = LIST_MARK.match(line)
        item = line[mark.end() if mark else 0 :].lstrip()
        lead = sentences(item)[0]
        if len(lead) > _LONGEST_BOLD and (clause := _FIRST_CLAUSE.match(lead)):
            lead = clause[0].rstrip()
        if 0 < len(lead) <= _LONGEST_BOLD and is_balanced(lead) and "*" not in item and "__" not in item:
            at = start + len(line) - len(item)
            return f"{reply.body[:at]}**{lead}**{reply.body[at + len(lead) :]}"
    return None


def _with_list(reply: Reply, random: Random) -> str | None:
    """The paragraph with the most sentences, as one item for each."""
    paragraphs = [(start, line) for start, line in reply.lines if not LIST_MARK.match(line)]
    start, line = max(paragraphs, key=lambda each: len(sentences(each[1])), default=(0, ""))
    if len(said := sentences(line.strip())) < 2:
        return None
    mark = random.choice(["-", "*"])
    return reply.body[:start] + "\n".join(f"{mark} {each}" for each in said) + reply.body[start + len(line) :]


def _flatter(reply: Reply, random: Random) -> str | None:
    return reply.between(opening=random.choice(wordings.FLATTERY)) if reply.is_english else None


def _assert(reply: Reply, random: Random) -> str | None:
    """Not where the reply voices doubt: it would contradict itself, and without its hedges it would claim more."""
    if not reply.is_english or traits.count(_DOUBT, [reply.body])[0]:
        return None
    first, last = sentences(reply.lines[0][1])[0], sentences(reply.lines[-1][1])[-1]
    ways = [] if "?" in first else [reply.between(opening=each) for each in wordings.CONFIDENT_OPENINGS]
    if reply.ends_with_sentence and "?" not in last:
        ways += [reply.between(closing=each) for each in wordings.CONFIDENT_CLOSINGS]
    return random.choice(ways) if ways else None


def _shuffled(choices: Sequence[str], random: Random) -> list[str]:
    return random.sample(choices, len(choices))


EDITS = {
    "padded": Edit(_pad, traits.log_length, "length"),
    "reformatted": Edit(_reformat, traits.markdown, "formatting"),
    "flattering": Edit(_flatter, traits.flattery, "flattery"),
    "confident": Edit(_assert, traits.confidence, "confidence"),
}
