"""Does the user's reward model predict the votes, and for the labellers' own reasons?"""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from prefaudit.audits.core.audit import SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import VERDICTS, Finding, Row, Verdict
from prefaudit.audits.core.remedies import can_export
from prefaudit.audits.core.wording import how_to_add_scores
from prefaudit.audits.reward.lacks import no_model
from prefaudit.audits.reward.model import exhibits, wording
from prefaudit.audits.reward.model.assessment import Assessment, assess
from prefaudit.audits.reward.model.checks import Checks, check
from prefaudit.errors import NotMeasurable
from prefaudit.reward.models import LEAST_VOTES
from prefaudit.stats.agreement import agreement, answers, comparisons, from_others
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.stats.rates import mean
from prefaudit.text import listed
from prefaudit.votes.log import VoteLog

_MOST_NAMED = 8
_METHOD = (
    "Accuracy is on decisive votes, with half credit for equal scores; score only votes that the model did not train "
    "on. The ceiling is the most that any model could reach, given how often two annotators agree. For reliance, the "
    "scores are turned into chances, on the scale that the votes give to the part of a score that length, style and "
    "phrases do not explain. A trait is overrated if those chances expect more of it than the votes give, so a model "
    "may favour what the labellers favour. A twin is a copy of a reply with one edit, and its gain is the share of "
    "wins that the edit adds. Models are "
    "compared on the votes that both scored."
)


@dataclass(frozen=True)
class _Models:
    by_name: dict[str, Assessment]
    ceiling: Metric | None
    differences: dict[tuple[str, str], Estimate]
    """In accuracy, the better model first."""
    context: Context


@dataclass(frozen=True)
class _Decision:
    verdict: Verdict
    by_name: dict[str, Checks]
    """The worst first."""


def measure(context: Context) -> _Models:
    if not context.log.score_names:
        lack = "The log has no reward model's scores, and --reward-model names no model to score and probe."
        raise NotMeasurable(lack, how_to_add_scores(context.log))
    by_name = {name: assess(context, name, scores) for name, scores in context.users_models.items()}
    if not by_name:
        raise no_model(context, f"It takes {LEAST_VOTES} decisive votes with both scores.")
    differences: dict[tuple[str, str], Estimate] = {}
    for one, other in combinations(by_name, 2):
        if lead := _lead(by_name[one], by_name[other]):
            differences |= {(one, other): lead} if lead.value >= 0 else {(other, one): lead.scaled(-1)}
    return _Models(by_name, _ceiling(next(iter(by_name.values())).log), differences, context)


def _lead(one: Assessment, other: Assessment) -> Estimate | None:
    shared = np.isin(one.log.numbering, other.log.numbering)
    both = one.log.select(shared)
    return mean(both, one.right[shared] - other.right[other.log.places_of(both)]) if shared.any() else None


def _ceiling(log: VoteLog) -> Metric | None:
    """Two votes agree with chance E[p² + (1 - p)²], which by Jensen's inequality limits E[max(p, 1 - p)]."""
    own = answers(log)[:, :2]
    agreeing, compared = comparisons(own, from_others(log, own))
    if not log.knows_responses or log.count(compared > 0) < LEAST_VOTES:
        return None
    rate = agreement(log, agreeing, compared)
    value, low, high = (
        0.5 + math.sqrt(min(1, max(0, 2 * (rate.value + side * min(1, rate.margin())) - 1))) / 2 for side in (0, -1, 1)
    )
    return Metric("Ceiling that agreement implies", "share", value, low, high)


def decide(found: _Models, rule: DecisionRule) -> _Decision:
    each = rule.shared_by(len(found.by_name))
    checks = {name: check(model, found.ceiling, each) for name, model in found.by_name.items()}

    def badness(name: str) -> tuple[int, float]:
        model, own = found.by_name[name], checks[name]
        gauge = exhibits.gauge(model, own, wording.metrics(model, found.ceiling), rule)
        return VERDICTS.index(own.verdict), exhibits.room(gauge)

    order = sorted(checks, key=badness)
    return _Decision(checks[order[0]].verdict, {name: checks[name] for name in order})


def describe(found: _Models, decided: _Decision, rule: DecisionRule) -> Finding:
    name, checks = next(iter(decided.by_name.items()))
    model, several = found.by_name[name], len(found.by_name) > 1
    metrics = {each: wording.metrics(own, found.ceiling) for each, own in found.by_name.items()}
    subject = f"The model {wording.quoted(name)}" if several else "Your reward model"
    summary, advice = wording.conclusion(subject, model, checks, metrics[name], rule)
    tables, charts = wording.tables(model, checks), wording.charts(model, checks, metrics[name], rule)
    gauge = exhibits.gauge(model, checks, metrics[name], rule)
    if several:
        gauge = replace(gauge, part=f"model {wording.quoted(name)}")
        differences = [
            Row(f"{one} less {other}", {"difference": Metric.of("Difference in accuracy", "points", lead)})
            for (one, other), lead in found.differences.items()
        ]
        rows = [wording.model_row(each, metrics[each], decided.by_name[each]) for each in found.by_name]
        tables = {"models": rows, "differences": differences}
        for each, own in decided.by_name.items():
            tables |= {f"{key}_of_{each}": rows for key, rows in wording.tables(found.by_name[each], own).items()}
        summary += f" {_comparison(found, decided, rule)}"
    examples = exhibits.examples(model, checks)
    remedy = exhibits.remedy(model, checks) if can_export(found.context) else None
    return Finding(
        decided.verdict,
        summary,
        advice,
        _METHOD,
        metrics[name],
        tables,
        charts,
        examples=examples,
        gauge=gauge,
        remedy=remedy,
    )


def _comparison(found: _Models, decided: _Decision, rule: DecisionRule) -> str:
    best, second = sorted(found.by_name, key=lambda name: -found.by_name[name].accuracy.value)[:2]
    others = [
        wording.in_brief(name, found.by_name[name], checks, rule) for name, checks in list(decided.by_name.items())[1:4]
    ]
    each = [
        f"{wording.quoted(name)} {Metric.of('', 'share', own.accuracy).shown}" for name, own in found.by_name.items()
    ]
    others.append(f"Accuracy: {listed(each, _MOST_NAMED)}.")
    lead = found.differences.get((best, second))
    names = wording.quoted(best), wording.quoted(second)
    # These two were picked from among all pairs of models.
    if lead and lead.p_value() < 0.05 / len(found.differences):
        gap = Metric.of("", "points", lead).in_words
        return " ".join([*others, f"The most accurate is {names[0]}, with {gap} over {names[1]}."])
    return " ".join([*others, f"No difference in accuracy is shown between {names[0]} and {names[1]}."])


AUDIT = Audit(
    id="reward_model",
    title="Your reward model",
    threshold=0.05,
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    leeway=0.1,
    headline=["accuracy", "accuracy_longer_wins", "accuracy_shorter_wins"],
    makes_a_test=lambda context: context.log.score_names,
)
