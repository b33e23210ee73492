"""What was read: counts, and a few votes spelt out so that a misread file is obvious."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from prefaudit.text import counted, excerpt, listed, map_option, short_names, tallied
from prefaudit.votes.arrays import distinct, first_rows, joint_codes
from prefaudit.votes.examples import example
from prefaudit.votes.finished import chosen_fields
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import judges
from prefaudit.votes.pseudonyms import hide_addresses

_FEW_SKIPPED = 0.1


@dataclass(frozen=True)
class Overview:
    rows: int
    rows_used: int
    skipped: dict[str, int]
    skipped_answers: dict[str, int]
    votes: int
    decisive: int
    ties: int
    both_bad: int
    annotators: int
    judges: list[str]
    """The annotators who are taken for LLM judges."""
    criteria: list[str]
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
    could_fill: dict[str, list[str]]
    """For each empty role, the unused columns that could fill it."""
    notes: list[str]
    examples: list[dict[str, Any]]

    @classmethod
    def of(cls, log: VoteLog) -> "Overview":
        provenance, work = log.provenance, log.ordinary
        decisive, both_bad = log.count(log.decisive), log.count(log.both_bad)
        rows_used = provenance.ratings or provenance.rows_used or len(log)
        orders = log.column("display_order").unique()
        return cls(
            rows=rows_used + sum(provenance.skipped.values()),
            rows_used=rows_used,
            skipped=provenance.skipped,
            skipped_answers=provenance.skipped_answers,
            votes=log.votes,
            decisive=decisive,
            ties=log.votes - decisive - both_bad,
            both_bad=both_bad,
            annotators=_named(log, "annotator"),
            judges=list(map(hide_addresses, judges(log))),
            criteria=list(map(hide_addresses, log.column("criterion").dropna().unique()))
            if log.has("criterion")
            else [],
            items=len(work.item_names),
            prompts=_named(work, "prompt"),
            gold=log.count(log.gold),
            twins=log.count(log.twin),
            repeats=work.repeats,
            regime=work.regime,
            order=orders[0] if len(orders) == 1 else "mixed",
            simulated=provenance.simulated,
            files=[hide_addresses(Path(file).name) for file in provenance.files],
            formats=provenance.formats,
            columns={role: hide_addresses(name) for role, name in provenance.columns.items()},
            unused_columns=list(map(hide_addresses, provenance.unused)),
            could_fill={role: list(map(hide_addresses, names)) for role, names in provenance.could_fill.items()},
            notes=provenance.notes,
            examples=[example(log, row) for row in _example_rows(log)],
        )

    def to_dict(self, *, examples: bool = True) -> dict[str, Any]:
        """Without `examples` their key stays, and is empty."""
        return asdict(self) | ({} if examples else {"examples": []})

    def describe(self) -> str:
        undecided = counted(self.ties, "tie") + (f", {self.both_bad:,} both bad" if self.both_bad else "")
        parts = [
            f"{counted(self.votes, 'simulated vote' if self.simulated else 'vote')} ({undecided})",
            *([f"by {counted(self.annotators, 'annotator')}"] if self.annotators else []),
            f"on {counted(self.items, 'item' if self.regime == 'arena' else 'response')}",
            *([f"and {counted(self.prompts, 'prompt')}"] if self.prompts else []),
        ]
        sentences = [f"{' '.join(parts)}."]
        if self.criteria:
            sentences.append(
                f"{'Criteria' if self.criteria[1:] else 'Criterion'}: {listed(short_names(self.criteria), 12)}."
            )
        if self.judges:
            taken = "Taken for LLM judges" if self.judges[1:] else "Taken for an LLM judge"
            overrule = "" if self.simulated else " (--person NAME or --judge NAME corrects this)"
            sentences.append(f"{taken}: {listed(short_names(self.judges), 12)}{overrule}.")
        return " ".join(sentences)

    @property
    def fields(self) -> dict[str, str]:
        """For a chosen and rejected file, which of the two each side stands for."""
        return chosen_fields(self.columns)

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
        return " ".join([account, *self.cautions])

    @property
    def doubts(self) -> list[str]:
        """What a reader should know before trusting any verdict. Most logs have a few rows that are skipped."""
        skipped = self.rows - self.rows_used
        many = [f"{skipped:,} of {self.rows:,} rows were skipped."] if skipped > _FEW_SKIPPED * self.rows else []
        return [*many, *self.cautions]

    @property
    def cautions(self) -> list[str]:
        """What may have been misread or left out, apart from rows."""
        ways = []
        for role, names in self.could_fill.items():
            options = [map_option(role, name) for name in names]
            if role == "left_text":
                rights = [map_option("right_text", name) for name in self.could_fill.get("right_text", ())]
                options = list(map(" ".join, zip(options, rights, strict=False)))
            if role != "right_text":
                ways.append(listed(options, joiner="or"))
        spare = f"Unused columns that could fill a role, and so change the results: {'; '.join(ways)}."
        return [*self.notes, *([spare] if ways else [])]


def _named(log: VoteLog, column: str) -> int:
    return distinct(log.codes(column)[log.filled(column)])


def _example_rows(log: VoteLog) -> list[int]:
    """The first vote of each outcome, made up to three with the first rows."""
    firsts = first_rows(joint_codes(log.left_credit)).tolist()
    return sorted(list(dict.fromkeys([*firsts, *range(min(3, len(log)))]))[:3])
