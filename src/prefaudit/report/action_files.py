"""The files that hold an audit's things to act on."""

import codecs
import re
from collections.abc import Mapping
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit.actions.results import Actions
from prefaudit.actions.scorecard import MOST_ANNOTATORS
from prefaudit.actions.suspects import ACTIONS, MOST_PAIRS
from prefaudit.errors import InputError
from prefaudit.readers.io.own_tables import PAGES_FOLDER, REVIEW_FILE, REVIEW_KEY_FILE, SCORECARD_FILE
from prefaudit.report.annotator_page import MEASURES, annotator_page
from prefaudit.report.saving import Document, csv_bytes
from prefaudit.text import listed, short_name
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import LLM_JUDGE

SCHEMA_VERSION = 1
_LEAST_PANEL = 5
"""Among fewer people, the panel's level would give away a colleague's figure."""
_PAIRS_SHOWN = 5


class WithActions(Document):
    """A report that also has things to act on."""

    OPTIONAL = (SCORECARD_FILE, REVIEW_FILE, f"{PAGES_FOLDER}/*.html")
    PRIVATE = (REVIEW_KEY_FILE,)
    actions: Actions

    @property
    def annotators(self) -> pd.DataFrame:
        """The scorecard, with a row for each annotator and criterion. It is empty if the log names nobody."""
        return self.actions.annotators.copy()

    @property
    def review(self) -> pd.DataFrame:
        """The pairs that deserve another look, ranked. `prefaudit.design` takes it, or any of its rows."""
        return self.actions.review.copy()

    @cached_property
    def things_to_act_on(self) -> dict[str, Any]:
        return _outline(self.actions)

    @property
    def action_tables(self) -> dict[str, pd.DataFrame]:
        """By file name: those that the log has the columns for."""
        tables = {SCORECARD_FILE: self.actions.annotators, REVIEW_FILE: self.actions.review}
        return {name: table for name, table in tables.items() if len(table.columns)}

    def contents(self) -> Mapping[str, bytes]:
        return {**super().contents(), **self.action_files()}

    def action_files(self) -> dict[str, bytes]:
        files = {name: _for_a_spreadsheet(table) for name, table in self.action_tables.items()}
        if key := self.actions.review.review_key:
            files[REVIEW_KEY_FILE] = key.model_dump_json().encode() + b"\n"
        return files

    def save(self, directory: str | Path, *, force: bool = False, annotator_pages: bool = False) -> Path:
        """Write the report and, where the log has the columns for them, annotators.csv and review.csv.

        Parameters
        ----------
        directory : str or Path
            The folder to write to. It is made if need be.
        force : bool, default False
            Also replace files that you wrote or edited. An input is never replaced.
        annotator_pages : bool, default False
            Also write a page for each person, with their own figures and the gold that they missed. Whoever reads
            one learns the answers to that gold.

        Returns
        -------
        Path
            The report's page.
        """
        return self.save_with(Path(directory), _pages(self.actions) if annotator_pages else {}, force)


def require_people(*logs: VoteLog) -> None:
    if not any((log.filled("annotator") & ~log.by_judge).any() for log in logs):
        raise InputError(
            "--annotator-pages needs a log that names people. Name their column with --map annotator=COLUMN."
        )


def _for_a_spreadsheet(table: pd.DataFrame) -> bytes:
    content = csv_bytes(pd.DataFrame(table).round(3), SCHEMA_VERSION)
    # Without the mark, Excel does not take the file for UTF-8.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _outline(actions: Actions) -> dict[str, Any]:
    """What the report's own page says of the files."""
    card, review = actions.annotators, actions.review
    return {
        "annotators": card["annotator"].nunique() if len(card) else 0,
        "flagged": card.dropna(subset="verdict")["annotator"].nunique() if len(card) else 0,
        "seats": _seats_of_the_flagged(card),
        "has_review": len(review.columns) > 0,
        "pairs": {action: int((review["action"] == action).sum()) for action in ACTIONS} if len(review) else {},
        "first": _records(review.head(_PAIRS_SHOWN)),
        "has_texts": len(review) > 0 and review["response_a"].notna().any(),
        "most_annotators": MOST_ANNOTATORS,
        "most_pairs": MOST_PAIRS,
    }


def _seats_of_the_flagged(card: pd.DataFrame) -> str:
    """A tool's user 5 is easily taken for seat 5."""
    if not len(card):
        return ""
    flagged = card.dropna(subset=["verdict", "seat"]).drop_duplicates("annotator")
    seated = [
        f"annotator {short_name(name)} had {short_name(seat)}"
        for name, seat in flagged[["annotator", "seat"]].to_numpy(object)
        if name != seat
    ]
    return f"Of those flagged, {listed(seated, 20)}." if seated else ""


def page_name(annotator: str) -> str:
    """Safe on any file system. The digest keeps apart ids that differ only in case, punctuation or script."""
    stem = re.sub(r"[^a-z0-9]+", "-", annotator.lower())[:40].strip("-") or "annotator"
    return f"{PAGES_FOLDER}/{stem}-{blake2b(annotator.encode(errors='replace'), digest_size=6).hexdigest()}.html"


def _pages(actions: Actions) -> dict[str, bytes]:
    require_people(*(panel.log for panel in actions.panels))
    card = actions.annotators[actions.annotators["kind"] != LLM_JUDGE]
    counted = card[list(MEASURES)].notna().mul(card["verdict"].isna(), axis=0)
    is_large = counted.groupby(card["criterion"].fillna("")).transform("sum") >= _LEAST_PANEL
    card = card.assign(**{f"panel_{name}": card[f"panel_{name}"].where(is_large[name]) for name in MEASURES})
    simulated = actions.panels[0].log.provenance.simulated
    rows, missed = _by_annotator(card), _by_annotator(actions.missed_gold)
    return {
        page_name(name): annotator_page(name, own, missed.get(name, []), simulated).encode()
        for name, own in rows.items()
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _by_annotator(table: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for row in _records(table):
        found.setdefault(row["annotator"], []).append(row)
    return found
