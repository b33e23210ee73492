"""Audit pairwise preference labels, real or simulated."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prefaudit.errors import InputError

if TYPE_CHECKING:
    from prefaudit.api.audit import audit
    from prefaudit.api.design import design
    from prefaudit.api.export import export
    from prefaudit.api.logs import rank, read_votes
    from prefaudit.api.planning import fit, plan
    from prefaudit.api.studies import compare, simulate, sweep
    from prefaudit.api.trial import trial
    from prefaudit.audits import Audit, Finding
    from prefaudit.report.document import Report
    from prefaudit.simulator.schema import Scenario
    from prefaudit.votes.log import VoteLog

# Loaded on first use, so that `prefaudit --help` imports neither pandas nor scipy.
_HOMES = {
    "api.audit": ("audit",),
    "api.design": ("design",),
    "api.export": ("export",),
    "api.logs": ("rank", "read_votes"),
    "api.planning": ("fit", "plan"),
    "api.studies": ("compare", "simulate", "sweep"),
    "api.trial": ("trial",),
    "audits": ("Audit", "Finding"),
    "report.document": ("Report",),
    "simulator.schema": ("Scenario",),
    "votes.log": ("VoteLog",),
}

__all__ = [
    "Audit",
    "Finding",
    "InputError",
    "Report",
    "Scenario",
    "VoteLog",
    "audit",
    "compare",
    "design",
    "export",
    "fit",
    "plan",
    "rank",
    "read_votes",
    "simulate",
    "sweep",
    "trial",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"prefaudit.{module}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("prefaudit")
    raise AttributeError(f"module 'prefaudit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
