"""Why a log does not allow one of the timing checks, and what would."""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.annotators.timing.check import Advice
from prefaudit.audits.core.context import Context

NO_EVIDENCE = "mix in gold, or have three people vote on each pair"


@dataclass(frozen=True)
class Lack:
    reason: str
    advice: Advice


_SECONDS = Lack(
    "the log does not say how long each vote took",
    Advice("To test for rushing, add a column named seconds, with how long each vote took."),
)
_TIME = Lack(
    "the log does not say when each vote was cast",
    Advice("To test for fatigue and drift, add a column named time, with the date and time of day of each vote."),
)
_ANNOTATOR = Lack("the log does not say who voted", Advice("To test for fatigue, add a column named annotator."))
_EVIDENCE = Lack("nothing shows which votes are good", Advice(with_more_votes=NO_EVIDENCE))
_SITTINGS = Lack(
    "the times show nobody casting six votes one after another",
    Advice("If the times are only dates, or those of an upload, give each vote its own time of day."),
)
_HALVES = Lack(
    "nobody voted both early and late in the campaign",
    Advice(with_more_votes="give some to the same annotators on a later day"),
)


def lack_of(check: str, context: Context) -> Lack:
    if check == "rushing":
        return _SECONDS
    if not context.log.has("time"):
        return _TIME
    if check == "drift":
        return _HALVES
    if not context.log.has("annotator"):
        return _ANNOTATOR
    return _EVIDENCE if np.isnan(context.agrees_with_evidence).all() else _SITTINGS
