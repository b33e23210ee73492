"""Telling the ids that identify a person: e-mail and IP addresses, and MTurk and Prolific worker ids."""

import ipaddress
import re
from collections.abc import Callable, Sequence

ADDRESS, WORKER = "[address]", "[worker id]"
MAY_BE_PERSONAL = r"[@.:]|[Aa][0-9A-Za-z]{11}|[0-9A-Fa-f]{24}"
"""A quick first test, which no text that holds such an id fails."""
MAY_BE_ONE_ID = r"@|^[\d.]{7,15}$|^[\dA-Fa-f]*:[\dA-Fa-f:]+$|^(?:A[0-9A-Z]{11,20}|a[1-3][0-9a-z]{11,12})$"
"""The same for a text that is wholly an address or an MTurk id."""

# An excerpt may cut an address short. An image such as logo@2x.png is none.
_EMAIL = re.compile(r"""[^\s@<>(),;'"/\\]{1,64}(?:'\w{1,64})?@(?!\dx\.)[\w.-]{1,255}(?:\.[^\W\d_]{2,}|…)""")
_BARE_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,255}\.[^\W\d_]{2,}")
_NAMED_EMAIL = re.compile(rf"(?:[^<>\n]{{0,100}}<|mailto:)?{_EMAIL.pattern}>?")
_LIKE_AN_IP = re.compile(
    r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)|(?<![a-z\d])[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}", re.I
)
_LIKE_A_VERSION = re.compile(r"\d(?:\.[12]?\d){3}")
_LIKE_MTURK = re.compile(r"(?<![^\W_])A(?:[0-9A-Z]{11,13}|[0-9A-Z]{19,20})(?![^\W_])", re.I)
_LIKE_PROLIFIC = re.compile(r"(?<![^\W_])[0-9a-f]{24}(?![^\W_])", re.I)
_CONSONANT = r"[^AEIOUY\d]"
_UNPRONOUNCEABLE = rf"{_CONSONANT}{{5}}|[^AEIOUYHS\d]{{4}}|Q[^U\d]|[JVZ]{_CONSONANT}|[^AEIOUYNR\d][XZ]"
_LIKE_A_WORD = re.compile(rf"(?![A-Z]*(?:{_UNPRONOUNCEABLE}))[A-Z]{{5,}}(?:\d+[A-Z]*)?")
_SAID_TO_BE_A_THING = re.compile(r"\b(?:item|task|prompt|pair|ballot|question|criterion)(?: id| names?)? '?$", re.I)
_LOWERED_MTURK = re.compile(r"a[1-3](?=.*[g-z])[0-9a-z]{11,12}|a(?=.*[g-z])(?=.*\d[a-z]+\d+[a-z])[0-9a-z]{12,13}")


def without_addresses(text: str) -> str:
    def unless_it_only_looks_like_one(match: re.Match[str]) -> str:
        try:
            address = ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", match[0]))
        except ValueError:
            return match[0]
        # A judge's name, such as ft:gpt-4o:acme::ab12, can end in what is formally an address.
        return match[0] if address.is_reserved and address.version == 6 else ADDRESS

    if "@" in text:
        text = _EMAIL.sub(ADDRESS, text)
    return _LIKE_AN_IP.sub(unless_it_only_looks_like_one, text) if "." in text or ":" in text else text


def without_mturk_ids(text: str, *, expected: bool = False) -> str:
    """An id that could be a word, as ADMINISTRATOR is, counts only where MTurk's ids are `expected`."""

    def hidden(match: re.Match[str]) -> str:
        word = match[0]
        is_id = (expected or not _LIKE_A_WORD.fullmatch(word)) if word.isupper() else _LOWERED_MTURK.fullmatch(word)
        return WORKER if is_id else word

    return _LIKE_MTURK.sub(hidden, text)


def naming_nobody(message: str) -> str:
    """For where there is no key yet: without whatever may be someone's id."""
    plain = without_addresses(message)
    clear = {word.upper() for word in _LIKE_MTURK.findall(plain) if is_mturk_id(word)}
    hidden = _LIKE_MTURK.sub(lambda word: WORKER if word[0].upper() in clear else word[0], plain)
    hidden = without_mturk_ids(hidden, expected=WORKER in hidden)
    return _LIKE_PROLIFIC.sub(
        lambda word: word[0] if _SAID_TO_BE_A_THING.search(hidden, 0, word.start()) else WORKER, hidden
    )


def with_ids_replaced(text: str, replaced: Callable[[str, bool], str]) -> str:
    """`replaced` is given whatever has the form of an id, and whether that form alone proves it one."""

    def one(match: re.Match[str]) -> str:
        return replaced(match[0], without_mturk_ids(without_addresses(match[0])) != match[0])

    for form in (*([_BARE_EMAIL] if "@" in text else []), _LIKE_AN_IP, _LIKE_MTURK, _LIKE_PROLIFIC):
        text = form.sub(one, text)
    return text


def like_worker_ids(text: str) -> set[str]:
    """The words that have either form, in lower case."""
    return {word.lower() for form in (_LIKE_MTURK, _LIKE_PROLIFIC) for word in form.findall(text)}


def is_address(text: str) -> bool:
    """Whether the whole text is one. What could be a version, such as 1.2.0.4, is not."""
    return bool(_NAMED_EMAIL.fullmatch(text)) or (
        without_addresses(text) == ADDRESS != text and not _LIKE_A_VERSION.fullmatch(text)
    )


def is_mturk_id(text: str, *, expected: bool = False) -> bool:
    return without_mturk_ids(text, expected=expected) == WORKER != text


def is_prolific_id(text: str) -> bool:
    """Only for a text that names a person: tasks, studies and items often have ids of the same form."""
    return bool(_LIKE_PROLIFIC.fullmatch(text))


def personal_voters(ids: Sequence[str], *, from_mturk: bool = False) -> list[str]:
    """Those of the annotators' ids that identify someone. One clear MTurk id settles the doubtful ones."""
    clear = {each for each in ids if without_mturk_ids(each) != each}
    expected, lowered = from_mturk or bool(clear), any(map(str.islower, clear))

    def is_worker(each: str) -> bool:
        spelt = each.upper() if lowered or each.upper() in clear else each
        return without_mturk_ids(spelt, expected=expected) != spelt or bool(_LIKE_PROLIFIC.search(each))

    return [each for each in ids if is_worker(each) or without_addresses(each) != each]
