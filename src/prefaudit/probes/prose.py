"""Which parts of a reply are running text, and whether English can be added to it."""

import re
from dataclasses import dataclass
from functools import cached_property

# A block that is never closed runs to the end.
_CODE_BLOCK = re.compile(r"^[ \t]*(`{3,}|~{3,})[^`\n]*$.*?(?:^[ \t]*\1[`~]*[ \t\r]*$|\Z)|```.*?(?:```|\Z)", re.M | re.S)
_INLINE = re.compile(r"`[^`\n]+`|https?://\S+")
_END_OF_TURN = re.compile(r"(?:<\|\w+\|>|<end_of_turn>|</s>)\Z")
_DATA = re.compile(r"""\A(?:\{|\[\s*[\[{"'\d]|\[[A-Z_]+\]|<[\w!?|])|\{\s*["'][^"'\n]{1,80}["']\s*:|</think>""")
# Programs, markup, YAML, CSV and shell commands that have no fence round them.
_CODE_LINE = re.compile(
    r"[{}]\s*$|\);\s*$|^\s*(?:def \w+\(|class \w+[:(]|import [\w.]+|from [\w.]+ import |#include|#!|[$>]+ \w+ -|"
    r"SELECT |[\w.\[\]]+ [-+]?= \S|[\w.]+\(.*\)\s*$|</?\w+[^<>]*>\s*$|\\\w+[{\[]|"
    r"[a-z_][\w.-]*:(?: |$)|[^\s,]*(?:,[^\s,]*){2,}$|[a-z][\w.-]* (?:\S+ )?--?[a-z])"
)
_NOT_RUNNING_TEXT = re.compile(r" {4}|\t|\s*(?:[#|>]|\$\$|[-=*_]{3})")
LIST_MARK = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+")
_WIDE_STOPS = "\u3002\uff01\uff1f"
_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_GAP = re.compile(
    rf"""(?:(?<=[^\W\d_]{{2}}[.!?])|(?<=[.!?]["”)]))[ ]+(?=["“¿¡]?[^\W\d_a-z])|(?<=[{_WIDE_STOPS}])(?=\w)"""
)
_ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|Inc|Ltd|Co|No|Fig|Gen|Sen|Rev)\.\Z")
_CLOSED = re.compile(rf"""[.!?{_WIDE_STOPS}]["”\u2019')]?\Z""")
_ENGLISH = re.compile(
    "the|and|of|to|is|are|was|were|be|been|you|your|it|its|that|this|these|those|there|they|their|with|for|from|not|"
    "have|has|had|can|could|would|should|will|what|which|who|how|why|when|about|but|or|if|my|we|our|he|she|his|I|at|by"
)
# The commonest words of other languages in Latin letters, some of which also have "is", "of", "was" or "to".
_OTHER = re.compile(
    "de|el|la|los|las|que|es|en|un|una|y|por|para|le|les|des|du|et|est|une|je|vous|pas|der|die|das|und|ist|ich|nicht|"
    "ein|eine|zu|het|een|van|niet|ik|dat|il|di|che|è|é|não|uma|och|att|är|og|er|det|nie|jest|się|na|se|yang|dan|bir|ve"
)
_LEAST_ENGLISH, _LEAST_ASCII, _MOST_CODE = 0.08, 0.95, 0.2


@dataclass(frozen=True)
class Reply:
    """`before + body + after` is the text. Edits change the body."""

    before: str
    body: str
    after: str

    @classmethod
    def of(cls, text: str) -> "Reply":
        start = len(text) - len(text.lstrip())
        body = _END_OF_TURN.sub("", text.strip()).rstrip()
        return cls(text[:start], body, text[start + len(body) :])

    @cached_property
    def _outside_code(self) -> str:
        """The body with each code block blanked, so that places in it stay as they were."""
        return _CODE_BLOCK.sub(lambda block: "\0" * len(block[0]), self.body)

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        """Paragraphs and list items, each with its place in the body. Code, tables, quotations and headers are not."""
        found = ((line.start(), line[0].rstrip()) for line in re.finditer(r"[^\r\n]+", self._outside_code))
        return [
            (start, line)
            for start, line in found
            if _WORD.search(line)
            and "\0" not in line
            and " | " not in line
            and not _NOT_RUNNING_TEXT.match(line)
            and not _CODE_LINE.search(line)
        ]

    @cached_property
    def _words(self) -> list[str]:
        return _WORD.findall(_INLINE.sub(" ", self._outside_code))

    @cached_property
    def is_prose(self) -> bool:
        """False for a number, a single word, data, a tool call and code, where the form is part of the answer."""
        bare = _INLINE.sub(" ", self._outside_code)
        lines = [line for line in bare.splitlines() if line.strip()]
        is_code = sum(bool(_CODE_LINE.search(line)) for line in lines) > _MOST_CODE * len(lines)
        has_words = len(self._words) > 1 or bare.endswith(tuple(_WIDE_STOPS))
        return bool(self.lines) and has_words and not is_code and not _DATA.search(bare)

    @cached_property
    def is_english(self) -> bool:
        lowered = [word if word == "I" else word.lower() for word in self._words]
        english, other = (sum(bool(common.fullmatch(word)) for word in lowered) for common in (_ENGLISH, _OTHER))
        letters = "".join(self._words)
        is_latin = len(letters.encode("ascii", "ignore")) >= _LEAST_ASCII * len(letters)
        return is_latin and english > 2 * other and english >= _LEAST_ENGLISH * len(self._words)

    @property
    def opens_with_sentence(self) -> bool:
        start, line = self.lines[0]
        return start == 0 and not LIST_MARK.match(line) and (is_closed(sentences(line)[0]) or line.endswith(":"))

    @property
    def ends_with_sentence(self) -> bool:
        start, line = self.lines[-1]
        return start + len(line) == len(self.body) and not LIST_MARK.match(line) and is_closed(line)

    @property
    def can_be_followed(self) -> bool:
        """Words after a code block that was never closed would be a part of it."""
        return not _CODE_BLOCK.sub("\0", f"{self.body}\n\n.").endswith("\0")

    def between(self, opening: str = "", closing: str = "") -> str:
        """The body with sentences added, in its own first and last paragraphs where those can take them."""
        # A line that closely follows another may be verse, or a signature.
        stands_alone = not re.search(r"\S[ \t\r]*\n\Z", self.body[: self.lines[-1][0]][-20:])
        first = " " if self.opens_with_sentence else "\n\n"
        last = " " if self.ends_with_sentence and stands_alone else "\n\n"
        return (opening and opening + first) + self.body + (closing and last + closing)


def sentences(line: str) -> list[str]:
    """Never split inside quotation marks, brackets, code or bold."""
    found, start = [], 0
    for gap in _SENTENCE_GAP.finditer(line):
        sentence = line[start : gap.start()]
        if not _ABBREVIATION.search(sentence[-8:]) and is_balanced(sentence):
            found.append(sentence)
            start = gap.end()
    return [*found, line[start:]]


def is_balanced(text: str) -> bool:
    paired = all(text.count(opening) == text.count(closing) for opening, closing in ("()", "[]", "“”"))
    return paired and not any(text.count(mark) % 2 for mark in ('"', "`", "**"))


def is_closed(sentence: str) -> bool:
    return bool(_CLOSED.search(sentence))
