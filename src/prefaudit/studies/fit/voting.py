"""The simulator's model of a vote, as a posterior density with its gradient.

    log-odds of left = sharpness * quality gap + taste * style gap + length cue * length gap + position bias

Ties follow Davidson (1970). Each annotator is honest, a spammer or a side-clicker, and the likelihood sums over the
three. Busy annotators often differ from the rest, so each habit has a slope on workload, and its mean is a typical
vote's. The simulator's stock phrase is left out: a pilot does not say which of its phrases are worthless, so their pull
counts as quality.

A guideline shifts each habit by the same amount for everyone. Arms may also differ in taste, which is how the model
allows them to disagree on what is better. The term for "both bad" is in `both_bad.py`.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import null_space

from prefaudit.ranking.davidson import davidson_strengths
from prefaudit.simulator.responses import ITEM_STYLE_SD
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.traits import SIDE_CLICKERS_SHARE
from prefaudit.studies.fit.both_bad import BothBad
from prefaudit.studies.fit.effects import FixedEffects, GroupEffects, KnownSdEffects, ModelPart, RandomEffects, State
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.votes.arrays import Floats, first_rows

_INFORMATION = 0.12
"""The Fisher information of a typical vote about its log-odds."""
_VOTES_TO_HALVE = 40
_NEVER = -1e6
_LARGEST_EXPONENT = 30.0


@dataclass(frozen=True)
class Evaluation:
    log_density: float
    gradient: Floats
    states: dict[str, State]
    """Sharpness is held as its log, and the tie rate as its log-odds."""
    log_odds: Floats
    """Of each vote, were its annotator honest."""
    honest: Floats
    """Each annotator's chance of being honest."""
    careless: Floats
    """The shares of votes expected from spammers and from side-clickers."""


