"""What the audit `collusion` says."""

import re
from contextlib import suppress
from dataclasses import replace

from prefaudit.audits.annotators.collusion.cases import RingCase
from prefaudit.audits.annotators.collusion.search import Accounts
from prefaudit.audits.annotators.collusion.verdicts import COVERED, VOTES_TO_RULE_OUT, Decision, coverage
from prefaudit.audits.annotators.remedies import export_without
from prefaudit.audits.core import gauges
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Gauge, IntervalChart, Remedy, Row
from prefaudit.audits.core.remedies import can_export, if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.errors import InputError
from prefaudit.numerals import percent
from prefaudit.ranking.leaderboard import leaderboard
from prefaudit.stats.metric import Metric
from prefaudit.text import listed, short_name
from prefaudit.votes.arrays import Mask
from prefaudit.votes.pseudonyms import PSEUDONYM, hide_addresses

_MOST_SCORES, _MOST_NAMES_TYPED = 200, 8
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,39}")
_METHOD = (
    "An account pushes an item if that item wins, or loses, under it by 1.5 log-odds more than under other people on "
    "the same prompts, beyond the spread of tastes in the log, while its other votes follow the panel. Accounts copy "
    "if they differ on at most 12% of the pairs that they share, and far less often than their agreement with "
    "everyone else allows. Gold is no evidence of either. The accounts' votes are in the other audits and the scores."
)


def describe(accounts: Accounts, decided: Decision, rule: DecisionRule) -> Finding:
    people, told = accounts.context.log, [case.describe() for case in decided.cases]
    rows = [row for _, own in told for row in own]
    metrics = {
        "accounts": Metric("Accounts named", "count", len({row.name for row in rows})),
        "colluding_share": Metric("Votes to do without", "share", people.count(decided.votes) / people.votes),
    }
    gauge = _gauge(decided, metrics["colluding_share"].value, rule)
    if not told and decided.fans:
        summary = f"{decided.fans[0].describe()[0]} That may be one person's taste."
        return Finding(decided.verdict, summary, "Read that account's votes.", _METHOD, metrics, gauge=gauge)
    if not told:
        metrics |= {
            f"tested_for_{what.split()[0]}": Metric(f"Votes by accounts busy enough to show {what}", "share", share)
            for what, share in coverage(accounts.arena, accounts.overlaps).items()
        }
        return Finding(decided.verdict, *_nothing_found(accounts, decided, rule), _METHOD, metrics, gauge=gauge)
    scores = _scores_without(accounts.context, decided.votes)
    moved = [row for row in scores if row.metrics["rank"].value != row.metrics["rank_with"].value]
    moved.sort(key=lambda row: -abs(row.metrics["score"].value - row.metrics["score_with"].value))
    summary = " ".join(words for words, _ in told[:3]) + (f" And {len(told) - 3:,} more." if told[3:] else "")
    if moved:
        before, after = (moved[0].metrics[key].shown for key in ("rank_with", "rank"))
        summary += f" Without them, {short_name(moved[0].name)} moves from place {before} to place {after}."
    drawn = [(row.name, row.metrics["score"]) for row in scores[:25]]
    is_flag, first = decided.verdict == "flag", decided.cases[0]
    return Finding(
        decided.verdict,
        summary,
        _advice(has_scores=bool(scores)),
        _METHOD,
        metrics,
        {"accounts": rows, "scores_without_them": scores},
        [first.chart(), IntervalChart("Scores without these accounts", "Score, log-odds", drawn, 0.0)],
        {"by colluding accounts": people.numbering[decided.votes]},
        examples=first.examples() if is_flag else {},
        gauge=gauge,
        remedy=_remedy(accounts.context, decided, has_scores=bool(scores)) if is_flag else None,
    )


