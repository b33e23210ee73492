"""Audit pairwise preference labels, real or simulated."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prefaudit.errors import InputError

if TYPE_CHECKING:
    from prefaudit.api import audit, compare, design, export, fit, plan, rank, read_votes, simulate, sweep

__all__ = [
    "InputError",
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
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `prefaudit --help` imports neither pandas nor scipy.
    if name in __all__:
        return getattr(import_module("prefaudit.api"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("prefaudit")
    raise AttributeError(f"module 'prefaudit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
