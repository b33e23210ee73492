"""How a report's chance of any false alarm is shared out, by Bonferroni's inequality."""

from prefaudit.audits.catalogue import AUDITS, Audits
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import JUDGE_RATE, PARTS_AT_FULL_RATE

FALSE_ALARM_RATE = 0.05
_FOR_THE_WHOLE = 0.04
"""Voters and groups who are tested alone have fixed rates on top of this."""
_FOR_ONE = {"judges": JUDGE_RATE, "groups": 0.001, "heavy voters": 0.001}
_CRITERIA_AT_FULL_RATE = 3
"""Up to this many, one more criterion changes nothing for the others."""


def rate_of_each_audit(context: Context, audits: Audits = AUDITS) -> float:
    """Shared by all the audits that could test this log, whichever are run, so `only` changes no verdict."""
    tests = sum(audit.can_test(context) for audit in audits.values()) if len(context.log) else 1
    return _FOR_THE_WHOLE / max(1, tests)


def rate_of_each_part(kind: str, parts: int) -> float:
    return _FOR_ONE[kind] * min(1, PARTS_AT_FULL_RATE / parts)


def share_of_each_criterion(criteria: int) -> float:
    return min(1, _CRITERIA_AT_FULL_RATE / criteria)
