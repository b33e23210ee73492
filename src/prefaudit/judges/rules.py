"""The rules of a guideline, each of which can be left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from prefaudit.judges.guideline import PLACEHOLDER, TURN_MARK, ProseGuideline
from prefaudit.probes.prose import sentences

Span = tuple[int, int]

_ITEM = re.compile(
    r"^\s*(?:[-*+\u2022\u2013]|\(?(?:\d{1,3}|[a-z])[.)]|\**rule \d{1,3}\**[.:)]\**)\s+(?=\S)", re.IGNORECASE
)
_PLACEBO = "What follows applies to this task."
_FENCE = re.compile(r"\s*(?:```|~~~)")
_NOT_PROSE = re.compile(r"\s*(?:#|[-=*_]{3,}\s*$|\||<\W?\w+>\s*$)")
_SENTENCE_END = re.compile(r"[.!?\u3002][\"')*\u201d]*\s*$")


@dataclass(frozen=True)
class Rule:
    number: int
    """Its place among the guideline's rules, from 1. The placebo is 0."""
    text: str
    without: ProseGuideline


@dataclass(frozen=True)
class _Line:
    start: int
    text: str
    is_code: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def indent(self) -> int:
        text = self.text.expandtabs(4)
        return len(text) - len(text.lstrip())

    @property
    def opens_an_item(self) -> bool:
        return not self.is_code and bool(_ITEM.match(self.text))

    @property
    def is_prose(self) -> bool:
        return bool(self.text.strip()) and not (
            self.is_code or _NOT_PROSE.match(self.text) or TURN_MARK.search(self.text) or PLACEHOLDER.search(self.text)
        )


def rules_of(guideline: ProseGuideline) -> list[Rule]:
    """The items of its lists. With fewer than two, its paragraphs; and with fewer than two of those, its sentences."""
    text, lines = guideline.text, list(_lines(guideline.text))
    spans = [span for span in _items(lines) if not PLACEHOLDER.search(text, *span)]
    if len(spans) < 2:
        spans = [(start, end) for start, end in _paragraphs(lines) if not text[start:end].rstrip("*\n ").endswith(":")]
    if len(spans) == 1:
        (start, end), flat = spans[0], text.replace("\n", " ")
        starts = [start]
        for sentence, following in pairwise(sentences(flat[start:end].rstrip())):
            starts.append(flat.index(following, starts[-1] + len(sentence)))
        spans = list(pairwise([*starts, end]))
    # The other rules keep their numbers, since they may refer to each other.
    return [
        Rule(
            number, _ITEM.sub("", text[start:end]).strip(), replace(guideline, text=(text[:start] + text[end:]).strip())
        )
        for number, (start, end) in enumerate(spans, 1)
    ]


def placebo(guideline: ProseGuideline, first: Rule) -> Rule:
    """The guideline with a sentence that asks for nothing, to show how far a judge moves with any change of wording."""
    start = guideline.text.rfind("\n", 0, guideline.text.index(first.text)) + 1
    return Rule(0, "", replace(guideline, text=f"{guideline.text[:start]}{_PLACEBO}\n{guideline.text[start:]}"))


def _lines(text: str) -> Iterator[_Line]:
    is_open = False
    for line in re.finditer(r".*\n|.+", text):
        is_fence = bool(_FENCE.match(line[0]))
        yield _Line(line.start(), line[0], is_open or is_fence)
        is_open ^= is_fence


def _items(lines: list[_Line]) -> list[Span]:
    """Each with what is indented under it, and the rest of a sentence that runs on."""
    spans: list[Span] = []
    item, before = None, ""
    for line in lines:
        runs_on = line.is_prose and before.strip() and not _SENTENCE_END.search(before) and line.text[0].islower()
        if not line.text.strip():
            pass
        elif item and (line.indent > item.indent + line.opens_an_item or (runs_on and not line.opens_an_item)):
            spans[-1] = item.start, line.end
        elif item := line if line.opens_an_item else None:
            spans.append((line.start, line.end))
        before = line.text
    return spans


def _paragraphs(lines: list[_Line]) -> list[Span]:
    """Lines that each hold whole sentences count as paragraphs, as in a list without marks."""
    blocks: list[list[_Line]] = [[]]
    for line in lines:
        if line.is_prose:
            blocks[-1].append(line)
        else:
            blocks.append([])
    spans = []
    for block in filter(None, blocks):
        is_wrapped = any(line.text.lstrip()[0].islower() for line in block[1:])
        spans += [(block[0].start, block[-1].end)] if is_wrapped else [(line.start, line.end) for line in block]
    return spans
