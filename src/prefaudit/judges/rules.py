"""The rules of a guideline, each of which can be left out."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from prefaudit.errors import InputError
from prefaudit.judges.guideline import PLACEHOLDER, TURN_MARK, ProseGuideline
from prefaudit.probes.prose import is_closed, sentences
from prefaudit.text import excerpt

Span = tuple[int, int]

MOST_RULES = 200
_PLACEBO = "What follows applies to this task."
_NUMBER = r"\(?(?:\d{1,3}|[a-z])[.)]|\**rule \d{1,3}\**[.:)]\**"
_ITEM = re.compile(rf"^\s*(?:[-*+\u2022\u2013]|{_NUMBER})\s+(?=\S)", re.IGNORECASE)
_NUMBERED_HEADING = re.compile(rf"^(#+) +(?:{_NUMBER})\s+", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"---\n\w+:.*?\n---\n", re.DOTALL)
_FENCE = re.compile(r"\s*(?:```|~~~)")
_NOT_PROSE = re.compile(r"\s*(?:#|[-=*_|: ]{3,}\s*$|<\W?\w+>\s*$)")
_TABLE_RULER = re.compile(r"\s*\|[-|: ]*-[-|: ]*$")
_LINK_ALONE = re.compile(r"\[[^\]\n]*\]\([^)\n]*\)")
_LONGEST_UNWRAPPED, _MOST_WORDS_OF_AN_EXAMPLE = 60, 2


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
    is_aside: bool
    """It is code, or part of a rule that was found already."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def indent(self) -> int:
        text = self.text.expandtabs(4)
        return len(text) - len(text.lstrip())

    @property
    def opens_an_item(self) -> bool:
        return not self.is_aside and bool(_ITEM.match(self.text))

    @property
    def is_prose(self) -> bool:
        return bool(self.text.strip()) and not (
            self.is_aside or _NOT_PROSE.match(self.text) or TURN_MARK.search(self.text) or PLACEHOLDER.search(self.text)
        )

    def runs_on_from(self, before: "_Line") -> bool:
        is_open = (
            before.is_prose and not is_closed(before.text.strip()) and not before.text.rstrip().endswith((":", "|"))
        )
        is_wrapped = self.text.lstrip()[:1].islower() or (
            len(before.text) > _LONGEST_UNWRAPPED and not before.opens_an_item
        )
        return self.is_prose and not self.opens_an_item and is_open and is_wrapped


def rules_of(guideline: ProseGuideline) -> list[Rule]:
    """Its numbered sections and list items, and then its other paragraphs and the rows of its tables."""
    text, (listed, others) = guideline.text, _spans(guideline.text)
    spans = listed if has_untested_prose(guideline) else listed + others
    if len(spans) == 1:
        (start, end), flat = spans[0], text.replace("\n", " ")
        starts = [start]
        for sentence, following in pairwise(sentences(flat[start:end].rstrip())):
            starts.append(flat.index(following, starts[-1] + len(sentence)))
        spans = list(pairwise([*starts, end]))
    if not 0 < len(spans) <= MOST_RULES:
        found = f"{len(spans):,} rules, past the limit of {MOST_RULES}," if spans else "no rule"
        raise InputError(f"--rules finds {found} in '{excerpt(guideline.name)}'. Write its rules as a list.")
    # The other rules keep their numbers, since they may refer to each other.
    return [
        Rule(number, _unmarked(text[start:end]), replace(guideline, text=(text[:start] + text[end:]).strip()))
        for number, (start, end) in enumerate(spans, 1)
    ]


def has_untested_prose(guideline: ProseGuideline) -> bool:
    """In a whole prompt that lists its rules, the rest tells the judge how to answer."""
    listed, others = _spans(guideline.text)
    return guideline.is_whole_prompt and len(listed) > 1 and bool(others)


def placebo(guideline: ProseGuideline, first: Rule) -> Rule:
    """The guideline with a sentence that asks for nothing, to show how far a judge moves with any change of wording."""
    start = guideline.text.rfind("\n", 0, guideline.text.index(first.text)) + 1
    return Rule(0, "", replace(guideline, text=f"{guideline.text[:start]}{_PLACEBO}\n{guideline.text[start:]}"))


def _unmarked(rule: str) -> str:
    return _ITEM.sub("", _NUMBERED_HEADING.sub("", rule)).strip()


def _spans(text: str) -> tuple[list[Span], list[Span]]:
    """What the writer numbered or listed, and the rest."""
    lines, listed = list(_lines(text)), list[Span]()
    for find in (_numbered_sections, _items):
        found = [
            span for span in find(lines) if not PLACEHOLDER.search(text, *span) and not TURN_MARK.search(text, *span)
        ]
        listed += found
        edges = [edge for span in found for edge in span]
        lines = [replace(line, is_aside=True) if bisect(edges, line.start) % 2 else line for line in lines]
    listed = sorted(span for span in listed if not _LINK_ALONE.fullmatch(_unmarked(text[slice(*span)])))
    return listed, [span for span in _paragraphs(lines) if not text[slice(*span)].rstrip("*\n ").endswith(":")]


def _lines(text: str) -> Iterator[_Line]:
    is_open, front_matter = False, _FRONT_MATTER.match(text)
    for line in re.compile(r".*\n|.+").finditer(text, front_matter.end() if front_matter else 0):
        is_fence = bool(_FENCE.match(line[0]))
        yield _Line(line.start(), line[0], is_open or is_fence)
        is_open ^= is_fence


def _numbered_sections(lines: list[_Line]) -> list[Span]:
    """Each up to the next heading of its level or a higher one."""
    spans: list[Span] = []
    level = 0
    for line in lines:
        depth = 0 if line.is_aside else len(line.text) - len(line.text.lstrip("#"))
        if level and not 0 < depth <= level:
            spans[-1] = spans[-1][0], line.end
        elif level := depth if _NUMBERED_HEADING.match(line.text) else 0:
            spans.append((line.start, line.end))
    return spans


def _items(lines: list[_Line]) -> list[Span]:
    """Each with what is indented under it. A list of single words goes whole, with the line that leads into it."""
    spans: list[Span] = []
    item, in_examples = None, False
    for before, line in pairwise([_Line(0, "", False), *lines]):
        if not line.text.strip():
            continue
        words = _unmarked(line.text)
        is_example = line.opens_an_item and len(words.split()) <= _MOST_WORDS_OF_AN_EXAMPLE and words[-1:].isalnum()
        is_inside = item and (line.indent > item.indent + line.opens_an_item or line.runs_on_from(before))
        if item and (is_inside or (in_examples and is_example)):
            spans[-1] = spans[-1][0], line.end
        elif item := line if line.opens_an_item else None:
            in_examples = is_example and words.islower() and before.is_prose and before.text.rstrip().endswith(":")
            spans.append((before.start if in_examples else line.start, line.end))
    return spans


def _paragraphs(lines: list[_Line]) -> list[Span]:
    """Lines that each hold whole sentences count apart, as in a list without marks. So do a table's rows."""
    headers = {before.start for before, line in pairwise(lines) if _TABLE_RULER.match(line.text)}
    spans = []
    for is_prose, group in groupby(lines, lambda line: line.is_prose and line.start not in headers):
        block = list(group) if is_prose else []
        is_wrapped = any(line.runs_on_from(before) for before, line in pairwise(block))
        spans += [(block[0].start, block[-1].end)] if is_wrapped else [(line.start, line.end) for line in block]
    return spans
