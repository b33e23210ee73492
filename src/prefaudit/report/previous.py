"""An earlier report on the same campaign, read from the report.json that any release wrote."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, PositiveInt, ValidationError

from prefaudit import files
from prefaudit.audits.core.decision import CLEAR_ALPHA
from prefaudit.audits.core.finding import Verdict
from prefaudit.audits.core.looks import LaterLook, Standing, flagged_rows
from prefaudit.errors import InputError
from prefaudit.readers.io.private_key import private_key_beside
from prefaudit.readers.limits import MOST_BYTES
from prefaudit.stats.sequential import level_at
from prefaudit.text import excerpt, listed, map_option
from prefaudit.votes.fingerprints import sample_fingerprints, share_held
from prefaudit.votes.log import VoteLog

_JSON_FILE = "report.json"


class Look(BaseModel, frozen=True):
    """Where a report stands among those on one campaign. Every report stores it for the next."""

    number: PositiveInt
    first_votes: PositiveInt
    votes_seen: PositiveInt
    """At all the looks so far, with any that have since been taken out of the log."""
    fingerprint_columns: list[str] = []
    fingerprints: list[str] = []

    @property
    def growth(self) -> float:
        return self.votes_seen / self.first_votes

    @property
    def alpha(self) -> float:
        """The chance that one end of this look's intervals may miss, as for a clear."""
        return (CLEAR_ALPHA if self.number == 1 else level_at(CLEAR_ALPHA, self.growth)) / 2

    @classmethod
    def first(cls, log: VoteLog) -> Self:
        columns, fingerprints = sample_fingerprints(log)
        votes = max(1, log.votes)
        return cls(
            number=1, first_votes=votes, votes_seen=votes, fingerprint_columns=columns, fingerprints=fingerprints
        )


class _Row(BaseModel):
    name: str
    verdict: Verdict | None = None


class StoredFinding(BaseModel):
    verdict: Verdict
    tables: dict[str, list[_Row]] = {}
    criteria: dict[str, "StoredFinding"] = {}

    @property
    def standing(self) -> Standing:
        rows = ((table, row.name, row.verdict) for table, rows in self.tables.items() for row in rows)
        return Standing(self.verdict, flagged_rows(rows))


class _Log(BaseModel):
    votes: PositiveInt
    annotators: int
    columns: dict[str, str] = {}


class _Score(BaseModel):
    item: str
    score: float | None
    criterion: str = ""


class StoredReport(BaseModel):
    schema_version: Literal[1]
    log: _Log
    thresholds: dict[str, float]
    findings: dict[str, StoredFinding]
    scores: list[_Score]
    look: Look | None = None
    """Reports of release 0.2.0 have none."""


@dataclass(frozen=True)
class Previous:
    report: StoredReport
    key: Mapping[str, str]
    """From its pseudonyms to their ids. It is empty if there are none, or if their file is not beside the report."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """From a report's folder, or from one of its files."""
        file = path / _JSON_FILE if path.is_dir() else path.with_suffix(".json") if path.suffix == ".html" else path
        if not file.is_file():
            raise InputError(f"There is no earlier report at {file}. For a campaign's first audit, drop --previous.")
        try:
            content = files.read_bytes(file, MOST_BYTES)
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
        return cls(_parse(content, str(file)), private_key_beside(file))

    @classmethod
    def of(cls, document: Mapping[str, Any], key: Mapping[str, str]) -> Self:
        return cls(_parse(json.dumps(document).encode(), "previous"), key)

    def followed_by(self, log: VoteLog) -> tuple[Look, int]:
        """The look that this log makes, and about how many of the earlier votes it no longer has."""
        self._check_columns(log)
        votes = self.report.log.votes
        last = self.report.look or Look(number=1, first_votes=votes, votes_seen=votes)
        held = share_held(log, last.fingerprint_columns, last.fingerprints) if last.fingerprints else 1.0
        kept = min(round(held * votes), log.votes)
        if 2 * kept < votes:
            raise InputError(
                f"This log lacks {'most' if kept else 'all'} of the {votes:,} votes behind the previous report. "
                "--previous needs the campaign so far: give every batch, read with the same options as before."
            )
        counts = {"number": last.number + 1, "first_votes": last.first_votes}
        return Look.first(log).model_copy(
            update=counts | {"votes_seen": last.votes_seen + log.votes - kept}
        ), votes - kept

    def _check_columns(self, log: VoteLog) -> None:
        """A forgotten --map would take away the flags that rest on its column."""
        unused = set(log.provenance.unused) - set(log.provenance.columns.values())
        if dropped := {role: name for role, name in self.report.log.columns.items() if name in unused}:
            uses = listed([f"{excerpt(name)} as {excerpt(role)}" for role, name in dropped.items()])
            options = " ".join(map_option(excerpt(role), name) for role, name in dropped.items())
            raise InputError(
                f"The previous report read {uses}, and this one would not. Add {options}, "
                "or drop --previous to start afresh."
            )

    def later_look(self, look: Look, thresholds: Mapping[str, float]) -> LaterLook:
        earlier = {
            (name, criterion): each.standing
            for name, finding in self.report.findings.items()
            if self.report.thresholds.get(name) == thresholds.get(name)
            for criterion, each in (finding.criteria or {"": finding}).items()
        }
        return LaterLook(look.growth, earlier)


def _parse(content: bytes, source: str) -> StoredReport:
    try:
        return StoredReport.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("schema_version",) and isinstance(problem["input"], int):
            raise InputError(f"{source} has format version {problem['input']}. Upgrade prefaudit.") from None
        where = excerpt(".".join(map(str, problem["loc"][:2])) or "the file")
        raise InputError(
            f"{source} is not a report.json as `audit` writes it ({where}: {excerpt(problem['msg'])})."
        ) from None
