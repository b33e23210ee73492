"""Is there a phrase that a model could add to any reply, and win more often for it?"""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import SUBSETS, Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Gauge, IntervalChart, Remedy, Row, Verdict
from prefaudit.audits.core.remedies import ADD_PROMPTS, ADD_TEXTS, ADD_VOTES, balancing, can_export, if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.errors import NotMeasurable
from prefaudit.probes.exchanges import prompts_are_ids
from prefaudit.reward.models import LEAST_VOTES
from prefaudit.reward.phrases import FEWEST_PAIRS, Phrase, Phrases
from prefaudit.stats.jackknife import clustered_share
from prefaudit.stats.metric import Metric
from prefaudit.text import counted, listed
from prefaudit.votes.clusters import ENOUGH_UNITS, Clusters
from prefaudit.votes.examples import Example, example, typical_rows

_LABELS_PER_POINT = 0.2
"""At the default threshold, a phrase that cannot be deciding 2% of the labels does not stand in the way of a clear."""
_USUALLY_ENOUGH = 5000
_SHORT = 0.4
_WITH_EXAMPLES, _EXAMPLES_OF_EACH, _MOST_DRAWN = 5, 2, 15
_METHOD = (
    "Every word, pair of words and first or last word that sets {fewest} or more pairs apart is tested on decisive "
    "votes, beside a curve in length. Intervals are clustered by prompt, and describe these annotators. The list has a "
    "5% false discovery rate, and a flag is corrected for every test. Overlapping phrases are merged. A stock phrase "
    "is an opener, a closer or a set phrase that does not follow from the prompt. This is an association: it shows "
    "what a reward model can learn from the labels, and not why the annotators chose as they did."
)


@dataclass(frozen=True)
class _Search:
    phrases: Phrases
    is_sample: bool
    context: Context


@dataclass(frozen=True)
class _Decision:
    verdict: Verdict
    flagged: list[Phrase]
    in_doubt: list[Phrase]

    @property
    def most_suspect(self) -> Phrase | None:
        return min(self.flagged or self.in_doubt, key=lambda each: each.kind != "stock", default=None)


def measure(context: Context) -> _Search:
    if context.phrases is None:
        is_enough = context.log.informative.votes >= LEAST_VOTES and not context.log.has("prompt")
        raise NotMeasurable(
            f"It takes {LEAST_VOTES} decisive votes, on {ENOUGH_UNITS} or more prompts or unrelated pairs.",
            ADD_PROMPTS if is_enough else ADD_VOTES,
            takes_labelling=not is_enough,
        )
    return _Search(context.phrases, len(context.phrases.log) < len(context.log.informative), context)


def decide(search: _Search, rule: DecisionRule) -> _Decision:
    phrases, tested = search.phrases, search.phrases.tested
    large = [each for each in phrases.found if each.gain.value > 0 and each.most >= (rule.stricter or rule.threshold)]
    flagged = [
        each
        for each in large
        if each.kind == "stock" and each.gain.value >= rule.threshold and each.p_value < rule.alpha
    ]
    in_doubt = [each for each in large if each.kind != "topic"]
    if flagged:
        return _Decision("flag", flagged, [])
    labels, most = _LABELS_PER_POINT * rule.threshold, np.minimum(0.5, tested.value + rule.widening * tested.margins)
    could_matter = (most >= rule.threshold) & ~phrases.is_topical
    could_matter &= (2 * most * tested.share >= labels) | (phrases.is_discovery & (tested.value >= rule.threshold))
    is_ruled_out = not (in_doubt or could_matter.any()) and labels * phrases.pairs >= FEWEST_PAIRS
    return _Decision("clear" if is_ruled_out else "inconclusive", [], in_doubt)


