"""The export that leaves out the votes which an audit of annotators has flagged."""

from prefaudit.audits.core.finding import Remedy
from prefaudit.votes.arrays import distinct
from prefaudit.votes.log import VoteLog


def export_without(log: VoteLog, does: str) -> Remedy | None:
    """None where `export` would refuse the log."""
    work = log.ordinary
    tries_guidelines = log.by_judge.all() and distinct(work.repeat_group) > distinct(work.annotator_and_pair)
    if not log.has("left_text") or tries_guidelines or (log.numbers_its_prompts and not log.provenance.simulated):
        return None
    return Remedy(does, "export")


def export_without_judges(log: VoteLog) -> Remedy | None:
    """`log` has the judges' votes and the people's, if there are any."""
    does = "Labels the pairs from the people's votes alone. Pairs that only a judge saw are left out."
    return None if log.by_judge.all() else export_without(log, does)
