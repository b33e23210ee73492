"""Advice and commands that fit the log at hand: what it can be exported to, and whether it can still grow."""

from collections.abc import Iterable

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Remedy
from prefaudit.errors import InputError
from prefaudit.votes.parts import require_one_guideline

ADD_TEXTS = "Add the responses' texts, as left_text and right_text."
ADD_VOTES = "Collect more votes that pick a side, on new prompts."
SCORE_MORE = "Score more of the log with your reward model."


def if_collecting(rule: DecisionRule, then: str) -> str:
    """A sentence to follow other advice, or nothing if the data are finished."""
    return f" If you collect more votes, {then}" if rule.can_collect else ""


def can_export(context: Context) -> bool:
    """Whether `export` takes this log as it was read, and makes its labels from these votes."""
    if context.parent:
        is_passed_over = context.role == "judge" and not context.parent.people.by_judge.all()
        return not is_passed_over and can_export(context.parent)
    return context.once(_is_exportable)


def _is_exportable(context: Context) -> bool:
    log = context.recorded
    if not log.has("left_text") or (log.numbers_its_prompts and not log.provenance.simulated):
        return False
    try:
        require_one_guideline(log)
    except InputError:
        return False
    return not log.filled("shared_history").all()


def balancing(does: str, traits: Iterable[str]) -> Remedy:
    return Remedy(does, "export", tuple(word for trait in traits for word in ("--balance", trait)))


BALANCE_LENGTH = balancing(
    "It drops training pairs until the longer reply wins half of the time. Any real merit of length goes too.",
    ["length"],
)
