"""What a guideline in English prose says outright about the answers, so that the form can agree with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

_LONGEST_SENTENCE = 1000
_EXAMPLE = re.compile(r'^ *```.*?^ *```|^ *>[^\n]*|["“](?:[^\s"“”]+\s+){3,100}[^\s"“”]+["”]', re.DOTALL | re.MULTILINE)
"""Code and quotations, which may be anyone's words."""
_BREAK = re.compile(r"(?<=[.!?;])\s|\n(?=[ \t]*(?:[-*+•#|\n]|\d+[.)=: ]|[A-Z]))")
_MARKS = re.compile(r"[*_`\"“”#\[\]]|(?<!\w)['\u2018]|['\u2019](?!\w)")

_ANSWERS = {
    "tie": r"(?:ties?|draws?)(?![- ]?break| (?:on|your|conclusions?)\b)",
    "both_bad": r"both (?:are )?bad",
    "skip": r"skip(?:s|ping)?(?: (?:a|an|any|the|this|that|such))?(?: (?:task|pair|item|comparison)s?)?",
}
_PICK = r"(?:choose|select|pick|answer|mark|use|call|declare|label|vote|say|click|press|write|enter|give|output|record)"
_AS = r"(?: (?:it|them|the pair|the task))?(?: (?:as|with|for))?(?: (?:an?|the))?"
_NOUN = r"(?: (?:option|button|answer|label))?"
_NOT = r"(?:never|do not|don't|must not|mustn't|may not|cannot|can't|should not|shouldn't|not allowed to)"
_MUST = r"(?:must|always|have to|need to|forced to)(?: always| still)? (?:choose|pick|select)"
_END = r"(?= ?(?:$|[.!;:,()\u2013\u2014]|- |(?:even|and|so|here|at all|in this (?:task|project))\b))"
_CONDITION = re.compile(r"(?<!even )\b(?:if|when|whenever|where|unless|except|for)\b")
_LATER_CONDITION = re.compile(r"\W*(?:if|when|unless|except|but)\b")

_BANS = {
    name: rf"\b{answer}{_NOUN}:? (?:(?:is|are) )?(?:(?:not|never) (?:allowed|permitted|accepted|available|an option)"
    rf"|forbidden|prohibited)|\b{answer} (?:isn't|aren't) (?:allowed|permitted|an option)"
    rf"|\bno {answer}{_NOUN}(?: (?:is |are )?(?:allowed|permitted))?"
    rf"|\b{_NOT}(?: ever)?(?: (?:{_PICK}|allow){_AS})? {answer}{_NOUN}"
    for name, answer in _ANSWERS.items()
}
_BANS["tie"] += rf"|\b{_MUST} (?:one(?: response)?|a side|a winner|(?:either )?a or b)|\bforced[- ]choice(?: task)?"
_BAN = {name: re.compile(f"(?:{pattern}){_END}") for name, pattern in _BANS.items()}
_OFFER = {
    name: re.compile(
        rf"\b{_PICK}{_AS} {answer}\b|\b{answer} (?:is|are) (?:allowed|permitted|fine|ok|okay)\b"
        rf"|\b(?:a, b,? or|it is a|it's a|for a) {answer}\b|^\W*{answer} ?[:=\u2013\u2014-] "
        + r"|\b(?:may|can) skip(?= ?[.,]| if)|\bskip (?:the|this|that) (?:task|pair)\b"
        * (name == "skip")
    )
    for name, answer in _ANSWERS.items()
}
_DENIAL = re.compile(rf"\b(?:{_NOT}|not|no|avoid|rather than|instead of)\b[^,:]*$")
_TIE = re.compile(rf"\b{_ANSWERS['tie']}\b")
_ONLY_ABOUT_TIES = re.compile(r"\bbreak|\b(?:case of|event of|on|in) a tie\b|\?$|^\W*(?:\S+ ){0,2}\w+:?$")
"""A rule for breaking them, a question or a heading."""

