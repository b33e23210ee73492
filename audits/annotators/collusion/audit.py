"""Are some accounts acting together: pushing one item, or copying one another or a judge?"""

from prefaudit.audits.annotators.collusion.search import Accounts
from prefaudit.audits.annotators.collusion.verdicts import decide
from prefaudit.audits.annotators.collusion.wording import describe
from prefaudit.audits.core.audit import ANNOTATOR, Audit, has_several_voters

AUDIT = Audit(
    id="collusion",
    title="Collusion",
    threshold=0.01,
    needs=[ANNOTATOR],
    measure=Accounts.of,
    decide=decide,
    describe=describe,
    parts=(),
    headline=(),
    makes_a_test=has_several_voters,
)