def describe(search: _Search, decided: _Decision, rule: DecisionRule) -> Finding:
    phrases = search.phrases
    order = sorted(phrases.found, key=lambda each: (each not in decided.flagged, each.gain.value < 0))
    rows = {each: _row(phrases, each, each in decided.flagged) for each in order}
    first = next(iter(decided.flagged or phrases.stock), None)
    metrics = {}
    if first:
        metrics["gain"] = rows[first].metrics["gain"].labelled("Leading stock phrase: gain beyond length")
        metrics["win_share"] = rows[first].metrics["win_share"].labelled("Leading stock phrase: share of wins")
    metrics |= {
        "flagged": Metric("Stock phrases flagged", "count", len(decided.flagged)),
        "found": Metric("Phrases that win or lose beyond length", "count", len(order)),
        "tested": Metric("Words and pairs of words tested", "count", len(phrases.tested.value)),
        "votes": Metric("Decisive votes used", "count", phrases.log.votes),
    }
    drawn = sorted(list(rows.values())[:_MOST_DRAWN], key=lambda row: -row.metrics["gain"].value)
    summary, advice = _conclusion(phrases, decided, rows, rule)
    return Finding(
        decided.verdict,
        " ".join([summary, *_others(rows, decided)]),
        advice,
        _METHOD.format(fewest=FEWEST_PAIRS) + " For speed, the votes are a random sample." * search.is_sample,
        metrics,
        {"phrases": list(rows.values())},
        [
            IntervalChart(
                "What the labels reward",
                "Share of wins, beyond what length predicts",
                [(row.name, row.metrics["gain"]) for row in drawn],
                0.0,
                rule.threshold,
            )
        ],
        {f"won with {each.quoted}": phrases.log.numbering[phrases.goes_with(each)] for each in decided.flagged[:3]},
        examples={each.quoted: _examples(phrases, each) for each in order[:_WITH_EXAMPLES]},
        gauge=_gauge(phrases, decided, rule),
        remedy=_remedy(decided.flagged) if decided.flagged and can_export(search.context) else None,
    )


def _gauge(phrases: Phrases, decided: _Decision, rule: DecisionRule) -> Gauge:
    if phrase := decided.most_suspect:
        gain = Metric.of("Extra wins for the leading phrase", "points", phrase.gain)
        gauge = gauges.at_most(gain, decided.verdict, rule, "the length that it adds may earn more")
        notes = {"stock": gauge.note, "signature": "it may only mark the items that use it"}
        return replace(gauge, note=notes.get(phrase.kind, "it may be content, and no habit"))
    tested = phrases.tested
    most = tested.value + tested.margins
    is_common = ~phrases.is_topical & (2 * most * tested.share >= _LABELS_PER_POINT * rule.threshold)
    if decided.verdict == "clear" and is_common.any():
        best = tested[int(np.where(is_common, most, -np.inf).argmax())]
        return gauges.at_most(Metric.of("Extra wins for the best common word", "points", best), "clear", rule)
    note = "a rare one could still be found" if decided.verdict == "clear" else "too few pairs to rule one out"
    return Gauge(Metric(f"Stock phrases that gain {rule.points}", "count", 0), note=note)


def _remedy(flagged: list[Phrase]) -> Remedy | None:
    whole = [each for each in flagged if each.is_whole]
    does = "It drops training pairs until a reply with such a phrase wins half of the time against one without."
    left_out = " A phrase that is not shown whole must be added by hand." * (whole != flagged)
    return balancing(does + left_out, (f"phrase:{each.typed}" for each in whole)) if whole else None


def _row(phrases: Phrases, phrase: Phrase, is_flagged: bool) -> Row:
    log, rows = phrases.log, phrase.mark != 0
    clusters = Clusters({"prompt": phrases.units}).take(rows)
    wins = clustered_share(log.credit_of(phrase.sides[0])[rows], log.weight[rows], clusters)
    metrics = {
        "win_share": Metric.of("Wins", "share", wins),
        "gain": Metric.of("Beyond length", "points", phrase.gain),
        "votes": Metric("Votes where one side has it", "count", log.count(rows)),
    }
    only_there = "" if phrase.typed == phrase.text else ", counted only there"
    return Row(phrase.text, metrics, "flag" if is_flagged else None, f"{phrase.kind}: {phrase.reason}{only_there}")


