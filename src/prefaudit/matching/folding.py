"""A text without what retyping it would change: letter case, spacing, punctuation and Unicode forms."""

import re
import unicodedata
from functools import lru_cache

from prefaudit.reward.words import WORD

USER, ASSISTANT = b"\t", b"\n"
"""What stands before each speaker's turn in a folded text. Any other white space has become a space."""

_SPEAKERS = {b" human:": USER, b" user:": USER, b" assistant:": ASSISTANT}
_ASCII = bytes(
    code if code > 127 else ord(chr(code).lower()) if chr(code).isalnum() or chr(code) == ":" else ord(" ")
    for code in range(256)
)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_APOSTROPHES = "'\u2018\u2019\u02bc"
_DASHES = re.compile("[\u2010-\u2013\u2212]")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_FIGURE = re.compile(
    r"""[-\d+=<>^%*/#!()](?:
        (?<=\d)\d*(?:\.\d+)* | (?<=[+=<>^%]) | (?<=!)(?==) | (?<=\b\w\#)
        # These are punctuation too, and count only between operands or as a number's sign.
        | (?:(?<=[\d)][-*/])|(?<=[\d)][ ][-*/])|(?<=\b\w[-*/])|(?<=\b\w[ ][-*/]))(?=[ ]?(?:[\d(]|\w\b))
        | (?<=-)(?<!\w-)(?=\d) | (?<=\d\))(?=[ ]?[*/^]) | (?:(?<=[-*/^]\()|(?<=[-*/^][ ]\())(?=\d)
    )""",
    re.VERBOSE,
)


def fold(text: str) -> bytes:
    """Its words in lower case, as UTF-8, with white space between them."""
    # In most English texts the curly apostrophe is all that takes the slow way.
    if not text.isascii() and not (text := text.replace("\u2019", "")).isascii():
        text = _BEYOND_ASCII.sub(lambda run: "".join(map(_plain, run[0])), text)
    words = text.encode().translate(_ASCII, b"'")
    if b":" in words:
        words = b" " + words.replace(b" :", b":")
        for name, mark in _SPEAKERS.items():
            words = words.replace(name, mark + b" ")
        words = words.replace(b":", b" ")
    return words.strip()


def letters(folded: bytes) -> bytes:
    return folded.translate(None, b" ")


def figures(text: str) -> tuple[str, ...]:
    """Its numbers and operators, in order. Texts that differ in these ask different things, however alike they look."""
    if not text.isascii():
        text = _DASHES.sub("-", unicodedata.normalize("NFKC", text))
    return tuple(_FIGURE.findall(_THOUSANDS.sub("", " ".join(text.split()))))


@lru_cache(maxsize=1 << 16)
def _plain(character: str) -> str:
    parts = []
    for part in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()):
        kind = unicodedata.category(part)
        is_accent = "\u0300" <= part <= "\u036f" and part != "\u0338"  # that one makes ≠ of =
        if is_accent or part in _APOSTROPHES or kind in ("Cf", "Cs") or "\ufe00" <= part <= "\ufe0f":
            continue
        if part.isascii():
            parts.append(part)
        elif kind[0] in "PZ" or kind in ("Cc", "Sk") or part == "\u2212":
            parts.append(" ")
        else:
            is_a_word = kind[0] == "S" or len(WORD.findall(part * 2)) == 2
            parts.append(f" {part} " if is_a_word else part)
    return "".join(parts)
