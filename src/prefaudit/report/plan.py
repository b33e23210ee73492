"""A plan as plan.html, plan.json, plan.yaml and a terminal summary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from prefaudit.audits.core.finding import CurveChart
from prefaudit.report import plan_refusals, plan_steps, plan_wording
from prefaudit.report.saving import Document
from prefaudit.report.study_charts import study_pictures
from prefaudit.report.templating import fill
from prefaudit.simulator.scenario_file import dump_scenario
from prefaudit.simulator.schema import Scenario
from prefaudit.stats.metric import Metric
from prefaudit.studies.plan.choices import CHOICES, describe
from prefaudit.studies.plan.planning import Plan
from prefaudit.studies.plan.rounds import idle_days, rounds_of
from prefaudit.studies.plan.rules import Refusal
from prefaudit.studies.plan.unknowns import Doubt
from prefaudit.text import printable


@dataclass(frozen=True, repr=False)
class PlanReport(Document):
    """The result of `prefaudit.plan`.

    Attributes
    ----------
    scenario : Scenario
        The scenario with the chosen protocol and budget, for `design` or `simulate`.
    quality : Metric
        The forecast for the goal. `low` and `high` hold 95% of campaigns or, for a power, are its 95% interval.
    delivery : dict of str to Metric
        The votes that are `paid`, `thrown_out`, `delivered`, on `controls` and `usable`, the `days` of labelling, and
        the people who are `honest_removed` and `careless_removed`. `low` and `high` hold 95% of campaigns.
    headline : str
        The outcome in a sentence.
    plan : Plan
        The whole forecast, and each change that the search tried.
    """

    FILES = ("plan.html", "plan.json", "plan.yaml")

    plan: Plan
    inputs: list[Path] = field(default_factory=list)

    @property
    def scenario(self) -> Scenario:
        return self.plan.chosen

    @property
    def quality(self) -> Metric:
        return self.plan.forecast.quality

    @property
    def delivery(self) -> dict[str, Metric]:
        return self.plan.forecast.delivery

    @property
    def headline(self) -> str:
        return plan_wording.headline(self.plan)

    @property
    def _protocols(self) -> list[tuple[str, str, str]]:
        before, after = describe(self.plan.start), describe(self.plan.chosen)
        return [(title, before[name], after[name]) for name, title in CHOICES.items()]

    def _json_body(self) -> dict[str, Any]:
        plan, result = self.plan, self.plan.forecast
        metrics = {
            name: getattr(result, name)
            for name in ("quality", "mean", "days", "gain", "next_tenth", "ceiling", "saving")
        }
        return {
            "simulated": True,
            "headline": self.headline,
            "notes": plan_refusals.refusals(plan) + plan_wording.cautions(plan),
            "goal": plan.goal.name,
            "target": plan.target,
            "reach": plan.reach,
            "budget": plan.chosen.protocol.budget,
            "protocol": describe(plan.chosen),
            **{name: metric and metric.to_dict() for name, metric in metrics.items()},
            "delivery": {name: metric.to_dict() for name, metric in result.delivery.items()},
            "rounds": rounds_of(plan.chosen),
            "idle_days": idle_days(plan.chosen),
            "before": {
                "protocol": describe(plan.start),
                "delivery": {name: metric.to_dict() for name, metric in result.delivery_before.items()},
                "rounds": rounds_of(plan.start),
                "idle_days": idle_days(plan.start),
            },
            "dropped": list(map(_refusal, plan.dropped)),
            "objections": list(map(_refusal, plan.objections)),
            "steps": [step._asdict() for step in plan_steps.steps(plan)],
            "curves": {
                name: [{"budget": budget, **metric.to_dict()} for budget, metric in points]
                for name, points in result.curves.items()
            },
            "tried": [
                {
                    "change": each.change,
                    "gain": each.gain and each.gain.to_dict(),
                    "kept": each.is_kept,
                    "hangs_on": _doubt(each.doubt),
                    "refused": each.refusal and _refusal(each.refusal),
                    "needs": each.need,
                }
                for each in plan.tried
            ],
            "uncertain": plan.uncertain,
            "assumed_by_fit": [
                {
                    "key": each.assumed.key,
                    "value": each.assumed.value,
                    "at": each.at,
                    "settings": each.assumed.moves(each.at),
                    "quality": each.quality and each.quality.value,
                    "change": each.change and each.change.to_dict(),
                    "matters": each.matters,
                }
                for each in plan.otherwise
            ],
            "scenario": plan.chosen.model_dump(),
        }

    def to_html(self) -> str:
        plan = self.plan
        chart = CurveChart(
            "Quality against cost",
            "Budget",
            plan.goal.label,
            plan.forecast.curves,
            doubling=True,
            reference=plan.target,
        )
        return fill(
            "plan.html",
            plan=plan,
            headline=self.headline,
            findings=plan_wording.findings(plan),
            cautions=plan_wording.cautions(plan),
            protocols=self._protocols,
            deliveries=plan_wording.deliveries(plan),
            refusals=plan_refusals.refusals(plan),
            steps=plan_steps.steps(plan),
            remark=plan_refusals.remark,
            pictures=study_pictures([chart]),
        )

    def contents(self) -> Mapping[str, bytes]:
        return {**super().contents(), self.FILES[2]: dump_scenario(self.scenario).encode()}

    def summary(self) -> Group:
        table = Table("", "yours", "the plan", box=None, header_style="bold", pad_edge=False)
        for title, before, after in self._protocols:
            table.add_row(title, before, Text(after, "bold" if after != before else ""))
        table.add_row()
        for title, *cells in plan_wording.deliveries(self.plan):
            table.add_row(title, *(f"{value} ({ends})" if ends else value for value, ends in cells))
        notes = plan_refusals.refusals(self.plan) + plan_wording.cautions(self.plan)
        return Group(
            Text(self.headline, "bold"),
            Text("These campaigns are simulated. The table's ranges hold 95% of them."),
            "",
            table,
            "",
            *(Text(f"{title}: {words}") for title, words in plan_wording.findings(self.plan)),
            "",
            *(Text(printable(note)) for note in notes),
            Text("The page says how to carry the plan out."),
        )


def _doubt(doubt: Doubt | None) -> dict[str, Any] | None:
    return {"key": doubt.assumed.key, "at": doubt.at} if doubt else None


def _refusal(refusal: Refusal) -> dict[str, Any]:
    return {
        "choice": refusal.rule.choice,
        "rule": refusal.rule.words,
        "reason": refusal.reason,
        "honest_removed": refusal.honest,
        "careless_removed": refusal.careless,
        "hangs_on": _doubt(refusal.doubt),
    }
