"""The list of audits, in the order in which reports show them."""

from collections.abc import Iterable, Mapping
from importlib import import_module

from prefaudit.audits.core.audit import AnyAudit, Audit
from prefaudit.errors import InputError

Audits = Mapping[str, AnyAudit]
"""By id."""

# Each of these modules defines an `AUDIT`.
_MODULES = (
    "pairs.integrity",
    "pairs.leakage",
    "pairs.graph.audit",
    "bias.position.audit",
    "bias.length",
    "reward.surface",
    "reward.phrases",
    "annotators.repeats",
    "annotators.controls",
    "annotators.careless.audit",
    "annotators.collusion.audit",
    "annotators.agreement",
    "annotators.judges.audit",
    "annotators.timing.audit",
    "pairs.ties",
    "bias.groups.audit",
    "pairs.cycles.audit",
    "reward.model.audit",
    "reward.calibration",
    "reward.goodhart.audit",
)


def by_id(audits: Iterable[object]) -> Audits:
    found: dict[str, AnyAudit] = {}
    for audit in audits:
        if not isinstance(audit, Audit):
            raise InputError(f"An audit is made with prefaudit.Audit, and is not a {type(audit).__name__}.")
        if audit.id in found:
            raise InputError(f"Two audits have the id '{audit.id}'. Give yours another.")
        found[audit.id] = audit
    return found


AUDITS = by_id(import_module(f"prefaudit.audits.{name}").AUDIT for name in _MODULES)
