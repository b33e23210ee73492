"""What was read: counts, and a few votes spelt out so that a misread file is obvious."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prefaudit.text import counted, excerpt, listed, tallied
from prefaudit.votes.arrays import distinct, first_rows, joint_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import hide_addresses
from prefaudit.votes.schema import Provenance

_EXCERPT = 240


@dataclass(frozen=True)
class Overview:
    rows: int
    rows_used: int
    skipped: dict[str, int]
    skipped_answers: dict[str, int]
    votes: int
    decisive: int
    ties: int
    annotators: int
    items: int
    prompts: int
    gold: int
    twins: int
    repeats: int
    regime: str
    order: str
    simulated: bool
    files: list[str]
    formats: list[str]
    columns: dict[str, str]
    unused_columns: list[str]
    examples: list[dict[str, Any]]

    @classmethod
    def of(cls, log: VoteLog) -> "Overview":
        provenance, work = Provenance.of(log.table), log.ordinary
        decisive = int(log.weight[log.decisive].sum())
        rows_used = provenance.ratings or provenance.rows_used or len(log)
        orders = log.column("display_order").unique()
        return cls(
            rows=rows_used + sum(provenance.skipped.values()),
            rows_used=rows_used,
            skipped=provenance.skipped,
            skipped_answers=provenance.skipped_answers,
            votes=log.votes,
            decisive=decisive,
            ties=log.votes - decisive,
            annotators=_named(log, "annotator"),
            items=len(work.item_names),
            prompts=_named(work, "prompt"),
            gold=int(log.weight[log.gold].sum()),
            twins=int(log.weight[log.twin].sum()),
            repeats=work.repeats,
            regime=work.regime,
            order=orders[0] if len(orders) == 1 else "mixed",
            simulated=provenance.simulated,
            files=[hide_addresses(Path(file).name) for file in provenance.files],
            formats=provenance.formats,
            columns={role: hide_addresses(name) for role, name in provenance.columns.items()},
            unused_columns=list(map(hide_addresses, provenance.unused)),
            examples=[_example(log, row) for row in _example_rows(log)],
        )

    def describe(self) -> str:
        parts = [
            f"{counted(self.votes, 'simulated vote' if self.simulated else 'vote')} ({counted(self.ties, 'tie')})",
            *([f"by {counted(self.annotators, 'annotator')}"] if self.annotators else []),
            f"on {counted(self.items, 'item' if self.regime == 'arena' else 'response')}",
            *([f"and {counted(self.prompts, 'prompt')}"] if self.prompts else []),
        ]
        return f"{' '.join(parts)}."

    @property
    def fields(self) -> dict[str, str]:
        """For a chosen and rejected file, which of the two each side stands for."""
        names = {side: self.columns.get(f"{side}_text", "").lower() for side in ("left", "right")}
        return names if set(names.values()) == {"chosen", "rejected"} else {}

    def column_uses(self) -> list[str]:
        """Ids and prompts that were worked out from the texts have no column of their own."""
        texts, uses = [self.columns.get(role) for role in ("left_text", "right_text")], []
        for role, column in self.columns.items():
            if role == "prompt" and column in texts:
                uses.append(f"the opening that {listed([excerpt(text) for text in texts])} share as prompt")
            elif role not in ("left", "right") or column not in texts:
                uses.append(role if column == role else f"{excerpt(column)} as {role}")
        return uses

    def account_for_rows(self) -> str:
        skipped = f"{self.rows - self.rows_used:,} skipped: {tallied(self.skipped)}" if self.skipped else "none skipped"
        read = f"read as {listed(self.formats)}" if self.formats else "read"
        account = f"{counted(self.rows, 'row')} {read}, {self.rows_used:,} used, {skipped}."
        if self.skipped_answers:
            account += f" Answers left out of the rows used: {tallied(self.skipped_answers)}."
        return account


def _named(log: VoteLog, column: str) -> int:
    return distinct(log.codes(column)[log.filled(column)])


def _example_rows(log: VoteLog) -> list[int]:
    """The first vote of each outcome, made up to three with the first rows."""
    firsts = first_rows(joint_codes(log.left_credit)).tolist()
    return sorted(list(dict.fromkeys([*firsts, *range(min(3, len(log)))]))[:3])


def _example(log: VoteLog, row: int) -> dict[str, Any]:
    vote = log.table.iloc[row].dropna()
    shown = ("prompt", "left", "right", "winner", "left_text", "right_text", "annotator")
    return {"vote": row + 1} | {name: excerpt(vote[name], _EXCERPT) for name in shown if name in vote}
