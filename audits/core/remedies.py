"""Advice and commands that fit the log at hand: what it can be exported to, and whether it can still grow."""

from collections.abc import Collection, Iterable

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Remedy
from prefaudit.errors import InputError
from prefaudit.text import listed
from prefaudit.votes.parts import require_one_guideline

TRAINING_FILE = "TRAINING_FILE"
BALANCED_FOR = {"length": ("length",), "formatting": ("lists", "headers", "bold")}
"""What `export --balance` calls the traits that twins add."""
ADD_TEXTS = "Add the responses' texts, as left_text and right_text."
ADD_PROMPTS = "Add a prompt column."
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


def for_retraining(traits: Collection[str]) -> Remedy | None:
    """For a taste of the user's own model."""
    does = (
        "It drops training pairs until the side with more of each wins half of the time. Retraining on them lessens "
        "only a taste that the model learnt from those labels."
    )
    return balancing(does, dict.fromkeys(traits)) if traits else None


def mend_edits(traits: Collection[str]) -> str:
    """Advice for a model that rewards twins with more of these."""
    told = []
    if balanced := [trait for trait in traits if trait in BALANCED_FOR]:
        told.append(f"Retrain the model on pairs that are balanced on {listed(balanced)}, and audit it again.")
    if tones := [trait for trait in traits if trait not in BALANCED_FOR]:
        told.append(
            f"Find the wording in the training pairs that rewards {listed(tones)}, and retrain with that balanced. "
            f"This names it, and gives the command: prefaudit audit {TRAINING_FILE} --only phrases."
        )
    return " ".join(told)


BALANCE_LENGTH = balancing(
    "It drops training pairs until the longer reply wins half of the time. Any real merit of length goes too.",
    ["length"],
)
