"""What is new since the previous report on a campaign."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self, get_args

from prefaudit.audits.core.finding import Finding, Verdict
from prefaudit.audits.core.looks import Named, Standing
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.report.previous import Previous, StoredFinding
from prefaudit.text import counted, listed, short_name, short_names
from prefaudit.votes.overview import Overview
from prefaudit.votes.pseudonyms import PSEUDONYM, hide_addresses

Kind = Literal[
    "new_flag",
    "flag_widened",
    "flag_unchecked",
    "flag_narrowed",
    "awaiting_flag",
    "clear_lost",
    "flag_lifted",
    "new_clear",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""The most urgent first."""
_WORDS: dict[Kind, tuple[str, Verdict]] = {
    "new_flag": ("New flag", "flag"),
    "flag_widened": ("Newly named", "flag"),
    "flag_unchecked": ("No longer checked", "inconclusive"),
    "flag_narrowed": ("No longer named", "inconclusive"),
    "awaiting_flag": ("Watch", "inconclusive"),
    "clear_lost": ("No longer clear", "inconclusive"),
    "flag_lifted": ("No longer flagged", "not_measurable"),
    "new_clear": ("Now clear", "clear"),
}


@dataclass(frozen=True)
class Change:
    kind: Kind
    audit: str
    criterion: str
    was: Verdict | None
    """None if the audit was not run."""
    now: Verdict
    names: list[str]
    """The annotators, judges, subsets or the like that the change is about."""
    summary: str

    @property
    def word(self) -> str:
        return _WORDS[self.kind][0]

    @property
    def tone(self) -> Verdict:
        """The verdict whose colour it takes."""
        return _WORDS[self.kind][1]

    @property
    def text(self) -> str:
        is_about_names = self.kind in ("flag_widened", "flag_narrowed")
        told = f"{listed(short_names(self.names), 12)}." if is_about_names else self.summary
        return f"On {short_name(self.criterion)}: {told}" if self.criterion else told

    @property
    def in_brief(self) -> str:
        """For a page, which tells of a new flag in full just below."""
        if self.kind != "new_flag":
            return self.text
        where = [f"On {short_name(self.criterion)}."] if self.criterion else []
        return " ".join([*where, *([f"It names {listed(short_names(self.names), 12)}."] if self.names else [])])


@dataclass(frozen=True)
class News:
    """What changed between two reports. `changes` has the verdicts, and `notes` the rest."""

    look: int
    new_votes: int
    votes_gone: int
    changes: list[Change]
    notes: list[str]

    @classmethod
    def of(
        cls,
        previous: Previous,
        look: int,
        votes_gone: int,
        overview: Overview,
        findings: Mapping[str, Finding],
        thresholds: Mapping[str, float],
        boards: Mapping[str, Leaderboard],
        key: Mapping[str, str] | None,
    ) -> Self:
        before, notes = previous.report, []
        if (joined := overview.annotators - before.log.annotators) > 0:
            notes.append(f"The panel has grown by {counted(joined, 'annotator')}.")
        names = _Names(previous.key, key)
        changes = [
            change
            for name, finding in findings.items()
            for change in _changes(name, finding, before.findings.get(name), names)
        ]
        if key and names.met_unknown:
            notes.append("The earlier private-key.csv is missing, so a pseudonym may now stand for someone else.")
        moved = [name for name, size in thresholds.items() if before.thresholds.get(name, size) != size]
        notes += [f"The threshold has changed for {listed(moved)}."] if moved else []
        for criterion, board in boards.items():
            earlier = {names.now(row.item): row.score for row in before.scores if row.criterion == criterion}
            notes += _board_notes(earlier, board, criterion)
        new_votes = overview.votes - before.log.votes + votes_gone
        return cls(look, new_votes, votes_gone, sorted(changes, key=lambda each: KINDS.index(each.kind)), notes)

    @property
    def flags(self) -> list[str]:
        """The ids of the audits that flag something for the first time."""
        return list(dict.fromkeys(each.audit for each in self.changes if each.tone == "flag"))

    @property
    def unchecked(self) -> list[str]:
        """The ids of the audits that flagged something before, and could not look at it this time."""
        return list(dict.fromkeys(each.audit for each in self.changes if each.kind == "flag_unchecked"))

    @property
    def opening(self) -> str:
        about = "about " if self.votes_gone and self.new_votes else ""
        told = f"This is look {self.look:,} at the campaign, with {about}{counted(self.new_votes, 'new vote')}."
        if self.votes_gone:
            told += f" Of the earlier votes, about {self.votes_gone:,} have been removed or edited."
        return " ".join([told, *self.notes, *([] if self.changes else ["No verdict has changed."])])

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "look"}


class _Names:
    """The earlier report's names as this one shows them. `key` is None if this one shows real names."""

    def __init__(self, earlier_key: Mapping[str, str], key: Mapping[str, str] | None) -> None:
        self._ids = earlier_key
        self._pseudonyms = None if key is None else {real: pseudonym for pseudonym, real in key.items()}
        self.met_unknown = False

    def now(self, name: str) -> str:
        real = self._ids.get(name, name)
        self.met_unknown |= name not in self._ids and bool(PSEUDONYM.fullmatch(name))
        return real if self._pseudonyms is None else self._pseudonyms.get(real, hide_addresses(name))


def _changes(audit: str, finding: Finding, stored: StoredFinding | None, names: _Names) -> Iterator[Change]:
    earlier = (stored.criteria or {"": stored}) if stored else {}
    for criterion, each in (finding.criteria or {"": finding}).items():
        was = earlier[criterion].verdict if criterion in earlier else None
        were_named = earlier[criterion].standing.named if was else ()
        for kind, named in _kinds(was, frozenset((table, names.now(name)) for table, name in were_named), each):
            yield Change(kind, audit, criterion, was, each.verdict, sorted({name for _, name in named}), each.summary)


def _kinds(was: Verdict | None, were_named: Named, finding: Finding) -> Iterator[tuple[Kind, Named]]:
    now, named = finding.verdict, Standing.of(finding).named
    if now == was == "flag":
        moved: dict[Kind, Named] = {"flag_widened": named - were_named, "flag_narrowed": were_named - named}
        yield from ((kind, names) for kind, names in moved.items() if names)
    elif now == "flag":
        yield "new_flag", named
    elif was == "flag":
        yield "flag_unchecked" if now == "not_measurable" else "flag_lifted", were_named
    elif finding.awaiting == "flag":
        yield "awaiting_flag", named
    elif now != was and "clear" in (now, was):
        yield "new_clear" if now == "clear" else "clear_lost", named


def _board_notes(earlier: Mapping[str, float | None], board: Leaderboard, criterion: str) -> list[str]:
    if not earlier:
        return []
    table, where = board.table, f" on {short_name(criterion)}" if criterion else ""
    added = [item for item in table.index if item not in earlier]
    notes = [f"New on the leaderboard{where}: {listed(short_names(added))}."] if added else []
    was, now = next(iter(earlier)), table.index[0]
    if was != now and was in table.index and earlier[was] is not None and table["status"].iloc[0] == "ok":
        notes.append(f"The highest score{where} has passed from {short_name(was)} to {short_name(now)}.")
    return notes
