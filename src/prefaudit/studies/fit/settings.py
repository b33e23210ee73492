"""Every value of the fitted scenario, by the key that `--set` gives it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.optimize import brentq

from prefaudit.simulator.schema import Group, Protocol, World
from prefaudit.simulator.schema.panel import LLM_JUDGE_DEFAULTS
from prefaudit.simulator.schema.section import Section, limits
from prefaudit.simulator.schema.world import Length
from prefaudit.studies.fit.pilot import LEAST_CONTROLS, PilotLog
from prefaudit.studies.fit.values import Value, assumed, counted_value, estimated, rounded
from prefaudit.votes.arrays import Floats, distinct, joint_codes

BY_GROUP = ("sharpness", "taste", "position_bias", "length_cue", "tie_rate", "seconds", "size")
"""The values that are estimated for each group separately. All groups share the other estimates."""
_NO_OVERLAP = "too few responses were voted on twice"
_NO_SCALE = f"{_NO_OVERLAP}; the other log-odds grow with it"
_NO_LENGTHS, _NO_TIMES, _NO_ORDER = "no lengths that differ", "no seconds column", "the display order is not known"
_NO_PANEL = "it takes five or more named annotators"
_NOT_THE_CLIENTS = "the panel's weight stands in for the client's"
_MOST_PROMPTS_PER_PAIR = 100

Values = dict[str, Value]


@dataclass(frozen=True, eq=False)
class Settings:
    pilot: PilotLog
    draws: dict[str, Floats]
    weights: Values = field(default_factory=dict)
    """The panel's, by criterion."""

    def values(self) -> Values:
        sections = {
            "world": self._world(),
            "world.objective": {name: assumed(each.value, _NOT_THE_CLIENTS) for name, each in self.weights.items()},
            "world.length": self._length(),
            **{f"annotators.{place}": self.group(place) for place in range(len(self.pilot.groups[0]))},
            "protocol": self._protocol(),
        }
        return {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}

    def _estimate(self, model: type[Section], name: str, lack: str, otherwise: Any = None, column: int = 0) -> Value:
        """The estimate from the draws. Where there are none, the value is assumed, with `lack` as the reason."""
        draws = self.draws[name][:, column] if name in self.draws else np.zeros(1)
        if np.ptp(draws) < 1e-9:
            return assumed(model.model_fields[name].default if otherwise is None else otherwise, lack)
        return estimated(draws, limits(model, name))

    def _world(self) -> Values:
        pilot = self.pilot
        values = {"kind": counted_value("arena" if pilot.is_arena else "rlhf")}
        if pilot.is_arena:
            values |= {"items": counted_value(len(pilot.work.item_names)), "prompts": self._prompts()}
            values["item_sd"] = self._estimate(World, "item_sd", "")
        spread = self._estimate(World, "response_sd", _NO_OVERLAP)
        return values | {
            "response_sd": spread if pilot.has_overlap else assumed(pilot.assumed_response_sd, _NO_SCALE),
            "tie_pull_sd": self._estimate(World, "tie_pull_sd", "it takes ties, on responses that were voted on twice"),
            "learnable": assumed(World().learnable, "it depends on your reward model"),
        }

    def _prompts(self) -> Value:
        work = self.pilot.work
        if not work.has("prompt"):
            return assumed(len(work), "no prompt column, so about one a vote")
        seen, pairs = distinct(joint_codes(work.prompt, work.codes("turn"))), distinct(work.response_pair)

        # Drawing `pairs` times from n prompts shows about n(1 - exp(-pairs / n)) different ones. This is solved for n.
        def excess_seen(prompts: float) -> float:
            return -prompts * np.expm1(-pairs / prompts) - seen

        most = _MOST_PROMPTS_PER_PAIR * pairs
        if excess_seen(most) <= 0:
            return assumed(most, "each pair had its own prompt, so there are as many as needed")
        prompts = round(brentq(excess_seen, seen - 0.5, most))
        return counted_value(
            prompts, f"drawn at random, so many would show as the pilot's {seen:,}" * (prompts != seen)
        )

    def _length(self) -> Values:
        pilot = self.pilot
        if not pilot.length_scale:
            return {"median": assumed(Length().median, _NO_LENGTHS), "spread": assumed(Length().spread, _NO_LENGTHS)}
        median, (least, most) = round(np.exp(pilot.length_scale[0])), limits(Length, "median")
        kept = round(min(most, max(least, median)))
        no_twins = "without padded twins, all of length's pull is put down to length_cue"
        return {
            "median": counted_value(kept, f"the nearest allowed to {median:,}" * (kept != median)),
            "spread": counted_value(rounded(pilot.length_scale[1])),
            "quality_correlation": self._estimate(Length, "quality_correlation", "")
            if pilot.has_twins
            else assumed(0.0, no_twins),
        }

    def group(self, place: int) -> Values:
        pilot, (names, group) = self.pilot, self.pilot.groups
        members = np.flatnonzero(group == place)
        is_judge = len(members) == 1 and pilot.log.annotator_names(members)[0] in pilot.judges
        values = {"name": counted_value(names[place])} | ({"kind": counted_value("llm_judge")} if is_judge else {})
        values |= self._judging(place, len(members) > 1) | self._working(place, len(members), is_judge)
        # Among judges who share each pair, the first to earn its share would leave the others unable to finish one.
        needs_each = pilot.log.by_judge.all() and self.votes_per_pair().value > 1
        if len(members) == 1 and len(names) > 1 and (is_judge or pilot.has_panel) and not needs_each:
            earned = self._earnings()
            values["budget_share"] = counted_value(
                min(1.0, float(np.ceil(1e4 * earned[members[0]] / earned.sum()) / 1e4))
            )
        if is_judge:
            values["pay_per_vote"] = assumed(LLM_JUDGE_DEFAULTS["pay_per_vote"], "put in your own price")
        return values | {f"weights.{name}": each for name, each in self.weights.items()}

    def _judging(self, place: int, is_crowd: bool) -> Values:
        pilot = self.pilot
        no_panel = _NO_PANEL if not (is_crowd and pilot.has_panel) else ""

        def mean(name: str, lack: str, otherwise: float = 0.0) -> Value:
            return self._estimate(Group, name, lack, otherwise, place)

        def spread(name: str, lack: str) -> Value:
            return assumed(0.0, no_panel) if no_panel else self._estimate(Group, name, lack, 0.0)

        side, length = mean("position_bias", _NO_ORDER), mean("length_cue", _NO_LENGTHS)
        if side.origin == "estimated" and pilot.position_is_confounded:
            side = assumed(side.value, "no pair was seen in both orders, so this lean may be placement")
        if length.origin == "estimated" and not pilot.has_twins:
            length = replace(length, note="an association, since longer may be better")
        no_ties = "the pilot has no ties"
        values = {
            "sharpness": mean("sharpness", _NO_OVERLAP if place else "it sets the unit of quality", 1.0),
            "sharpness_sd": spread("sharpness_sd", _NO_OVERLAP),
            "taste": mean(
                "taste", _NO_OVERLAP if len(pilot.groups[0]) > 1 else "a taste that all share counts as quality"
            ),
            "taste_sd": spread("taste_sd", _NO_OVERLAP),
            "position_bias": side,
            "position_bias_sd": spread("position_bias_sd", _NO_ORDER),
            "length_cue": length,
            "length_cue_sd": spread("length_cue_sd", _NO_LENGTHS),
            "tie_rate": mean("tie_rate", no_ties),
            "tie_sd": spread("tie_sd", no_ties),
            "spammers": spread("spammers", ""),
            "side_clickers": spread("side_clickers", _NO_ORDER)
            if pilot.shown.any()
            else assumed(0.0, no_panel or _NO_ORDER),
        }
        return {
            name: value for name, value in values.items() if is_crowd or value.note != _NO_PANEL or name == "spammers"
        }

    def _working(self, place: int, members: int, is_judge: bool) -> Values:
        usual = Group(kind="llm_judge") if is_judge else Group()
        values = {"seconds": self._estimate(Group, "seconds", _NO_TIMES, usual.seconds, place)}
        for name in ("seconds_sd", "pace_sd", "length_time", "difficulty_time"):
            lack = _NO_TIMES if "seconds" not in self.draws else _NO_PANEL if name == "pace_sd" else _NO_LENGTHS
            values[name] = self._estimate(Group, name, lack, getattr(usual, name))
        if members == 1:
            del values["pace_sd"]
            at_hand = "always at hand"
            return (
                {"size": counted_value(1)}
                | values
                | {"rest": assumed(0.0, at_hand), "shift_hours": assumed(24.0, at_hand)}
            )
        size = counted_value(members)
        if "size" in self.draws:
            found = estimated(members * self.draws["size"][:, 0], (members, np.inf), f"{members:,} of them voted")
            size = replace(found, **{end: round(getattr(found, end)) for end in ("value", "low", "high")})
        return (
            {"size": size}
            | values
            | {
                "workload_sd": self._estimate(Group, "workload_sd", "it takes 5 to 1,000 named annotators"),
                "rest": self._estimate(Group, "rest", "it takes such a panel and a time column"),
                "shift_hours": assumed(usual.shift_hours, "a log does not show it"),
            }
        )

    def _earnings(self) -> Floats:
        log = self.pilot.log
        is_judge = np.isin(log.annotator_names(), list(self.pilot.judges))
        return np.bincount(log.annotator).astype(float) * np.where(
            is_judge, Group(kind="llm_judge").pay_per_vote or 0, Protocol().pay_per_vote
        )

    def votes_per_pair(self) -> Value:
        work = self.pilot.work
        if not work.knows_responses:
            return assumed(1, "the log does not say which responses were compared")
        mean = len(work) / distinct(joint_codes(work.response_pair, self.pilot.arm[self.pilot.is_work]))
        whole = min(round(mean), len(self.pilot.is_alone))
        return counted_value(whole, f"{mean:.2f} on average" * (abs(mean - whole) > 0.05))

    def _protocol(self) -> Values:
        pilot, log = self.pilot, self.pilot.log
        gold, twins = pilot.gold_side != 0, log.twin
        # The simulator gives controls at most half the votes.
        squeeze = min(1.0, 0.499 / max(float((gold | twins).mean()), 1e-9))
        benchmark = "most votes have gold, so they count as ordinary work"
        values = {
            "budget": assumed(
                round(float(self._earnings().sum()), 2), f"the pilot's {len(log):,} votes at these prices"
            ),
            "pay_per_vote": assumed(Protocol().pay_per_vote, "put in your own price"),
            "votes_per_pair": self.votes_per_pair(),
            "order": assumed("random", "any side habit then favours no response"),
            "repeats": counted_value(rounded(min(log.ordinary.repeats / len(log), 0.25))),
            "gold": counted_value(rounded(squeeze * gold.mean()), benchmark * bool(pilot.work.gold.any())),
            "twins": counted_value(rounded(squeeze * twins.mean())),
        }
        if gold.any():
            values["gold_pairs"] = counted_value(distinct(log.response_pair[gold]))
        few = assumed(Protocol().gold_gap, "too little gold")
        values["gold_gap"] = (
            self._estimate(Protocol, "gold_gap", "") if (gold & pilot.used).sum() >= LEAST_CONTROLS else few
        )
        if pilot.has_twins:
            ratio = np.exp(np.nanmedian(np.abs(np.diff(pilot.log_lengths[:, twins], axis=0))))
            values["twin_padding"] = counted_value(rounded(np.clip(np.nan_to_num(ratio, nan=2), 1.01, 20)))
        return values
