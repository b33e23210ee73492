"""What an audit of a reward model says when it has no model to judge."""

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.remedies import ADD_TEXTS, ADD_VOTES, SCORE_MORE
from prefaudit.audits.core.wording import how_to_add_scores
from prefaudit.errors import NotMeasurable
from prefaudit.reward.models import LEAST_VOTES


def no_model(context: Context, summary: str) -> NotMeasurable:
    log = context.log
    if log.score_names and not context.users_models and log.informative.votes >= LEAST_VOTES:
        return NotMeasurable(summary, SCORE_MORE)
    offer = how_to_add_scores(log) if log.provenance.possible_scores else ""
    if not context.can_be_predicted:
        return NotMeasurable(summary, offer or ADD_TEXTS)
    return NotMeasurable(summary, f"{ADD_VOTES} {offer}".strip(), takes_labelling=True)
