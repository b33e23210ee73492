"""Do different annotators give the same pair the same answer?"""

import numpy as np

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.finding import Finding, IntervalChart, Metric, Row
from prefaudit.audits.verdicts import SMALL_PANEL, reliable_enough
from prefaudit.models.jackknife import clustered_rate
from prefaudit.models.peers import agreement, answers, from_others, krippendorff_alpha
from prefaudit.votes.arrays import Floats, Mask, distinct, first_rows, sum_by
from prefaudit.votes.clusters import by_annotator_and_content, by_content
from prefaudit.votes.log import VoteLog

_MOST_PARTIES = 12
_HEAVY_SHARE = 0.1
"""An annotator with this share of the votes, often an LLM judge, gets a row of their own."""
_METHOD = (
    "Every two votes by different annotators on the same two responses are compared. Krippendorff's alpha is nominal, "
    "with ties as a third answer: 0 is chance and 1 is perfect. Agreement is not accuracy: a shared bias raises it."
)


def audit(context: Context, standard: Standard) -> Finding:
    log = context.log.ordinary
    log = log.select(~log.identical)
    if not log.has("annotator"):
        return Finding("not_measurable", "The log does not say who voted.", "Add an annotator column.")
    own = answers(log)
    others = from_others(log, own)
    decisive = _tally(own[:, :2], others[:, :2])
    if not decisive[1].any():
        return Finding(
            "not_measurable",
            "No two annotators picked a side on the same pair.",
            "Have at least a few hundred pairs judged by two or three annotators.",
        )
    raw = agreement(log, *decisive)
    metrics = {
        "agreement": Metric.of("Agreement, both votes decisive", "share", raw),
        "agreement_with_ties": Metric.of(
            "Agreement, ties as a third answer", "share", agreement(log, *_tally(own, others))
        ),
        "vote_pairs": Metric("Pairs of decisive votes compared", "count", decisive[1].sum() / 2),
    }
    summary = f"Two annotators who both pick a side agree on {metrics['agreement']} of pairs, where guessing gives 50%."
    if alpha := krippendorff_alpha(log):
        metrics["alpha"] = Metric.of("Krippendorff's alpha", "number", alpha)
        summary += f" Krippendorff's alpha is {alpha.value:.2f}."
    tables = {"groups": _rows(log, _groups(log), single=False), "judges": _rows(log, _judges(log), single=True)}
    parties = [(row.name, row.metrics["with_the_rest"]) for rows in tables.values() for row in rows]
    verdict, advice = reliable_enough(raw, standard, log)
    return Finding(
        verdict,
        summary,
        advice,
        f"{_METHOD} {by_annotator_and_content(log).describe()}",
        metrics,
        tables,
        [
            IntervalChart(
                "Agreement with the rest",
                "Decisive votes that agree",
                [("any two", metrics["agreement"]), *parties],
                0.5,
            )
        ],
    )


def _tally(own: Floats, others: Floats) -> tuple[Floats, Floats]:
    """For each vote, the others that agree with it, and the others in all."""
    return (own * others).sum(axis=1), own.sum(axis=1) * others.sum(axis=1)


def _groups(log: VoteLog) -> dict[str, Mask]:
    codes = log.codes("group")
    if not codes.any():
        return {}
    names = log.column("group").iloc[first_rows(codes)].fillna("(none)")
    largest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_PARTIES]
    return {str(names.iloc[code]): codes == code for code in largest}


def _judges(log: VoteLog) -> dict[str, Mask]:
    share = np.bincount(log.annotator, log.weight) / log.votes
    shown = np.flatnonzero((share >= _HEAVY_SHARE) | (distinct(log.annotator) <= SMALL_PANEL))
    names = log.annotator_names(shown)
    return {name: log.annotator == code for name, code in zip(names, shown, strict=True)}


def _rows(log: VoteLog, parties: dict[str, Mask], *, single: bool) -> list[Row]:
    own, pair, rows = answers(log)[:, :2], log.response_pair, []
    for name, inside in parties.items():
        agreeing, compared = _tally(own * inside[:, None], sum_by(pair, own * ~inside[:, None])[pair])
        used = compared > 0
        if used.any():
            several = not single and distinct(log.annotator[inside]) > 1
            clusters = (by_annotator_and_content(log) if several else by_content(log)).take(used)
            rate = clustered_rate(agreeing[used] / compared[used], compared[used], clusters)
            metrics = {
                "with_the_rest": Metric.of("Agreement with the rest", "share", rate),
                "alpha": Metric.of("As alpha, without ties", "number", rate.shifted(-0.5).scaled(2)),
                "vote_pairs": Metric("Pairs of votes", "count", compared.sum()),
            }
            rows.append(Row(name, metrics))
    return rows