def _remedy(context: Context, decided: Decision, *, has_scores: bool) -> Remedy | None:
    """A ring is after the leaderboard, whereas copiers spoil training pairs."""
    if not has_scores or (can_export(context) and not any(isinstance(case, RingCase) for case in decided.cases)):
        does = "Writes training pairs without the colluding votes."
        return export_without(context, f"{does} Accounts that copy one another keep one vote on each pair.")
    names = context.log.select(decided.votes).annotator_names()
    # A pseudonym may be someone else's in another run, as when this report took its key from an earlier one.
    are_plain = all(_PLAIN_NAME.fullmatch(name) and hide_addresses(name) == name for name in names)
    can_be_typed = 0 < len(names) <= _MOST_NAMES_TYPED and are_plain and not any(map(PSEUDONYM.fullmatch, names))
    options = [word for name in names for word in ("--without", name)] if can_be_typed else ["--without-flagged"]
    also = " An export of training pairs leaves them out too." if can_export(context) else ""
    return Remedy(f"Prints the leaderboard without the colluding votes, and counts them.{also}", "rank", tuple(options))


def _advice(*, has_scores: bool) -> str:
    scores = " Meanwhile, use the leaderboard without them." if has_scores else ""
    return (
        f"Set these accounts' votes aside, and check who is behind them.{scores} Votes cannot show intent: people who "
        "share a strong liking for just one item, or who all use one tool, look the same."
    )


def _gauge(decided: Decision, share: float, rule: DecisionRule) -> Gauge:
    metric = Metric("Votes by colluding accounts", "share", share)
    if share < rule.threshold <= (of_an_item := max((case.share for case in decided.cases), default=0)):
        metric = Metric("One item's votes cast by its pushers", "share", of_an_item)
    doubts = {
        "proven, but too few votes to matter": decided.cases,
        "one account favours an item": decided.fans,
        "some accounts vote unusually": decided.favoured_item or decided.some_vote_alike,
        "accounts have too few votes each to rule it out": True,
    }
    gauge = gauges.at_most(metric, decided.verdict, rule, next(doubt for doubt, holds in doubts.items() if holds))
    return gauge if decided.verdict == "inconclusive" else replace(gauge, note="only proven cases are counted")


def _nothing_found(accounts: Accounts, decided: Decision, rule: DecisionRule) -> tuple[str, str]:
    """The summary and the advice."""
    covered = coverage(accounts.arena, accounts.overlaps)
    summary = f"No account is shown to be {listed(list(covered), joiner='or')}."
    if unsettled := [
        f"{what} ({percent(1 - share, 0)} of votes)" for what, share in covered.items() if share < COVERED
    ]:
        needed = "on each item, with their prompts" if accounts.arena else "on pairs that others also see"
        more = f"ruling it out takes {VOTES_TO_RULE_OUT} from each account {needed}."
        return (
            f"{summary} Some accounts have too few votes to rule out {listed(unsettled, joiner='or')}.",
            "Keep every account's votes, since nothing is proven against any." + if_collecting(rule, more),
        )
    doubts = [f"some rate {short_name(decided.favoured_item)} very differently"] if decided.favoured_item else []
    if doubts := doubts + (["some vote unusually alike"] if decided.some_vote_alike else []):
        summary += f" Yet {listed(doubts)}, which skill or a shared taste may explain."
        return summary, "See the groups and agreement audits."
    return summary, NOTHING_TO_CHANGE


def _scores_without(context: Context, theirs: Mask) -> list[Row]:
    with_them, board = context.leaderboard, None
    with suppress(InputError):  # too little is left to score
        board = leaderboard(context.log.apart(~theirs)) if with_them and not theirs.all() else None
    if board is None or with_them is None:
        return []
    before, after = (each.table.dropna(subset="score") for each in (with_them, board))
    return [
        Row(
            str(name),
            {
                "score": Metric("Without them", "log_odds", row["score"], row["low"], row["high"], row["se"]),
                "rank": Metric("Place", "count", place),
                "score_with": Metric("With them", "log_odds", before["score"][name]),
                "rank_with": Metric("Place with them", "count", before.index.get_loc(name) + 1),
            },
        )
        for place, (name, row) in enumerate(after.head(_MOST_SCORES).iterrows(), 1)
        if name in before.index
    ]
