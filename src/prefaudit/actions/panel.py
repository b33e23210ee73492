"""The votes on one criterion, with what the audits concluded about those who cast them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.finding import Finding, Row
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.log import VoteLog

_OF_CONDUCT = ("annotators", "collusion")
"""The votes that these list are not to be relied on."""
_OF_JUDGES = ("position", "length", "agreement", "judges")
_NOT_OF_VOTERS = ("subsets", "guidelines", "weeks", "groups", "others", "gold_most_often_missed", "scores_without_them")


@dataclass(frozen=True, eq=False)
class Panel:
    log: VoteLog
    """People and judges, without copied rows."""
    lead: Floats
    """For each vote, the held-out reward model's log-odds that left wins; 0 where it has no say."""
    form_lead: Floats
    """The same from the model that sees only surface features."""
    discounted: Mask
    """The votes that are shown to be careless or collusive."""
    remarks: dict[str, list[tuple[str, Row]]]
    """By annotator: each audit that names them, with its row."""

    @classmethod
    def of(cls, context: Context, criterion: str, findings: Mapping[str, Finding]) -> "Panel":
        log = context.everyone
        findings = {name: finding.criteria.get(criterion, finding) for name, finding in findings.items()}
        lead, form_lead = np.zeros((2, len(log)))
        # Whoever leaves these audits out does not want to wait for a reward model.
        if len(context.log) and findings.keys() & {"annotators", "reward_model"}:
            lead[log.places_of(context.log)] = context.model_lead
            if "phrases" in findings and findings["phrases"].verdict == "flag":
                # What a stock phrase adds cannot be told from the rest.
                form_lead = lead
            elif (models := context.reward_models) and models.surface:
                form_lead[log.places_of(models.log)] = models.surface.cross_fitted
        listed = [rows for name in _OF_CONDUCT if name in findings for rows in findings[name].votes.values()]
        discounted = np.isin(log.numbering, np.concatenate(listed)) if listed else np.zeros(len(log), dtype=bool)
        remarks: dict[str, list[tuple[str, Row]]] = {}
        for audit, row in _rows_on_voters(findings):
            remarks.setdefault(row.name, []).append((audit, row))
        return cls(log, lead, form_lead, discounted, remarks)

    @cached_property
    def flagged(self) -> set[str]:
        return {name for name, rows in self.remarks.items() if any(row.verdict == "flag" for _, row in rows)}

    @cached_property
    def labelling(self) -> Mask:
        """The votes from which labels are made: the people's, or the judges' if there are no people."""
        return ~self.log.by_judge | self.log.by_judge.all()

    @cached_property
    def trusted(self) -> Mask:
        return self.labelling & ~self.discounted

    @cached_property
    def pair_lead(self) -> Floats:
        """By pair, for its first response."""
        return self._by_pair(self.lead)

    @cached_property
    def pair_merit(self) -> Floats:
        """The same without what length and form explain.

        A model learns its voters' biases. The votes that it doubts for those are the ones that resisted them, and
        further votes would only overturn good labels.
        """
        lead, has_say = self.pair_lead, self.pair_lead != 0
        longer = np.nan_to_num(np.subtract(*np.log1p(self.log.numbers("length"))))
        form = np.column_stack([self._by_pair(self.form_lead), self._by_pair(longer)])
        merit = lead - form @ np.linalg.lstsq(form[has_say], lead[has_say])[0] if has_say.any() else lead
        return np.where(merit * lead > 0, merit, 0).round(6)

    def _by_pair(self, for_left: Floats) -> Floats:
        log, for_left = self.log, for_left * (self.lead != 0)
        total = np.bincount(log.response_pair, np.where(log.first_is_left, for_left, -for_left))
        return total / np.maximum(np.bincount(log.response_pair, self.lead != 0), 1)

    def once_each(self, rows: Mask) -> Floats:
        """Weights for these votes, by which someone who saw a pair several times has one say on it."""
        log = self.log
        if not (log.knows_responses and log.has("annotator")):
            return log.weight * rows
        single = rows & log.filled("annotator") & (log.weight == 1)
        times = np.bincount(log.annotator_and_pair, single)[log.annotator_and_pair]
        return log.weight * rows / np.where(single, times, 1)


def _rows_on_voters(findings: Mapping[str, Finding]) -> Iterator[tuple[str, Row]]:
    for audit, finding in findings.items():
        for table, rows in finding.tables.items():
            is_conduct = audit in (*_OF_CONDUCT, "controls") and table not in _NOT_OF_VOTERS
            if is_conduct or (audit in _OF_JUDGES and table == "judges"):
                # A busy person is tested apart for leans that the whole panel may share, which is no fault of theirs.
                yield from ((audit, row) for row in rows if row.note != "person" and (row.verdict or row.note))
