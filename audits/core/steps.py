"""One audit's three steps on one set of votes. The votes are measured once, however many rules they are held to."""

from typing import Any

from prefaudit.audits.core.audit import AnyAudit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import VERDICTS, Finding, Verdict
from prefaudit.errors import InputError, NotMeasurable


class Measurement:
    def __init__(self, audit: AnyAudit, context: Context) -> None:
        self._audit, self._log = audit, context.log
        self._lack: Finding | None = None
        try:
            if need := audit.unmet_need(context):
                raise NotMeasurable(need.summary, need.advice, need.takes_labelling)
            self._measured = audit.measure(context)
        except NotMeasurable as lack:
            self._lack = Finding("not_measurable", lack.summary, lack.advice, takes_labelling=lack.takes_labelling)

    def verdict(self, rule: DecisionRule) -> Verdict:
        return self._lack.verdict if self._lack else self._decide(rule.on(self._log))[1]

    def finding(self, rule: DecisionRule) -> Finding:
        if self._lack:
            return self._lack
        rule = rule.on(self._log)
        decided, verdict = self._decide(rule)
        finding = self._audit.describe(self._measured, decided, rule)
        if not isinstance(finding, Finding) or finding.verdict != verdict:
            raise InputError(f"The audit {self._audit.id} must describe its verdict, '{verdict}', in a Finding.")
        return finding

    def _decide(self, rule: DecisionRule) -> tuple[Any, Verdict]:
        decided = self._audit.decide(self._measured, rule)
        verdict: Any = getattr(decided, "verdict", decided)
        if str(verdict) not in VERDICTS:
            raise InputError(f"The audit {self._audit.id} must decide on one of {VERDICTS}, not on {verdict!r}.")
        return decided, verdict
