"""What the audits of one log share: its votes, the user's settings, and models that are fitted once."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from prefaudit.matching.rows import HeldOut
from prefaudit.progress import Progress, silent
from prefaudit.ranking.leaderboard import Leaderboard, leaderboard
from prefaudit.reward.models import RewardModels, fit_reward_models, sample, trainable
from prefaudit.reward.options import RewardOptions
from prefaudit.reward.phrases import Phrases, find_phrases
from prefaudit.reward.proxies import Proxy, proxies, users_models
from prefaudit.reward.words import Words
from prefaudit.stats.accuracy import credit
from prefaudit.stats.agreement import from_others
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.copies import copied, repeated_rows
from prefaudit.votes.finished import is_finished
from prefaudit.votes.log import VoteLog
from prefaudit.votes.token_counts import TokenCounts

T = TypeVar("T")
Role = Literal["whole", "slice", "people", "judge", "people and judge"]

_LOG_ODDS_PER_PEER = 0.5


@dataclass(frozen=True, eq=False)
class Context:
    """The votes on one criterion, and the models that are fitted to them once for all the audits.

    Each view of the votes is narrower than the last: `recorded`, `everyone`, `people` and `log`.
    """

    recorded: VoteLog
    """Every row."""
    reward_options: RewardOptions = field(default_factory=RewardOptions)
    progress: Progress = silent
    may_have_copies: bool = True
    parent: "Context | None" = None
    """The context that this one is a part of."""
    role: Role = "whole"
    """A slice, such as a subset or a week, borrows its parent's models. The other parts fit their own."""
    probes: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Each reward model's scores for twins, as `score_log` returns them. They are of the whole file, in any part."""
    count_tokens: Callable[[VoteLog], TokenCounts] | None = None
    """Given where the user has named a trainer's limit."""
    test: Sequence[HeldOut] = ()
    """The test sets to look for among these votes."""
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def once(self, measure: Callable[["Context"], T]) -> T:
        """For what many parts ask of the whole."""
        if measure not in self._memory:
            self._memory[measure] = measure(self)
        return self._memory[measure]

    def within(self, log: VoteLog, rows: Mask) -> "Context":
        return replace(self, recorded=log.select(rows), parent=self, role="slice", may_have_copies=False)

    def apart(self, log: VoteLog, rows: Mask) -> "Context":
        """As if these were the only votes in the file."""
        role: Role = "judge" if log.by_judge[rows].all() else "people"
        return replace(self, recorded=log.apart(rows), parent=self, role=role, may_have_copies=False)

    def with_judge(self, rows: Mask) -> "Context":
        """The people, with the judge who cast these rows of `everyone` taken for one more of them."""
        return replace(self.apart(self.everyone, rows | ~self.everyone.by_judge), role="people and judge")

    @property
    def whole(self) -> "Context | None":
        """The context whose models a slice borrows."""
        return self.parent if self.role == "slice" else None

    @cached_property
    def repeated_rows(self) -> dict[str, Mask]:
        """Of `recorded`. In a small part, a few honest repeats would agree by chance and pass for copies."""
        if self.whole is None:
            return repeated_rows(self.recorded)
        places = self.whole.recorded.places_of(self.recorded)
        return {kind: rows[places] for kind, rows in self.whole.repeated_rows.items()}

    @cached_property
    def token_counts(self) -> TokenCounts | None:
        """Of `recorded`."""
        if self.whole is None:
            return self.count_tokens(self.recorded) if self.count_tokens else None
        counts = self.whole.token_counts
        return counts and counts.take(self.whole.recorded.places_of(self.recorded))

    @cached_property
    def everyone(self) -> VoteLog:
        """Without copied rows and repeated clicks."""
        log = self.recorded
        return log.apart(~copied(log, self.repeated_rows)) if self.may_have_copies else log

    @property
    def people(self) -> VoteLog:
        """Without LLM judges, unless there is nobody else."""
        return self.everyone if self.role == "people and judge" else self.everyone.people

    @cached_property
    def log(self) -> VoteLog:
        """What most audits judge: without the pairs that have one text on both sides, unless those are controls."""
        log = self.people
        different = ~log.identical | log.gold | log.twin
        return log if different.all() else log.select(different) if self.whole else log.apart(different)

    @property
    def regime(self) -> str:
        return (self.whole or self).log.ordinary.regime

    @property
    def is_finished(self) -> bool:
        """Whether nobody can be asked for more of these votes, so that advice must work with those at hand."""
        return is_finished(self.recorded)

    @property
    def can_be_predicted(self) -> bool:
        """Whether the log has anything for a reward model to go on."""
        log, named = self.log, self.reward_options.surface or self.reward_options.content
        return bool(named or log.score_names) or log.has("left_length") or self.regime == "arena"

    @cached_property
    def _own_words(self) -> Words:
        return Words(sample(trainable(self.log)))

    @property
    def words(self) -> Words:
        """A part borrows those of the whole, which in a large log cover only a sample of its votes."""
        return self.parent.words if self.parent and self.role in ("slice", "people") else self._own_words

    @cached_property
    def phrases(self) -> Phrases | None:
        return find_phrases(self.log.informative, self.words) if self.log.has("left_text") else None

    @cached_property
    def users_models(self) -> dict[str, Proxy]:
        return users_models(self.log)

    @property
    def users_scores(self) -> Proxy | None:
        """The first model's, which the audits of a single model judge."""
        return next(iter(self.users_models.values()), None)

    @cached_property
    def favoured_phrases(self) -> dict[str, Phrases]:
        """For each of the user's models, the phrases that win or lose its picks. The votes have no part in them."""
        found = {
            name: find_phrases(scores.log, self.words, (np.sign(scores.gaps) + 1) / 2)
            for name, scores in (self.users_models if self.log.has("left_text") else {}).items()
        }
        return {name: phrases for name, phrases in found.items() if phrases}

    @cached_property
    def reward_models(self) -> RewardModels | None:
        if self.whole is None:
            return fit_reward_models(self.log, self.reward_options, self.progress, words=self._own_words)
        models = self.whole.reward_models
        return models and models.take(np.isin(models.log.numbering, self.log.numbering))

    @cached_property
    def proxies(self) -> dict[str, Proxy]:
        return proxies(self.users_scores, self.reward_models)

    @cached_property
    def leaderboard(self) -> Leaderboard | None:
        """None where items have no common scale."""
        if not len(self.people.ordinary) or self.regime == "rlhf":
            return None
        self.progress("Fitting scores")
        return leaderboard(self.people)

    @cached_property
    def model_lead(self) -> Floats:
        """For each vote, the held-out reward model's log-odds that left wins; 0 where it has no say."""
        if self.whole:
            return self.whole.model_lead[self.whole.log.places_of(self.log)]
        people = self.parent if self.role == "people and judge" else None
        log, models, lead = self.log, None if people else self.reward_models, np.zeros(len(self.log))
        # The people's scores owe nothing to a judge, and in a very large log next to nothing to any one vote.
        if (people or (models and models.sampled_rows)) and (board := (people or self).leaderboard):
            left, right = board.ungraded_scores.reindex(log.item_names).to_numpy()[log.items]
            lead = np.nan_to_num(left - right) * ~log.twin * ~log.gold
        if models:
            lead[log.places_of(models.log)] = models.lead
        return lead.round(6)

    @cached_property
    def expected_side(self) -> Floats:
        """For each vote: 1 where the evidence apart from it favours left, -1 right, 0 neither.

        The evidence is gold, or else other annotators' votes on the pair together with the held-out reward model.
        """
        if self.whole:
            return self.whole.expected_side[self.whole.log.places_of(self.log)]
        log = self.log
        lead = from_others(log, (log.weight * (2 * log.first_credit - 1))[:, None])[:, 0]
        evidence = _LOG_ODDS_PER_PEER * np.where(log.first_is_left, lead, -lead) + self.model_lead
        return np.where(log.twin | log.identical, 0, np.where(log.gold, log.gold_side, np.sign(evidence)))

    @property
    def sampling_note(self) -> str:
        """For the method of an audit that uses `expected_side`."""
        rows = self.reward_models and self.reward_models.sampled_rows
        return f" For speed, the reward model has a say on a random sample of {rows:,} rows." if rows else ""

    @cached_property
    def agrees_with_evidence(self) -> Floats:
        """1 for a decisive vote on the expected side, 0 for one against it, NaN for the rest."""
        judged = self.log.decisive & (self.expected_side != 0)
        return np.where(judged, credit(self.expected_side, self.log.left_credit), np.nan)
