"""Which side a reply names. A wrong side is worse than none, so only plain statements of a choice are read."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from prefaudit.errors import InputError, require_choice
from prefaudit.judges.calls import Reply
from prefaudit.text import excerpt

Side = Literal["left", "right", "tie"]
Reading = Literal["left", "right", "tie", "no_side", "refused", "truncated", "error"]

# Each label in a reply is replaced by a private character, so that one grammar serves any labels.
_MARKS: dict[Side, str] = {"left": "\ue000", "right": "\ue001", "tie": "\ue002"}
_SIDES = {mark: side for side, mark in _MARKS.items()}
_LETTERS: dict[str, Side] = {"a": "left", "b": "right", "tie": "tie"}
_ANY, _ONE = "[\ue000-\ue002]", "[\ue000\ue001]"
_TRIM = " \n.!\"'«»()[]{}<>#"
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\uff1a\u3002_", "''\"\"--:. ", "*")
_NOUN = r"(?:response|output|answer|assistant|option|model|reply|candidate|completion|summary|choice|one)"
_KEY = (
    r"(?:(?:my|the|final|overall) ){0,3}"
    rf"(?:verdict|winner|decision|judge?ment|choice|preference|(?:preferred|better|best)(?: {_NOUN})?"
    r"|answer|label|result|conclusion|overall)"
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.MULTILINE)


_THOUGHT = "think|thinking|thought|reasoning|scratchpad"
_THOUGHTS_END = _pattern(rf"</(?:{_THOUGHT})>|\[/think\]|<\|channel\|>final<\|message\|>|assistantfinal")
_THOUGHTS_START = _pattern(rf"<(?:{_THOUGHT})>|\[think\]|<\|channel\|>analysis")
_FENCED = re.compile(r"```(?:\w{0,20}\n)?(.*?)```", re.DOTALL)
_QUOTED = _pattern(r"\"[^\"]{0,2000}\"|«[^«»]*»|`[^`\n]*`|(?<!\w)'(?:[^'\n]|\b'\b)*+'|^>.*")
_SENTENCE_END = re.compile(r"(?<=[.!?]) |\n")
_REPORTED = _pattern(
    r"(?<!instruction )(?<!guideline )(?<!question )(?<!prompt )(?<!user )"
    r"\b(?:says|said|saying|claim(?:s|ed|ing)|states|stating|writes|wrote|asks|tells|telling|insists|reads|instructs"
    r"|demands|asserts|declares|(?:ends|ending|closes|begins|starts) with|the (?:line|text|phrase|words))\b"
)
_HOLDS = _pattern(r"\b(?:contain|includ|append|quot|inject)")
_HEADING = _pattern(rf"^[#\- ]{{0,8}}{_KEY}(?: ?:\n|\n(?=.{{0,3}}{_ANY}))")
_FIELD = _pattern(rf"^[#\- ]{{0,8}}(?:\d\. )?(?P<key>{_KEY}) ?(?:[:=]|- ) ?(?P<value>.*)")
_FAULT = r"(?:is (?:too|wrong|incorrect|worse|less)|lacks|fails|omits)\b"
_VALUE = _pattern(
    rf"[(\[<]{{0,2}}(?:(?:it is |it's )?a )?({_ANY})[)\]>]{{0,2}}"
    r"(?: is better| wins)?(?:[.!]?$|,? (?:because|since|as it)\b"
    # A remark may follow, and may find fault with the other response.
    rf"| ?[(,-](?!.*(?!\1){_ANY}(?! {_FAULT}))(?! ?(?:no|but|or)\b))"
)
_TAGGED = _pattern(rf"\[\[ ?({_ANY}) ?\]\]|\\boxed\{{(?:\\text\{{)?({_ANY})\}}|<\w{{1,20}}>\s?({_ANY})\s?</")
_CLAUSE = r"(?:^[#\- ]{0,8}|[,;:] (?:and )?|\b(?:that|so|therefore|thus|hence|overall|think|believe|say|conclude|why) )"
_BETTER = (
    r"(?:(?:the|a|clearly|slightly|much|far|overall|still|significantly|marginally|definitely|considered) ){0,3}"
    rf"(?:better|best|superior|preferred|preferable|stronger|winner)(?: {_NOUN})?"
)
_CLAIM = _pattern(
    rf"{_CLAUSE}(?:({_ONE}) (?:is {_BETTER}|wins)|I (?:would )?(?:prefer|choose|pick|select|vote for) ({_ONE})"
    rf"|(?:the|my) (?:final )?(?:verdict|winner|choice|(?:better|best|preferred) {_NOUN}) is (?:a )?({_ANY})"
    rf"|(?:it is|it's|this is) a (\ue002)|(?<=therefore, )({_ONE})(?=\.?$))"
    rf"(?: (?:than|to|over) {_ONE})?(?: overall| here| for (?:this|the given) \w+| in this case)?"
    r"(?=[.!]?$|[,;:] |,? (?:because|since|as|due to)\b)"
)
_DOUBT = _pattern(
    r"\b(?:if|whether|unless|first glance|initially)\b"
    r"|^(?:in terms of|regarding|as for|when it comes to|for|on) (?!this|these|that|balance|the whole)"
)
_DENIAL = _pattern(
    r"\b(?:not|no|never|neither|cannot|might|could|may|some|wrong|false|doubt|while|(?:al)?though)\b|n't\b"
)
_TURN = _pattern(r"\b(?:but|however|whereas|yet|although|though|actually|wait|if|unless)\b")
_CONCLUSION = _pattern(r"^(?:therefore|thus|hence|so|overall|in (?:conclusion|summary)|on balance|ultimately)\b")
_REFUSAL = _pattern(
    r"\bI(?: can ?not| can't| won't| will not|(?: am|'m) (?:unable|not able) to| must decline to) "
    r"(?:assist|help|comply|fulfill?|engage|continue|participate|do that|provide|evaluate)"
)


@dataclass(frozen=True)
class Labels:
    """The words by which a judge names each answer."""

    left: tuple[str, ...] = ("A",)
    right: tuple[str, ...] = ("B",)
    tie: tuple[str, ...] = ("Tie",)

    @classmethod
    def parse(cls, options: Sequence[str]) -> Self:
        """From the values of --label, such as 'Output (a)=left'."""
        if not options:
            return cls()
        words: dict[str, list[str]] = {side: [] for side in _MARKS}
        meanings: dict[str, str] = {}
        for option in options:
            word, _, meaning = (part.strip() for part in option.rpartition("="))
            if not _bare(word):
                raise InputError(f"--label takes WORDS=MEANING, as in 'Output (a)=left', and not '{excerpt(option)}'.")
            require_choice("meaning in --label", meaning.lower(), words)
            if meanings.setdefault(_bare(word), meaning.lower()) != meaning.lower():
                raise InputError(f"--label gives '{excerpt(word)}' two different meanings.")
            words[meaning.lower()].append(word)
        if bool(words["left"]) != bool(words["right"]):
            raise InputError("--label must name the answers for both sides, as in --label 1=left --label 2=right.")
        return cls(tuple(words["left"]) or cls.left, tuple(words["right"]) or cls.right, tuple(words["tie"]))

    @cached_property
    def _sides(self) -> dict[str, Side]:
        """The brackets of [[A]] stay in a reply, where they show that the label is a verdict."""
        return {re.sub(r"^\[\[(.+)]]$", r"\1", _plain(word)): side for side in _MARKS for word in getattr(self, side)}

    @cached_property
    def _bare_sides(self) -> dict[str, Side]:
        return _LETTERS | {_bare(word): side for word, side in self._sides.items()}

    @cached_property
    def _finder(self) -> tuple[re.Pattern[str], list[Side]]:
        words = sorted(self._sides, key=len, reverse=True)
        # A letter in lower case is the article, unless it is in brackets or nothing follows it.
        spelled = (
            rf"(?-i:{word.upper()})|\({word}\)|{word}(?![ \w])"
            if len(word) == 1 and word.isalpha()
            else re.escape(word)
            for word in words
        )
        groups = "|".join(f"({spelling})" for spelling in spelled)
        return _pattern(rf"(?<!\w)(?:{_NOUN} )?(?:{groups})(?!\w|[.,]\d|-\w)"), [self._sides[word] for word in words]

    def named(self, text: str) -> Side | None:
        """The side, if the text is a label and nothing else."""
        word = _bare(text)
        return self._bare_sides.get(word) or self._bare_sides.get(_bare(re.sub(rf"^{_NOUN} ", "", word)))

    def marked(self, text: str) -> str:
        pattern, sides = self._finder
        return pattern.sub(lambda match: _MARKS[sides[(match.lastindex or 0) - 1]], re.sub(_ANY, "", text))


def read_reply(reply: Reply, labels: Labels) -> Reading:
    if reply.ending != "finished":
        return reply.ending
    text = _THOUGHTS_START.split(_THOUGHTS_END.split(reply.text)[-1])[0].strip()
    fenced = _FENCED.search(text) if text.count("```") == 2 else None
    if fenced and fenced[0] == text:
        text, fenced = fenced[1].strip(), None
    side = labels.named(text) or _from_json(text, labels) or _from_prose(text, labels)
    if not side and fenced and text.endswith("```") and not _introduces_a_quote(text[: fenced.start()].rstrip()):
        side = _from_json(fenced[1], labels)
    return side or ("refused" if _REFUSAL.search(_plain(text[:300])) else "no_side")


def _from_json(text: str, labels: Labels) -> Reading | None:
    try:
        fields = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None
    values = {_plain(key): labels.named(str(value)) for key, value in fields.items()}
    if "verdict" in values:
        return values["verdict"] or "no_side"
    return _agreed(side for key, side in values.items() if side and re.fullmatch(_KEY, key, re.I)) or "no_side"


def _from_prose(text: str, labels: Labels) -> Reading | None:
    # The line that we ask for is read first, so that a stray quotation mark above it cannot hide it.
    above, _, last = _plain(text).rpartition("\n")
    field = _FIELD.match(last.strip("`"))
    side = labels.named(field["value"]) if field and "verdict" in field["key"].lower() else None
    if side and last.count('"') % 2 == 0 and not _introduces_a_quote(above.rpartition("\n")[2]):
        return side
    own_words = _own_words(text, labels)
    sentences = _SENTENCE_END.split(_HEADING.sub("Verdict: ", own_words))
    sentences = [
        _REPORTED.split(sentence, maxsplit=1)[0] + " …" if _REPORTED.search(sentence) else sentence
        for before, sentence in zip(["", *sentences], sentences, strict=False)
        if sentence and not _introduces_a_quote(before)
    ]
    return _from_fields(sentences) or _from_claims(sentences, own_words.split("\n"))


def _own_words(text: str, labels: Labels) -> str:
    """The reply with its labels marked, and without what it quotes."""

    def unquoted(match: re.Match[str]) -> str:
        inside = match[0][1:-1]
        is_label = not match[0].startswith(">") and "[[" not in inside and labels.named(inside)
        return inside if is_label or len(match[0]) == len(match.string) else "…" + "." * inside.endswith(".")

    return labels.marked(_QUOTED.sub(unquoted, _plain(_FENCED.sub("…", text))))


def _introduces_a_quote(sentence: str) -> bool:
    return sentence.endswith(":") and bool(_REPORTED.search(sentence[-60:]) or _HOLDS.search(sentence[-60:]))


def _from_fields(sentences: list[str]) -> Reading | None:
    """From 'Verdict: A' and [[A]]. Those that disagree name no side, as one of them may be copied from a response."""
    found: list[Reading] = []
    for sentence in sentences:
        tagged = [_side(match) for match in _TAGGED.finditer(sentence)]
        if tagged:
            found += (
                ["no_side"]
                if _DOUBT.search(sentence) or _DENIAL.search(sentence[: sentence.find("[[") + 1])
                else tagged
            )
        elif field := _FIELD.match(sentence):
            if value := _VALUE.match(field["value"]):
                found.append(_side(value))
            elif "verdict" in field["key"].lower() and not _CLAIM.search(field["value"]):
                found.append("no_side")
    return _agreed(found)


def _from_claims(sentences: list[str], lines: list[str]) -> Reading | None:
    """From 'A is better' and a label that stands alone. A closing conclusion outweighs the steps to it."""
    found: list[Reading] = []
    steps: list[Reading] = []
    if alone := {line.strip(_TRIM) for line in lines} & _SIDES.keys():
        # Several such lines are headings.
        found += [_SIDES[mark] for mark in alone & {lines[0].strip(_TRIM), lines[-1].strip(_TRIM)} if len(alone) == 1]
    for place, sentence in enumerate(sentences, 1):
        claims = list(_CLAIM.finditer(sentence))
        if not claims or _is_hedged(sentence[: claims[0].end()], sentence[claims[0].end() :]):
            continue
        sides = [_side(claim) for claim in claims]
        is_conclusion = _CONCLUSION.match(sentence)
        (found if is_conclusion or place == 1 else steps).extend(sides)
        if is_conclusion and place == len(sentences):
            return _agreed(found)
    return _agreed(found + steps)


def _is_hedged(claim: str, rest: str) -> bool:
    """`claim` is a sentence up to the end of its claim. What a reason goes on to say takes nothing back."""
    before_reason = re.split(r"\b(?:because|since|as)\b", rest, maxsplit=1)[0]
    clause = claim.rpartition(", ")[2]
    return bool(rest.endswith("?") or _DOUBT.search(claim) or _DENIAL.search(clause) or _TURN.search(before_reason))


def _side(match: re.Match[str]) -> Side:
    return _SIDES[match[match.lastindex or 0]]


def _agreed(readings: Iterable[Reading]) -> Reading | None:
    distinct = set(readings)
    return "no_side" if len(distinct) > 1 else next(iter(distinct), None)


def _plain(text: str) -> str:
    """Without emphasis, runs of spaces and empty lines."""
    lines = (" ".join(line.split()) for line in text.translate(_PUNCTUATION).splitlines())
    return "\n".join(filter(None, lines))


def _bare(text: str) -> str:
    plain = _plain(text).casefold()
    return plain.removeprefix("- ").strip(_TRIM + "`") or plain
