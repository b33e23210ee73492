"""The things to act on after one audit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from prefaudit.actions.missed_gold import missed_gold
from prefaudit.actions.panel import Panel
from prefaudit.actions.review import review
from prefaudit.actions.review_key import ReviewTable
from prefaudit.actions.scorecard import scorecard
from prefaudit.actions.wrong_gold import GoldCheck, check_gold
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.finding import Finding


@dataclass(frozen=True, eq=False)
class Actions:
    """Each table is made on first use, since many callers want only the findings."""

    panels: list[Panel] = field(default_factory=list)
    key: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, contexts: Mapping[str, Context], findings: Mapping[str, Finding], key: Mapping[str, str]) -> "Actions":
        return cls([Panel.of(context, criterion, findings) for criterion, context in contexts.items()], key)

    @cached_property
    def _gold(self) -> list[GoldCheck]:
        return list(map(check_gold, self.panels))

    @cached_property
    def annotators(self) -> pd.DataFrame:
        return scorecard(self.panels, self._gold, self.panels[0].log.provenance.skips if self.panels else {})

    @cached_property
    def review(self) -> ReviewTable:
        return review(self.panels, self._gold, self.key)

    @cached_property
    def missed_gold(self) -> pd.DataFrame:
        return missed_gold(self.panels, self._gold, self.key)
