"""Item scores with intervals, and plain words for whatever the votes cannot rank."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from prefaudit.errors import InputError, require_choice
from prefaudit.ranking import bradley_terry, unbounded
from prefaudit.ranking.barely_measured import provisional
from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import TIE_RULES, Comparisons
from prefaudit.ranking.gaps import Gaps
from prefaudit.ranking.graded import log_grading
from prefaudit.ranking.intervals import add_intervals, barely_measured_note, clusters_note, typical_margin_of_rest
from prefaudit.ranking.rank_ranges import rank_ranges
from prefaudit.ranking.scales import LOG_ODDS, Scale
from prefaudit.ranking.side_lean import SideTerm, is_placed_unevenly, never_change_sides, side_term, with_side
from prefaudit.ranking.style import Coefficient, Style
from prefaudit.ranking.uncertainty import parameter, uncertainty
from prefaudit.ranking.unscored import numbered_by_size, one_sided_gaps, place_unscored, shape_notes
from prefaudit.ranking.unseating import Fitted, Unseating, unseating
from prefaudit.stats.estimate import Estimate
from prefaudit.text import counted, listed, short_name
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.clusters import by_annotator, by_prompt
from prefaudit.votes.log import MANY_COMPONENTS, VoteLog

NO_COMMON_SCALE = (
    "There is no common scale to rank on: the items are compared only within small sets, such as the responses to "
    "one prompt. If a column says which model wrote each, name it with --map left=COLUMN --map right=COLUMN."
)
_ONE_SIDE_EACH = "No item was shown on both sides, so any lean to one side is in these scores and cannot be measured."
_HARDLY_ANY = 0.05
"""The share of items with a score below which there is no common scale. Even where each prompt has its own responses,
a few get a score, by both winning and losing against each other."""
_BEFORE_JUDGES = ["score", "se", "low", "high", "votes", "component", "status"]
_AFTER_JUDGES = ["wins", "ties", "losses", "best_rank", "worst_rank", "provisional"]


@dataclass(frozen=True)
class Leaderboard:
    table: pd.DataFrame
    """Indexed by item: score, se, low, high, votes, component, status, wins, ties, losses, best_rank, worst_rank and
    provisional. Within a component, provisional items follow the others that have a score."""
    notes: list[str]
    nu: float | None = None
    """Davidson's tie parameter, where it was fitted."""
    log_nu: Estimate | None = None
    coefficients: dict[str, Coefficient] = field(default_factory=dict)
    barely_measured: list[str] = field(default_factory=list)
    """In the first component, the least certain first."""
    margin_of_rest: float | None = None
    """With such items, the median margin of that component's other scores about their own mean."""
    has_scale: bool = True
    """False where each prompt has its own responses and hardly any has a score."""
    gaps: Gaps | None = None
    """Within the first component, where there are intervals."""
    judges: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A column of scores for each LLM judge, row for row with `table`."""
    from_grades: pd.Series | None = None
    """By item, the part of each score that the grades added. None where they are not used."""
    fitted: Fitted | None = field(default=None, repr=False, compare=False)
    """None where no item has a score on a common scale."""

    @property
    def ranked(self) -> pd.DataFrame:
        """The items of the first component that have a score, and not a provisional one."""
        table = self.table
        return table[(table["component"] == 1) & (table["status"] == "ok") & ~table["provisional"]]

    @property
    def by_score(self) -> pd.DataFrame:
        """The table with provisional items where their scores put them, which is how `gaps` counts places."""
        return self.table.sort_values(["component", "score"], ascending=[True, False], kind="stable")

    @cached_property
    def unseating(self) -> Unseating | None:
        """It takes a search and a refit, which most users of a leaderboard do not need."""
        return unseating(self.fitted, self.ranked) if self.fitted else None

    @property
    def ungraded_scores(self) -> pd.Series:
        """From wins and ties alone. People are judged by these, so that no use of a scale can count against anyone."""
        return self.table["score"] if self.from_grades is None else self.table["score"].sub(self.from_grades)

    @property
    def with_judges(self) -> pd.DataFrame:
        if self.judges.columns.empty:
            return self.table.copy()
        judges = self.judges.add_prefix("score:")
        return pd.concat([self.table[_BEFORE_JUDGES], judges, self.table[_AFTER_JUDGES]], axis=1)


def leaderboard(
    log: VoteLog,
    ties: str = "davidson",
    *,
    intervals: bool = True,
    features: Sequence[str] = (),
    grades: bool = True,
    dropped: Floats | None = None,
    scale: Scale = LOG_ODDS,
) -> Leaderboard:
    """`dropped` is how many votes to leave out of each ordinary row. `scale` is that of the notes alone."""
    require_choice("tie rule", ties, TIE_RULES)
    work = log.ordinary
    if not len(work):
        raise InputError("Every vote is a hidden control, so there is nothing to rank.")
    weight, notes = _counted_votes(log)
    weight = weight if dropped is None else weight - dropped
    refit = partial(_table_without, log, ties, features, grades)
    style = Style.of(work, features)
    every_vote = Comparisons.of(work.left_credit, weight, items=work.items, covariates=style.covariates)
    every_pairing = every_vote.pairings()
    every_pairing = every_pairing.take(every_pairing.left != every_pairing.right)
    table = _records(every_pairing, work.item_names)

    if (every_pairing.counts.any() or work.both_bad.any()) and not every_pairing.counts[:, :2].any():
        table = table.assign(status="only_ties")
        return Leaderboard(table, ["The log has only ties, so no item can be ranked above another.", *notes])

    pairings = every_pairing.under(ties)
    pairings = pairings.take(pairings.totals > 0)
    group = unbounded.comparable_groups(pairings)
    scored = np.bincount(group)[group] > 1
    has_scale = scored.mean() >= _HARDLY_ANY or len(table) < 2 * MANY_COMPONENTS or work.regime == "arena"
    if features and not (has_scale and scored.any()):
        return leaderboard(log, ties, intervals=intervals, grades=grades, dropped=dropped, scale=scale)
    votes = every_vote.under(ties) if features else pairings
    fitted = votes.take(_inside(votes, group))
    fit, fitted_rule = _fit(fitted, group, ties, work)
    if fitted_rule != ties:
        notes.append("Davidson's model has no finite fit to these votes, so ties count as half a win each.")
    side = None
    if scored.any() and work.shown.any() and is_placed_unevenly(fitted):
        by_side = with_side(every_vote, work.shown)
        beside = by_side.under(fitted_rule)
        beside = beside.take(_inside(beside, group)).aggregated()
        notes += [_ONE_SIDE_EACH] if has_scale and work.shown.all() and never_change_sides(fitted) else []
        if (side := side_term(fit, fitted.under(fitted_rule), beside)) and side.is_significant:
            fit, fitted, every_vote, votes = side.fit, beside, by_side, by_side.under(ties)
    shift, grades = None, grades and has_scale and work.has("strength")
    if scored.any() and (intervals or grades):
        by_row = every_vote.under(fitted_rule)
        inside = _inside(by_row, group)
        clusters = (by_annotator(work) | by_prompt(work)).take(inside)
        if grades and (graded := log_grading(work, inside, fit, by_row, clusters)):
            shift = graded.shift
            notes.append(graded.note)
    from_grades = None if shift is None else pd.Series(shift, table.index)
    shown = fit if shift is None else fit.at(np.append(fit.scores + shift, fit.parameters[len(table) :]))
    # Rounding turns noise around zero into zero, and adding zero drops its sign.
    table["score"] = np.where(scored, shown.scores.round(12) + 0.0, np.nan)

    main = numbered_by_size(group) == 0
    if scored.any() and has_scale:
        information = fit.derivatives(fitted.under(fitted_rule))[1].items.degree
        table["provisional"] = provisional(information, shown.scores, main)

    estimates: dict[int, Estimate] = {}
    weak, margin_of_rest, gap_errors = table.index[:0], None, None
    if intervals and scored.any():
        errors = uncertainty(fit, by_row.take(inside), clusters, fitted.under(fitted_rule), main, shown.scores)
        gap_errors = errors.gaps
        add_intervals(table, errors, clusters, scored)
        notes.append(clusters_note(work, inside, clusters))
        if len(errors.barely_measured):
            weak = table["se"].iloc[errors.barely_measured].sort_values(ascending=False, kind="stable").index
            margin_of_rest = typical_margin_of_rest(table, errors, clusters)
            notes.insert(0, barely_measured_note(table, weak, errors.rest, margin_of_rest, scale))
        estimates = dict(enumerate(parameter(fit, errors, index) for index in range(len(table), len(fit.parameters))))
    coefficients = {
        name: Coefficient(float(fit.coefficients[index]), sd, estimates.get(index))
        for index, (name, sd) in enumerate(style.sds.items())
    }
    if side:
        if gap_errors and not side.is_significant:
            gap_errors = gap_errors.also_covering(side.fit.scores, side.widening)
        notes.append(_allow_for_side(table, side, estimates.get(len(coefficients)), scale))
    component = place_unscored(table, votes, shown, group, scored)
    notes = one_sided_gaps(table, pairings, group, scored, scale) + notes if has_scale else notes
    shape = shape_notes(table, pairings, component, scored) if has_scale else [NO_COMMON_SCALE]
    notes = shape + _style_notes(style, coefficients, scale) + notes
    if intervals and has_scale:
        table["best_rank"], table["worst_rank"] = rank_ranges(table, gap_errors)
    gaps = Gaps.of(gap_errors, main) if gap_errors else None
    source = Fitted(work, every_vote, fit, fitted_rule, refit) if scored.any() and has_scale else None
    table = table.sort_values(["component", "score", "status"], ascending=[True, False, True], kind="stable")
    if table["provisional"].any():
        table = table.iloc[np.lexsort((table["provisional"], table["score"].isna(), table["component"]))]
    nu, log_nu = fit.nu if fit.has_ties else None, estimates.get(len(fit.coefficients))
    board = Leaderboard(table, notes, nu, log_nu, coefficients, list(weak), margin_of_rest, bool(has_scale), gaps)
    return replace(board, from_grades=from_grades, fitted=source)


def _table_without(log: VoteLog, ties: str, features: Sequence[str], grades: bool, dropped: Floats) -> pd.DataFrame:
    return leaderboard(log, ties, intervals=False, features=features, grades=grades, dropped=dropped).table


def _records(pairings: Comparisons, names: pd.Index) -> pd.DataFrame:
    """The table with each item's wins, ties and losses, and with the rest still to be filled in."""
    size = len(names)
    left_wins, right_wins, tied = pairings.counts.T
    wins, losses, ties = (
        (np.bincount(pairings.left, of_left, size) + np.bincount(pairings.right, of_right, size)).astype(np.int64)
        for of_left, of_right in ((left_wins, right_wins), (right_wins, left_wins), (tied, tied))
    )
    no_rank = pd.arrays.IntegerArray(np.zeros(size, dtype=np.int64), np.ones(size, dtype=bool))
    values = [*np.full((4, size), np.nan), wins + ties + losses, 1, "ok", wins, ties, losses, no_rank, no_rank, False]
    return pd.DataFrame(dict(zip(_BEFORE_JUDGES + _AFTER_JUDGES, values, strict=True)), names.rename("item"))


