"""Item scores with intervals, and plain words for whatever the votes cannot rank."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from prefaudit.errors import InputError, require_choice
from prefaudit.ranking import bradley_terry, unbounded
from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import TIE_RULES, Comparisons
from prefaudit.ranking.gaps import Gaps
from prefaudit.ranking.graded import log_grading
from prefaudit.ranking.side_lean import SideTerm, is_placed_unevenly, never_change_sides, side_term, with_side
from prefaudit.ranking.style import Coefficient, Style
from prefaudit.ranking.uncertainty import Uncertainty, block_limit, parameter, uncertainty
from prefaudit.ranking.unscored import numbered_by_size, one_sided_gaps, place_unscored, shape_notes
from prefaudit.stats.estimate import Estimate, floor_share, margin_of_error
from prefaudit.text import counted, listed, short_name, short_names
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct
from prefaudit.votes.clusters import Clusters, by_annotator, by_prompt
from prefaudit.votes.log import MANY_COMPONENTS, VoteLog

NO_COMMON_SCALE = (
    "There is no common scale to rank on: the items are compared only within small sets, such as the responses to "
    "one prompt. If a column says which model wrote each, name it with --map left=COLUMN --map right=COLUMN."
)
_ONE_SIDE_EACH = "No item was shown on both sides, so any lean to one side is in these scores and cannot be measured."
_HARDLY_ANY = 0.05
"""The share of items with a score below which there is no common scale. Even where each prompt has its own responses,
a few get a score, by both winning and losing against each other."""


@dataclass(frozen=True)
class Leaderboard:
    table: pd.DataFrame
    """Indexed by item: score, se, low, high, votes, component, status."""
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

    @property
    def ungraded_scores(self) -> pd.Series:
        """From wins and ties alone. People are judged by these, so that no use of a scale can count against anyone."""
        return self.table["score"] if self.from_grades is None else self.table["score"].sub(self.from_grades)

    @property
    def with_judges(self) -> pd.DataFrame:
        return self.table.assign(**{f"score:{judge}": scores for judge, scores in self.judges.items()})


def leaderboard(
    log: VoteLog, ties: str = "davidson", *, intervals: bool = True, features: Sequence[str] = (), grades: bool = True
) -> Leaderboard:
    require_choice("tie rule", ties, TIE_RULES)
    work = log.ordinary
    if not len(work):
        raise InputError("Every vote is a hidden control, so there is nothing to rank.")
    weight, notes = _counted_votes(log)
    style = Style.of(work, features)
    every_vote = Comparisons.of(work.left_credit, weight, items=work.items, covariates=style.covariates)
    every_pairing = every_vote.pairings()
    every_pairing = every_pairing.take(every_pairing.left != every_pairing.right)
    table = pd.DataFrame(np.nan, index=work.item_names.rename("item"), columns=["score", "se", "low", "high"])
    sides = (every_pairing.left, every_pairing.right)
    table["votes"] = np.add(*(np.bincount(side, every_pairing.totals, len(table)) for side in sides)).astype(int)

    if (every_pairing.counts.any() or work.both_bad.any()) and not every_pairing.counts[:, :2].any():
        table = table.assign(component=1, status="only_ties")
        return Leaderboard(table, ["The log has only ties, so no item can be ranked above another.", *notes])

    pairings = every_pairing.under(ties)
    pairings = pairings.take(pairings.totals > 0)
    group = unbounded.comparable_groups(pairings)
    scored = np.bincount(group)[group] > 1
    has_scale = scored.mean() >= _HARDLY_ANY or len(table) < 2 * MANY_COMPONENTS or work.regime == "arena"
    if features and not (has_scale and scored.any()):
        return leaderboard(log, ties, intervals=intervals, grades=grades)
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

    estimates: dict[int, Estimate] = {}
    weak, margin_of_rest, gaps = table.index[:0], None, None
    if intervals and scored.any():
        main = numbered_by_size(group) == 0
        errors = uncertainty(fit, by_row.take(inside), clusters, fitted.under(fitted_rule), main, shown.scores)
        gaps = errors.gaps
        notes.append(_add_intervals(table, errors, clusters, scored))
        if len(errors.barely_measured):
            weak = table["se"].iloc[errors.barely_measured].sort_values(ascending=False, kind="stable").index
            margin_of_rest = _margin_of_rest(table, errors, clusters)
            notes.insert(0, _barely_measured_note(table, weak, errors.rest, margin_of_rest))
        estimates = dict(enumerate(parameter(fit, errors, index) for index in range(len(table), len(fit.parameters))))
    coefficients = {
        name: Coefficient(float(fit.coefficients[index]), sd, estimates.get(index))
        for index, (name, sd) in enumerate(style.sds.items())
    }
    if side:
        gaps = gaps.also_covering(side.fit.scores, side.widening) if gaps and not side.is_significant else gaps
        notes.append(_allow_for_side(table, side, estimates.get(len(coefficients))))
    component = place_unscored(table, votes, shown, group, scored)
    notes = one_sided_gaps(table, pairings, group, scored) + notes if has_scale else notes
    shape = shape_notes(table, pairings, component, scored) if has_scale else [NO_COMMON_SCALE]
    notes = shape + _style_notes(style, coefficients) + notes
    table = table.sort_values(["component", "score", "status"], ascending=[True, False, True], kind="stable")
    nu, log_nu = fit.nu if fit.has_ties else None, estimates.get(len(fit.coefficients))
    board = Leaderboard(table, notes, nu, log_nu, coefficients, list(weak), margin_of_rest, bool(has_scale), gaps)
    return replace(board, from_grades=from_grades)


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


def _allow_for_side(table: pd.DataFrame, side: SideTerm, estimate: Estimate | None) -> str:
    opening = "Some items were shown mostly on one side, so the"
    if side.is_significant:
        lean = Coefficient(float(side.fit.coefficients[-1]), 1.0, estimate)
        return f"{opening} scores allow for a lean to the left of {lean} log-odds."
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


def _se_and_margin(errors: Uncertainty, which: slice, votes: pd.Series, clusters: Clusters) -> tuple[Floats, Floats]:
    clustered, independent = errors.clustered.se[which], errors.independent_se[which]
    if clusters:
        independent = independent * floor_share(votes)
    return np.maximum(clustered, independent), margin_of_error(clustered, errors.clustered.df[which], independent)


def _margin_of_rest(table: pd.DataFrame, errors: Uncertainty, clusters: Clusters) -> float:
    _, margin = _se_and_margin(errors, slice(-len(errors.rest), None), table["votes"].iloc[errors.rest], clusters)
    return float(np.median(margin))


def _barely_measured_note(table: pd.DataFrame, weak: pd.Index, rest: Ints, margin_of_rest: float) -> str:
    names = [
        f"{name} ({counted(votes, 'vote')})"
        for name, votes in zip(short_names(weak), table["votes"][weak], strict=True)
    ]
    note, shown = f"Barely measured: {listed(names)}.", (table["high"] - table["score"]).iloc[rest].median()
    if not np.isfinite(margin_of_rest):
        return note
    note += f" Among the other {counted(len(rest), 'item')}, a typical score is known to ±{margin_of_rest:.2f}."
    if round(shown, 2) > round(margin_of_rest, 2):
        note += f" Their intervals are wider, ±{shown:.2f}, because zero is the mean of all the scores."
    return note


def _add_intervals(table: pd.DataFrame, errors: Uncertainty, clusters: Clusters, scored: Mask) -> str:
    se, margin = _se_and_margin(errors, slice(len(table)), table["votes"], clusters)
    table.loc[scored, "se"] = se[scored]
    table["low"], table["high"] = table["score"] - margin, table["score"] + margin
    most = block_limit(len(table))
    pooled = any(distinct(codes) > most for codes in clusters.ways.values())
    return clusters.describe() + (f" Clusters were pooled into {most:,} blocks for speed." if pooled else "")


def _style_notes(style: Style, coefficients: dict[str, Coefficient]) -> list[str]:
    if not coefficients:
        return []
    effects = ", ".join(f"{short_name(name)} {coefficient}" for name, coefficient in coefficients.items())
    return [
        f"Scores hold the features equal. Their effects, in log-odds per standard deviation: {effects}.",
        *(
            f"Neither side gains from {short_name(name)} in {counted(votes, 'vote')} where a value is missing."
            for name, votes in style.incomplete.items()
        ),
    ]
