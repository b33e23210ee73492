"""Do the same annotators vote differently in the second half of the campaign?"""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.annotators.timing.change import Change
from prefaudit.audits.annotators.timing.check import MORE_VOTES, Advice, Remarks
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import VERDICTS, Verdict, worst
from prefaudit.stats.length import longer_side, longer_wins
from prefaudit.stats.metric import Metric
from prefaudit.text import listed
from prefaudit.votes.arrays import joint_codes


@dataclass(frozen=True)
class Drift:
    changes: dict[str, Change]
    has_guidelines: bool

    @classmethod
    def of(cls, context: Context) -> "Drift | None":
        log, time = context.log, context.log.column("time")
        # A new guideline is meant to change the votes, so each one has its own two halves.
        guideline = log.codes("guideline")
        middle = time.groupby(guideline).transform("median") if guideline.any() else time.median()
        late, rows = (time > middle).to_numpy(), time.notna().to_numpy() & ~log.twin
        who = joint_codes(log.annotator, guideline)
        outcomes = {
            "ties": (1.0 - log.decisive, rows & ~log.both_bad, None),
            "left wins": (log.left_credit, rows & log.decisive & log.shown, np.ones(len(log))),
            "longer wins": (longer_wins(log), rows, longer_side(log)),
        }
        measured = {"agreement": Change.in_agreement(context, who, late, rows)} | {
            name: Change.of(context, who, late, np.where(counts, outcome, np.nan), towards)
            for name, (outcome, counts, towards) in outcomes.items()
        }
        changes = {name: change for name, change in measured.items() if change}
        if "left wins" in changes and log.equals("display_order", "randomised").all():
            changes["left wins"] = replace(changes["left wins"], is_randomised=True)
        return cls(changes, bool(guideline.any())) if changes else None

    def _verdicts(self, rule: DecisionRule) -> dict[str, Verdict]:
        return {name: change.verdict(rule, only_a_fall=False) for name, change in self.changes.items()}

    def decide(self, rule: DecisionRule) -> Verdict:
        return worst(self._verdicts(rule).values())

    def describe(self, rule: DecisionRule) -> Remarks:
        words = {
            name: f"{name} {'rose' if change.overall.value > 0 else 'fell'} by {change.points}"
            for name, change in self.changes.items()
        }
        verdicts = self._verdicts(rule)
        moved = [words[name] for name, verdict in verdicts.items() if verdict == "flag"]
        nearest = min(verdicts, key=lambda name: (VERDICTS.index(verdicts[name]), self.changes[name].overall.p_value()))
        doubtful = [words[name] for name, change in self.changes.items() if change.is_in_doubt(rule)]
        if moved:
            advice = Advice(
                "Find out whether the annotators' instructions or habits changed before you pool the two halves.",
                "show some early pairs again, to see which half today's votes follow",
            )
        elif doubtful:
            advice = Advice(
                "Read some early and late pairs, to see whether they differ.", "show some early pairs again"
            )
        else:
            advice = MORE_VOTES
        span = "each guideline's votes" if self.has_guidelines else "the campaign"
        return Remarks(
            {
                f"drift_{name.replace(' ', '_')}": Metric.of(f"Drift in {name}", "points", change.overall)
                for name, change in self.changes.items()
            },
            f"From the first half of {span} to the second, among the same annotators, {listed(moved)}.",
            advice,
            self.changes[nearest].gauge(f"Change in {nearest} over time", rule, only_a_fall=False),
            doubt=f"later in the campaign, {listed(doubtful)}" if doubtful else "",
        )