def _counted_votes(log: VoteLog) -> tuple[Floats, list[str]]:
    """The weight of each ordinary row in the scores, and a note of the votes that have none."""
    work = log.ordinary
    same = work.identical & ~work.both_bad if work.has("left_text") else np.zeros(len(work), dtype=bool)
    left_out = {
        counted(log.votes - work.votes, "control vote"): work is not log,
        f"{counted(work.count(work.both_bad), 'vote')} of both bad": work.both_bad.any(),
        f"{counted(work.count(same), 'vote')} with one text on both sides": same.any(),
    }
    words = listed([what for what, occurs in left_out.items() if occurs])
    return work.weight * ~(work.both_bad | same), [f"Left out of the scores: {words}."] if words else []


def _allow_for_side(table: pd.DataFrame, side: SideTerm, estimate: Estimate | None, scale: Scale) -> str:
    opening = "Some items were shown mostly on one side, so the"
    if side.is_significant:
        lean = Coefficient(float(side.fit.coefficients[-1]), 1.0, estimate)
        return f"{opening} scores allow for a lean to the left of {lean.on(scale)} {scale.unit}."
    margin = (table["high"] - table["score"]) * side.widening
    table["low"] = np.minimum(table["low"], side.fit.scores - margin)
    table["high"] = np.maximum(table["high"], side.fit.scores + margin)
    return f"{opening} intervals also cover a side lean that the votes suggest but do not prove."