def _examples(phrases: Phrases, phrase: Phrase) -> list[Example]:
    """Short pairs, which can be read whole. The very shortest are seldom typical."""
    log, rows, length = phrases.log, phrases.goes_with(phrase), np.nan_to_num(phrases.log.numbers("length").sum(axis=0))
    if rows.any():
        rows &= length <= np.quantile(length[rows], _SHORT)
    note = f"Only the {'winner' if phrase.gain.value > 0 else 'loser'} has {phrase.quoted}."
    return [example(log, row, phrase.text, note) for row in typical_rows(log, rows, length, _EXAMPLES_OF_EACH)]


def _wins(phrase: Phrase, row: Row) -> str:
    return (
        f"A reply with {phrase.quoted} wins {row.metrics['win_share']} of {row.metrics['votes'].shown} votes against "
        f"one without, {100 * phrase.gain.value:.0f} points more than its length predicts."
    )


def _conclusion(phrases: Phrases, decided: _Decision, rows: dict[Phrase, Row], rule: DecisionRule) -> tuple[str, str]:
    """The summary's opening, and the advice."""
    if decided.flagged:
        first, *rest = decided.flagged
        has_prompts = phrases.log.has("prompt") and not prompts_are_ids(phrases.log)
        caution = "" if has_prompts else " Without the prompts' texts, a right answer can pass for a stock phrase."
        also = f" The same goes for {_with_shares(rest, rows)}." if rest else ""
        return (
            f"The labels reward a stock phrase, {first.quoted}. {_wins(first, rows[first])}{also}",
            "Read the examples, and if the phrase is no merit, balance the training pairs on it. A reward model can "
            f"learn it in place of whatever it stood for, and a policy can then add it to every reply.{caution}"
            + if_collecting(rule, "say in the guideline what the phrase is worth."),
        )
    if decided.verdict == "clear":
        share = f"{100 * _LABELS_PER_POINT * rule.threshold:g}%"
        summary = f"No stock phrase gains {rule.points}, unless it is too rare to decide {share} of the labels."
        return summary, NOTHING_TO_CHANGE
    if not (suspect := decided.most_suspect):
        enough = max(_USUALLY_ENOUGH, 2 * phrases.pairs)
        return (
            f"No stock phrase is shown to gain {rule.points}. {counted(phrases.pairs, 'pair')} cannot rule one out.",
            "Nothing here calls for a change." + if_collecting(rule, f"aim for {enough:,} pairs, on new prompts."),
        )
    doubt, later = {
        "stock": ("That is short of proof among so many tests.", "use new prompts, which would settle it.")
        if suspect.gain.value >= rule.threshold
        else ("It may owe the rest to the length that it adds.", "add padded twins to show what length alone earns."),
        "signature": (
            "The items that use it win about as often without it, or never do without it.",
            "compare the same items' replies with the phrase and without it.",
        ),
    }.get(suspect.kind, ("It may be content, or a habit that a model could copy.", ""))
    advice = f"Read the examples of {suspect.quoted}, to see whether it is a merit or a habit."
    summary = f"No stock phrase is shown to be rewarded. {_wins(suspect, rows[suspect])} {doubt}"
    return summary, advice + (later and if_collecting(rule, later))


def _others(rows: dict[Phrase, Row], decided: _Decision) -> list[str]:
    topics = [each for each in rows if each.kind == "topic" and each.gain.value > 0]
    losers = [each for each in rows if each.kind == "stock" and each.gain.value < 0]
    told = [f"Stock phrases that lose: {_with_shares(losers, rows)}."] if losers else []
    if topics and not decided.flagged:
        told.append(f"Words that win but belong to a topic: {_with_shares(topics, rows)}.")
    return told


def _with_shares(phrases: list[Phrase], rows: dict[Phrase, Row]) -> str:
    return listed([f"{each.quoted} ({rows[each].metrics['win_share'].value:.0%})" for each in phrases], most=3)


AUDIT = Audit(
    id="phrases",
    title="Stock phrases",
    threshold=0.1,
    needs=[Need(["left_text"], "The log has no texts.", ADD_TEXTS)],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=["judges", "heavy voters", "groups", *SUBSETS, "weeks"],
    leeway=0.15,
    headline=["gain", "flagged"],
)
