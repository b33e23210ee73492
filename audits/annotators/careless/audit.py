"""Is anyone voting without judging?"""

from dataclasses import replace

from prefaudit.audits.annotators.careless.verdicts import decide, measure
from prefaudit.audits.annotators.careless.wording import describe
from prefaudit.audits.core.audit import ANNOTATOR, Audit, has_several_voters

AUDIT = Audit(
    id="annotators",
    title="Careless annotators",
    threshold=0.01,
    needs=[replace(ANNOTATOR, is_met=lambda context: context.everyone.has("annotator"))],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=(),
    headline=(),
    makes_a_test=has_several_voters,
)
