"""Does each LLM judge vote as the people do, or does it favour some items, such as its own answers?"""

from prefaudit.audits.annotators.judges.comparisons import Compared, compare_judges
from prefaudit.audits.annotators.judges.verdicts import decide
from prefaudit.audits.annotators.judges.wording import SHARE_PAIRS, describe
from prefaudit.audits.core.audit import Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.remedies import ADD_PROMPTS
from prefaudit.errors import NotMeasurable

_A_JUDGE = Need(
    ["annotator"],
    "No vote is by an LLM judge.",
    "Add an LLM judge's votes on the same pairs, and name it with --judge.",
    lambda context: context.everyone.by_judge.any(),
    takes_labelling=True,
)


def measure(context: Context) -> Compared:
    log = context.everyone.ordinary
    log = log.select(~log.identical)
    if not log.knows_responses:
        raise NotMeasurable("Two votes on the same items may be about different prompts.", ADD_PROMPTS)
    found = list(compare_judges(log))
    if not any(each.stand_in for each in found):
        raise NotMeasurable(
            "No judge shares a pair with a person, or with a judge of another family.",
            SHARE_PAIRS,
            takes_labelling=True,
        )
    return Compared(context, found)


AUDIT = Audit(
    id="judges",
    title="LLM judges",
    threshold=0.05,
    needs=[_A_JUDGE],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=(),
    headline=["agreement", "unexplained"],
    # Each judge has a rate of its own. With a share of the report's, adding a fair judge could take another's flag.
    makes_a_test=lambda _: False,
)