class VotingModel:
    def __init__(self, pilot: PilotLog) -> None:
        log, used, work = pilot.log, pilot.used, pilot.is_work[pilot.used]
        self._who, self._people = log.annotator[used], int(log.annotator.max()) + 1
        # Someone who finds both bad says nothing of which is better, or of whether they are level.
        self._compared = 1.0 - log.both_bad[used] * (not pilot.both_bad_is_a_tie)
        # The outcome is 1 for left, -1 for right and 0 for a tie.
        self._outcome, self._tied = 2 * log.left_credit[used] - 1, self._compared * ~log.decisive[used]
        self._shown, self._gold = pilot.shown[used] * 1.0, pilot.gold_side[used]
        # A control's two sides are one response, so that their gap is zero.
        self._sides = np.zeros((2, len(work)), dtype=np.int64)
        self._work, self._sides[:, work] = 1.0 * work, pilot.responses
        middle, spread = pilot.length_scale or (np.nan, 1.0)
        lengths = np.nan_to_num((pilot.log_lengths[:, used] - middle) / spread)
        rows = first_rows(pilot.responses.ravel())
        self._length_gap, self.length = lengths[0] - lengths[1], lengths[:, work].ravel()[rows]
        self.item = pilot.work.items.ravel()[rows] if pilot.is_arena else np.zeros(len(rows), dtype=np.int64)
        self._arm = pilot.arm[used]
        self._may_err = ~pilot.is_alone & pilot.has_panel
        self._votes = self._by_person(np.ones(len(self._who))) * self._may_err
        log_votes = np.log(np.maximum(self._votes, 1))
        self._log_workload = self._may_err * (log_votes - np.average(log_votes, weights=self._votes + 1e-9))
        self._careless, self.groups = self._careless_likelihoods(), len(pilot.groups[0])
        self._parts = self._habits(pilot) | self._world(pilot) | self._guidelines(pilot)
        self._both_bad = None if self._compared.all() else BothBad(pilot, self._sides)
        self._parts |= self._both_bad.parts(self._log_workload) if self._both_bad else {}
        self._free = {name for name, part in self._parts.items() if len(part.start)}
        self._cuts = np.cumsum([0, *(len(part.start) for part in self._parts.values())]).tolist()

    @property
    def start(self) -> Floats:
        return np.concatenate([part.start for part in self._parts.values()])

    def _by_person(self, values: ArrayLike) -> Floats:
        return np.asarray(np.bincount(self._who, np.asarray(values), self._people), float)

    def _careless_likelihoods(self) -> Floats:
        """In logs: a row for spammers and one for side-clickers. Both always pick a side."""
        left = np.where(self._shown, SIDE_CLICKERS_SHARE, 0.5)
        chances = np.full(len(left), 0.5), np.where(self._outcome > 0, left, 1 - left)
        possible = self._may_err & (self._by_person(self._outcome == 0) == 0)
        return np.where(possible, [self._by_person(np.log(chance)) for chance in chances], _NEVER)

    def _habits(self, pilot: PilotLog) -> dict[str, ModelPart]:
        group, panel = pilot.groups[1], pilot.has_panel
        sizes, votes = np.bincount(group), self._by_person(np.ones(len(self._who)))
        groups, knows_quality = len(sizes), pilot.has_overlap or pilot.is_arena

        membership = np.eye(groups)[group]

        def habit(information: Floats, means: FixedEffects, sd_prior: float, can_tell: bool) -> ModelPart:
            if not (panel and can_tell):
                return GroupEffects(membership, means)
            design, means = np.column_stack([membership, self._log_workload]), means.and_one_more(sd_prior / 4)
            return RandomEffects(design, _INFORMATION * information, means, sd_prior, (~pilot.is_alone).astype(float))

        has_ties, has_sides, has_lengths = (bool(each.any()) for each in (self._tied, self._shown, self._length_gap))
        # The first group's sharpness is the unit of quality, and quality is what the panel likes on average.
        sharpness = FixedEffects(np.zeros(groups), np.eye(groups)[:, 1 : groups * knows_quality], 0.7)
        tastes = FixedEffects(np.zeros(groups), null_space(sizes[None])[:, : groups * knows_quality], 1.5)
        ties = FixedEffects.of(groups, -0.5 if has_ties else -_LARGEST_EXPONENT, 2.0, free=has_ties)
        return {
            "sharpness": habit(votes, sharpness, 0.5, knows_quality),
            "taste": habit(votes / 4, tastes, 0.7, knows_quality),
            "position_bias": habit(
                self._by_person(self._shown), FixedEffects.of(groups, 0, 1.5, free=has_sides), 0.7, has_sides
            ),
            "length_cue": habit(
                self._by_person(self._length_gap**2),
                FixedEffects.of(groups, 0, 1.5, free=has_lengths),
                0.5,
                has_lengths,
            ),
            "tie_rate": habit(votes, ties, 1.5, has_ties),
            # The square roots of the odds of each kind of carelessness, and the slope of their log on workload.
            "careless": FixedEffects(
                np.array([0.01, 0.01]), np.eye(2)[:, : panel * (1 + has_sides)], 0.35
            ).and_one_more(0.5),
        }

    def _world(self, pilot: PilotLog) -> dict[str, ModelPart]:
        seen = np.bincount(pilot.responses.ravel())
        # A vote tells of a gap, and not of either response alone, so a response's first votes count for little.
        by_response = _INFORMATION * seen * seen / (seen + _VOTES_TO_HALVE)
        by_item = np.bincount(self.item, _INFORMATION * seen / (1 + 3 * _INFORMATION * seen))

        def units(information: Floats, sd_prior: float) -> RandomEffects:
            return RandomEffects(np.zeros((len(information), 0)), information, FixedEffects.of(0, 0, 1), sd_prior)

        item_style = ITEM_STYLE_SD * pilot.is_arena
        return {
            "items": units(by_item.astype(float), 1.5) if pilot.is_arena else KnownSdEffects(1, 0),
            "responses": units(by_response, 3.0)
            if pilot.has_overlap
            else KnownSdEffects(len(seen), pilot.assumed_response_sd),
            "item_styles": KnownSdEffects(len(by_item), item_style),
            "styles": KnownSdEffects(len(seen), item_style or 1.0 * pilot.has_overlap),
            "tie_pulls": units(by_response, 0.7)
            if pilot.has_overlap and self._tied.any()
            else KnownSdEffects(len(seen), 0),
            "gold_gap": FixedEffects.of(1, Protocol().gold_gap, 3.0, free=bool(self._gold.any())),
            "length_worth": FixedEffects.of(1, 0, 1.0, free=pilot.has_twins),
        }

    def _guidelines(self, pilot: PilotLog) -> dict[str, ModelPart]:
        """Each arm's shift of a habit. The first arm's is 0, except that quality is what the arms like on average."""
        if not (arms := len(pilot.arms)):
            return {}

        def shifts(scale: float, can_tell: bool) -> FixedEffects:
            return FixedEffects(np.zeros(arms), np.eye(arms)[:, 1 : arms * can_tell], scale)

        tastes = null_space(np.ones((1, arms)))[:, : arms * pilot.arms_share_responses]
        return {
            "arm_sharpness": shifts(0.7, pilot.has_overlap or pilot.is_arena),
            "arm_taste": FixedEffects(np.zeros(arms), tastes, 1.5),
            "arm_position_bias": shifts(1.5, bool(self._shown.any())),
            "arm_length_cue": shifts(1.5, bool(self._length_gap.any())),
            "arm_tie_rate": shifts(2.5, bool(self._tied.any())),
        }

    def _habit(self, value: dict[str, Floats], name: str) -> Floats:
        """For each vote: its annotator's, under its guideline."""
        own = value[name][self._who]
        return own + value[f"arm_{name}"][self._arm] if f"arm_{name}" in self._free else own

    def evaluate(self, coordinates: Floats) -> Evaluation:
        states = {
            name: part.at(coordinates[start:end])
            for (name, part), start, end in zip(self._parts.items(), self._cuts, self._cuts[1:], strict=False)
        }
        value = {name: state.values for name, state in states.items()}
        who, (left, right) = self._who, self._sides
        quality = value["items"][self.item] + value["responses"] + value["length_worth"] * self.length
        style = value["item_styles"][self.item] + value["styles"]
        sharpness, taste = _exp(self._habit(value, "sharpness")), self._habit(value, "taste")
        on_quality = sharpness * (quality[left] - quality[right] + value["gold_gap"] * self._gold)
        style_gap = style[left] - style[right]
        log_odds = on_quality + taste * style_gap
        log_odds += self._habit(value, "length_cue") * self._length_gap
        log_odds += self._habit(value, "position_bias") * self._shown

        log_nu = self._habit(value, "tie_rate") + math.log(2)
        log_nu += self._work * (value["tie_pulls"][left] + value["tie_pulls"][right])
        for_left, nu = _exp(log_odds / 2), _exp(log_nu)
        for_right, total = davidson_strengths(for_left, nu)
        each_vote = self._outcome * np.log(for_left) + self._tied * np.log(nu) - self._compared * np.log(total)
        both_bad = self._both_bad.at(value, quality) if self._both_bad else None
        if_honest = self._by_person(each_vote + both_bad.log_likelihood if both_bad else each_vote)
        log_likelihood, honest, careless, on_careless = self._mixture(if_honest, value["careless"])

        counts = honest[who] * self._compared
        slope = counts * (self._outcome - (for_left - for_right) / total) / 2
        on_responses, on_styles = (self._by_response(slope * factor) for factor in (sharpness, taste))
        if both_bad:
            on_responses += np.bincount(both_bad.best, honest[who] * both_bad.on_best, len(on_responses))
        on_ties = counts * (self._tied - nu / total)
        on_habits = {
            "sharpness": slope * on_quality,
            "taste": slope * style_gap,
            "position_bias": slope * self._shown,
            "length_cue": slope * self._length_gap,
            "tie_rate": on_ties,
        }
        slopes = {name: self._by_person(each) for name, each in on_habits.items()} | {
            "tie_pulls": np.bincount(self._sides.ravel(), np.tile(on_ties * self._work, 2)),
            "careless": on_careless,
            "items": np.bincount(self.item, on_responses),
            "responses": on_responses,
            "item_styles": np.bincount(self.item, on_styles),
            "styles": on_styles,
            "gold_gap": np.array([(slope * sharpness) @ self._gold]),
            "length_worth": np.array([on_responses @ self.length]),
        }
        if both_bad:
            slopes["both_bad_rate"] = honest * self._by_person(both_bad.on_habit)
            slopes["both_bad_slope"] = np.array([honest[who] @ both_bad.on_slope])
        for name, each in on_habits.items():
            if (shifts := f"arm_{name}") in self._free:
                slopes[shifts] = np.bincount(self._arm, each, len(value[shifts]))
        gradient = np.concatenate(
            [state.gradient(slopes[name]) for name, state in states.items() if name in self._free]
        )
        log_density = log_likelihood + sum(state.log_prior for state in states.values())
        return Evaluation(log_density, gradient, states, log_odds, honest, careless)

    def _by_response(self, slope: Floats) -> Floats:
        left, right = (np.bincount(side, slope, len(self.item)) for side in self._sides)
        return np.asarray(left - right, float)

    def _mixture(self, if_honest: Floats, values: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The log-likelihood, each annotator's chance of being honest, the careless shares, and the gradient."""
        roots, squares = values[:2], values[:2] ** 2 + 1e-200
        odds = np.outer(squares, _exp(values[2] * self._log_workload))
        kinds = np.vstack([if_honest, self._careless + np.log(odds)])
        most = kinds.max(axis=0)
        chances = np.exp(kinds - most)
        total, prior_total = chances.sum(axis=0), 1 + self._may_err * odds.sum(axis=0)
        prior = self._may_err * odds / prior_total
        residual = chances[1:] / total - prior
        gradient = np.append(2 * roots * residual.sum(axis=1) / squares, residual.sum(axis=0) @ self._log_workload)
        shares = prior @ self._votes / max(self._votes.sum(), 1)
        return (most + np.log(total / prior_total)).sum(), chances[0] / total, shares, gradient


def _exp(values: Floats) -> Floats:
    return np.exp(np.minimum(np.maximum(values, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