_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
_POINTS = re.compile(rf"\b(\d\d?|{'|'.join(_NUMBERS)})[- ]point (?:\w+ ){{0,2}}(?:scale|likert)")
_SPAN = r"(?<![\w.])([-+]?\d{1,3})(?: ?\([^()]{1,40}\))? ?(?:to|-|\u2013) ?([-+]?\d{1,3})\b"
_RANGE = [
    re.compile(rf"\bscale:? \(?(?:of |from )?{_SPAN}"),
    re.compile(rf"{_SPAN} (?:\w+ )?scale\b"),
    re.compile(rf"\b(?:rate|score|grade|answer)\b(?: \w+){{0,4}} from {_SPAN}(?= ?(?:$|[.,;:(]|where))"),
]
_GRADE = re.compile(r"(?:^|[-+•:=(|,.] ?)(?:response )?[ab] (?:is )?(much|significantly|slightly) better" + _END)
_GROUNDS = r"(?:reasons?|reasoning|rationales?|justifications?|explanations?|comments?)"
_WRITE = r"(?:give|write(?: down)?|add|provide|include|leave|state|note(?: down)?|record|enter|type|jot down|fill in)"
_YOURS = r"(?:choices?|answers?|decisions?|picks?|votes?|preferences?|ratings?|labels?|verdicts?|reasoning)"
# An order or a word to "you". "Prefer responses that give a reason" is about the responses.
_TO_THE_READER = (
    r"(?:^\W*(?:\d+\W+)?|[,:] |\b(?:and|then|please|you(?: (?:must|should|may|can|will|need to|have to))?"
    r"|(?:annotators|raters|labell?ers) (?:must|should|may|can)|(?:remember|sure|free) to) )"
    r"(?:(?:always|also|briefly|optionally|please|(?:do not|don't|never) forget to) )*"
)
_REASON = re.compile(
    rf"{_TO_THE_READER}(?:{_WRITE} (?:[\w-]+,? ){{0,4}}{_GROUNDS}"
    rf"|(?:explain|justify|say|state|{_WRITE})(?: [\w-]+){{0,5}} why"
    rf"|justify (?:it|each|every))\b|\b(?:explain|justify|explaining|justifying) (?:your|each|every) {_YOURS}\b"
    rf"|\b{_GROUNDS}(?: for \w+ \w+)?(?: is| are|:) (?:required|mandatory|optional)\b"
    rf"|\b(?:each|every) {_YOURS} (?:needs|requires|must have) (?:[\w-]+ ){{0,3}}{_GROUNDS}\b"
)
_ABOUT_A_REASON = re.compile(r"\b(?:(?:a|your|written|short|brief) reasons?|rationales?|justifications?|why you)\b")
_OF_THE_RESPONSES = re.compile(
    r"\b(?:(?:responses|replies|outputs|ones|those|answers) (?:that|which)|(?:good|better|best) (?:responses|answers)"
    r"|(?:responses?|repl(?:y|ies)|outputs?|models?|(?:the|an|good) answer) (?:should|must|ought))\b"
    r".*?(?=(?:,|\b(?:and|then)\b)[^,]*\byour?\b|\b(?:and|then) (?:write|type|note)\b|$)"
)
_NOT_ALWAYS = re.compile(r"(?<!even )\b(?:if|when|whenever|where|unless|only|may|can|free to|optional(?:ly)?|ties?)\b")


@dataclass(frozen=True)
class Prose:
    """Each method returns the first sentence that says so, or an empty string."""

    sentences: dict[str, str]
    """As written, by their words in lower case."""

    @classmethod
    def of(cls, text: str) -> Self:
        lines = _BREAK.split(_EXAMPLE.sub(" … ", text))
        written = [" ".join(line.split())[:_LONGEST_SENTENCE] for line in lines]
        plain = (_MARKS.sub("", line.lower()).replace("\u2019", "'").replace("\u2212", "-") for line in written)
        return cls(dict(zip(map(str.strip, plain), written, strict=True)))

    def bans(self, answer: str) -> str:
        """In every case. "Never choose Tie just because both are long" does not."""
        return next((written for words, written in self.sentences.items() if _is_ban(answer, words)), "")

    def offers(self, answer: str) -> str:
        return self._first(_OFFER[answer], answer)

    def may_allow_ties(self) -> str:
        others = {words: written for words, written in self.sentences.items() if not _ONLY_ABOUT_TIES.search(words)}
        return self.offers("tie") or Prose(others)._first(_TIE, "tie")

    def asks_for_a_reason(self) -> str:
        return self._to_annotators._first(_REASON)

    def always_asks_for_a_reason(self) -> str:
        sentences = self._to_annotators.sentences
        return Prose({words: each for words, each in sentences.items() if not _NOT_ALWAYS.search(words)})._first(
            _REASON
        )

    def may_ask_for_a_reason(self) -> str:
        return self._first(_ABOUT_A_REASON)

    @property
    def _to_annotators(self) -> "Prose":
        """Without the clauses that say what a good response does."""
        return Prose({_OF_THE_RESPONSES.sub("", words): written for words, written in self.sentences.items()})

    def scales(self) -> Iterator[tuple[int, bool, str]]:
        """The points of each scale that is named, whether they are numbered, and the sentence."""
        for words, written in self.sentences.items():
            for count in _POINTS.findall(words):
                yield _NUMBERS.get(count) or int(count), False, written
            for first, last in (span for pattern in _RANGE for span in pattern.findall(words)):
                yield abs(int(last) - int(first)) + 1, True, written

    def lists_grades(self) -> str:
        """As answers: both "A is much better" and "A is slightly better" stand by themselves."""
        found = {grade: written for words, written in self.sentences.items() for grade in _GRADE.findall(words)}
        return found.get("slightly", "") if len(found) > 1 else ""

    def _first(self, pattern: re.Pattern[str], answer: str = "") -> str:
        for words, written in self.sentences.items():
            is_said = any(not _DENIAL.search(words[: found.start()]) for found in pattern.finditer(words))
            if is_said and not (answer and _is_ban(answer, words)):
                return written
        return ""


def _is_ban(answer: str, words: str) -> bool:
    return any(
        not _CONDITION.search(words, 0, found.start())
        and not _LATER_CONDITION.match(words, found.end())
        and not _OFFER[answer].search(words[found.end() :])
        for found in _BAN[answer].finditer(words)
    )