def _inside(votes: Comparisons, group: Ints) -> Mask:
    """The rows that a score can rest on."""
    usable = (votes.left != votes.right) & (votes.totals > 0)
    return usable & (group[votes.left] == group[votes.right]) if group.any() else usable


def _fit(votes: Comparisons, group: Ints, ties: str, log: VoteLog) -> tuple[Fit, str]:
    """Also returns the tie rule that gave a finite fit."""
    fit = bradley_terry.fit(votes, component=group)
    if not fit.converged and fit.has_ties:
        fit, ties = bradley_terry.fit(votes.under("half"), component=group), "half"
    if not fit.converged and len(fit.coefficients) and log.regime == "rlhf":
        raise InputError(NO_COMMON_SCALE)
    if not fit.converged and len(fit.coefficients):
        raise InputError(
            "The features' effects cannot be told apart from the items' scores. Leave out any feature that has one "
            "value for each item, follows from the other features, or decides every vote."
        )
    if not fit.converged:
        raise InputError("The scores did not converge: some pairs are too one-sided to place on one scale.")
    return fit, ties


def _style_notes(style: Style, coefficients: dict[str, Coefficient], scale: Scale) -> list[str]:
    if not coefficients:
        return []
    effects = ", ".join(f"{short_name(name)} {coefficient.on(scale)}" for name, coefficient in coefficients.items())
    return [
        f"Scores hold the features equal. Their effects, in {scale.unit} per standard deviation: {effects}.",
        *(
            f"Neither side gains from {short_name(name)} in {counted(votes, 'vote')} where a value is missing."
            for name, votes in style.incomplete.items()
        ),
    ]
