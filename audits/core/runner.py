"""Running the audits on a log, and on each part of it that a verdict speaks for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial

from threadpoolctl import threadpool_limits

from prefaudit.audits.catalogue import AUDITS, Audits
from prefaudit.audits.core import budget
from prefaudit.audits.core.audit import AnyAudit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import CLEAR_ALPHA, DecisionRule
from prefaudit.audits.core.finding import Finding
from prefaudit.audits.core.looks import LaterLook, Standing, at_later_look
from prefaudit.audits.core.merging import Part, over_criteria, with_parts
from prefaudit.audits.core.steps import Measurement
from prefaudit.stats.sequential import level_at
from prefaudit.votes import parts

_Measure = Callable[[Context], Measurement]

_VOTERS = {"judges": parts.judges, "groups": parts.groups, "heavy voters": parts.heavy_voters, "others": parts.crowd}
_DESCRIBED = ("judges", "subsets", "guidelines")
_ALL_IDENTICAL = Finding(
    "not_measurable",
    "Every pair has the same thing on both sides.",
    "Collect votes on pairs that differ.",
    takes_labelling=True,
)


def audit_criteria(
    contexts: Mapping[str, Context],
    thresholds: Mapping[str, float],
    audits: Audits = AUDITS,
    look: LaterLook | None = None,
) -> dict[str, Finding]:
    """Runs the audits that have a threshold. The others among `audits` still take their share of the budget."""
    share = budget.share_of_each_criterion(len(contexts))
    each = {
        criterion: run_audits(context, thresholds, audits, share, look, criterion)
        for criterion, context in contexts.items()
    }
    if len(each) == 1:
        return next(iter(each.values()))
    return {
        name: over_criteria(audits[name], {criterion: found[name] for criterion, found in each.items()})
        for name in thresholds
    }


def run_audits(
    context: Context,
    thresholds: Mapping[str, float],
    audits: Audits = AUDITS,
    budget_share: float = 1.0,
    look: LaterLook | None = None,
    criterion: str = "",
) -> dict[str, Finding]:
    """On the votes for one criterion."""
    scope, findings = _Scope(context), {}
    # The matrices are small, and starting threads for them costs more than it saves.
    with threadpool_limits(1):
        alpha = budget.rate_of_each_audit(context, audits)
        for name, threshold in thresholds.items():
            context.progress(f"Auditing {name}")
            audit, rule = (
                audits[name],
                DecisionRule(threshold, budget_share * alpha, can_collect=not context.is_finished),
            )
            # A later look holds the same measurements to two rules.
            measure = cache(partial(Measurement, audit)) if look else partial(Measurement, audit)
            examine = partial(scope.examine, audit, measure)
            findings[name] = examine(rule, budget_share)
            if look:
                strict = replace(
                    rule, alpha=level_at(rule.alpha, look.growth), clear_alpha=level_at(CLEAR_ALPHA, look.growth)
                )
                earlier = look.earlier.get((name, criterion), Standing())
                findings[name] = at_later_look(findings[name], partial(examine, strict, strict.alpha / alpha), earlier)
    return findings


class _Scope:
    """A log and its parts, each of which is set up once for all the audits."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._slices, self._voters = cache(self._find_slices), cache(self._find_voters)

    def examine(self, audit: AnyAudit, measure: _Measure, rule: DecisionRule, budget_share: float) -> Finding:
        """`budget_share` scales the fixed rates of voters and groups, as it has scaled the rule's."""
        context = self.context
        if not len(context.log) and not audit.sees_identical_pairs:
            return _ALL_IDENTICAL
        if "judges" in audit.parts and context.people.by_judge.all():
            # A judge is held to the same rule alone as in a panel.
            rule = replace(rule, alpha=min(rule.alpha, budget_share * budget.rate_of_each_part("judges", 1)))
        # Where nothing can be tested, only the parts that a reader would look for are described.
        kinds = [kind for kind in audit.parts if kind in _DESCRIBED or audit.can_test(context)]
        slices = [(kind, *each) for kind in kinds for each in self._slices(kind, audit.sees_copies).items()]
        whole = measure(context).finding(replace(rule, alpha=rule.alpha * (2 / 3 if slices else 1)))
        found = [part for kind in kinds for part in self._voter_parts(audit, measure, kind, rule, budget_share)]
        own = replace(rule, of_part=True).shared_by(3 * len(slices))
        found += [_part(kind, name, measure(part), own, _loosened(audit, own)) for kind, name, part in slices]
        return with_parts(audit, whole, found, rule, self._subject) if found else whole

    def _voter_parts(
        self, audit: AnyAudit, measure: _Measure, kind: str, rule: DecisionRule, budget_share: float
    ) -> Iterator[Part]:
        voters = self._voters(kind)
        for name, scope in voters.items():
            # One busy newcomer must not hide what the crowd does, so the others keep the whole log's rate.
            alpha = rule.alpha if kind == "others" else budget_share * budget.rate_of_each_part(kind, len(voters))
            own = replace(rule, alpha=alpha, of_part=True)
            if kind == "judges":
                finding = scope.examine(audit, measure, own, budget_share)
                yield Part(kind, name, finding, own.threshold, is_cleared=finding.verdict == "clear")
                continue
            loose = _loosened(audit, own)
            if audit.is_a_lean and not scope.context.log.is_sample:
                own = loose = replace(loose, stricter=None)
            yield _part(kind, name, measure(scope.context), own, loose)

    @cached_property
    def _subject(self) -> str:
        """Whose votes the whole is, where that needs saying."""
        judges = self.context.everyone.by_judge
        return "judges" if judges.all() else "people" if judges.any() else ""

    def _find_slices(self, kind: str, with_copies: bool) -> dict[str, Context]:
        log = self.context.recorded if with_copies else self.context.log
        column = {"subsets": "subset", "guidelines": "guideline"}.get(kind)
        found = parts.by_value(log, column) if column else parts.weeks(log) if kind == "weeks" else {}
        return {name: self.context.within(log, rows) for name, rows in found.items()}

    def _find_voters(self, kind: str) -> dict[str, "_Scope"]:
        log = self.context.everyone if kind == "judges" else self.context.log
        find = _VOTERS.get(kind)
        found = find(log) if find and len(log) else {}
        return {
            name: _Scope(self.context.apart(log, rows))
            for name, rows in found.items()
            if not rows.all() and (kind == "judges" or not log.by_judge[rows].all())
        }


def _part(kind: str, name: str, measured: Measurement, rule: DecisionRule, loose: DecisionRule) -> Part:
    """Parts are small, so it is enough to clear them by the `loose` rule."""
    finding = measured.finding(rule)
    verdict = measured.verdict(loose) if finding.verdict == "inconclusive" and loose != rule else finding.verdict
    return Part(kind, name, finding, rule.threshold, is_cleared=verdict == "clear")


def _loosened(audit: AnyAudit, rule: DecisionRule) -> DecisionRule:
    if audit.is_a_lean:
        threshold = max(rule.threshold, audit.threshold + audit.leeway)
    else:
        threshold = max(1e-3, rule.threshold + audit.leeway)
    return replace(rule, threshold=threshold, stricter=rule.threshold)
