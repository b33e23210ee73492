"""The pilot's task form, and how its annotators used it."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit, logsumexp

from prefaudit.simulator.schema import Form, FormAssumptions, FormHabits
from prefaudit.simulator.schema.criteria import criterion_name
from prefaudit.simulator.schema.form import MOST_QUESTIONS, OVERALL
from prefaudit.simulator.schema.section import limits
from prefaudit.studies.fit.grades import MOST_GRADES, fit_grades, strength_ranks
from prefaudit.studies.fit.pilot import LEAST_OVERLAP, PilotLog
from prefaudit.studies.fit.posterior import Posterior
from prefaudit.studies.fit.values import Value, assumed, counted_value, estimated
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Floats, joint_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import by_value

_DRAWS, _GRID = 1000, 60
_NO_PANEL = "it takes five or more named annotators"
_NO_OVERLAP = "too few responses were voted on twice"
_FEW_GRADES = "too few grades by annotators who read the pairs"
_ONE_FORM = "a pilot on one form does not show it"


def skips_in(log: VoteLog) -> int:
    return log.provenance.skipped.get("labelled skip", 0)


@dataclass(frozen=True, eq=False)
class PilotForm:
    form: Form
    notes: dict[str, str] = field(default_factory=dict)
    """By the key that each is about."""

    @classmethod
    def of(cls, whole: VoteLog, pilot: PilotLog) -> "PilotForm":
        """An answer counts as offered if anyone gave it."""
        ranks, notes = strength_ranks(pilot.log), {}
        grades = int(ranks.max()) if np.count_nonzero(ranks) >= LEAST_OVERLAP else 1
        if grades > MOST_GRADES:
            notes["scale"] = f"the pilot's {grades:,} grades a side are merged into {MOST_GRADES}"
        questions = _asked_together(whole, pilot.log)
        if len(questions) > MOST_QUESTIONS:
            notes["criteria"] = f"the first {MOST_QUESTIONS} of the pilot's {len(questions)}"
        form = Form(
            scale=2 * min(grades, MOST_GRADES) + bool(pilot.log.equals("winner", "tie").any()),
            both_bad=bool(pilot.log.both_bad.any()),
            skip=bool(skips_in(whole)),
            criteria=questions[:MOST_QUESTIONS],
        )
        return cls(form, notes)

    def values(self, pilot: PilotLog, draws: dict[str, Floats]) -> dict[str, Value]:
        """By dotted key. What the form does not bring into play is left out."""
        form, crowd = self.form, "" if pilot.has_panel else _NO_PANEL
        lacks = {
            "habits.grade_margin": form.grades > 1 and _FEW_GRADES,
            "habits.middle_grade": form.grades > 2 and _FEW_GRADES,
            "habits.grade_sd": form.grades > 1 and (crowd or _FEW_GRADES),
            "habits.both_bad_rate": form.both_bad and _NO_OVERLAP,
            "habits.both_bad_slope": form.both_bad and _NO_OVERLAP,
            "habits.both_bad_sd": form.both_bad and _NO_PANEL,
            "habits.skip_rate": form.skip and _NO_PANEL,
            "habits.skip_sd": form.skip and (crowd or "the log does not say who skipped"),
            "habits.halo": bool(form.criteria) and "no outcome depends on it",
            "assumptions.point_time": "point_time" in form.assumed and _ONE_FORM,
            "assumptions.question_time": bool(form.criteria) and _ONE_FORM,
            "assumptions.skip_time": form.skip and "skips are not timed",
            "assumptions.grade_noise": form.grades > 1 and (_NO_OVERLAP if "grade_margin" in draws else _FEW_GRADES),
        }
        values = {
            name: counted_value(value, self.notes.get(name, ""))
            for name in ("scale", "both_bad", "skip", "criteria")
            if (value := getattr(form, name))
        }
        values |= {key: _value(key, draws, lack) for key, lack in lacks.items() if lack}
        return {f"form.{key}": value for key, value in values.items()}


def fit_form(
    whole: VoteLog, main: VoteLog, pilot: PilotLog, posterior: Posterior, seed: int
) -> tuple[Form, dict[str, Value]]:
    """The form, and its values by dotted key. `main` has the votes of `whole` on the question that `pilot` samples."""
    asked, rng = PilotForm.of(whole, pilot), np.random.default_rng(seed)
    draws = {name: each for name, each in posterior.draws.items() if np.ptp(each) > 1e-9}
    draws |= fit_skips(main, pilot, posterior.honest, rng)
    draws |= fit_grades(pilot, posterior, rng) if asked.form.grades > 1 else {}
    return asked.form, asked.values(pilot, draws)


def _value(key: str, draws: dict[str, Floats], lack: str) -> Value:
    section, name = key.split(".")
    model = FormHabits if section == "habits" else FormAssumptions
    if name in draws:
        return estimated(draws[name][:, 0], limits(model, name))
    # The rates were estimated as if everyone had the same.
    return assumed(0.0 if name.endswith("_sd") else model.model_fields[name].default, lack)


def _asked_together(whole: VoteLog, main: VoteLog) -> list[str]:
    """The other criteria that were mostly answered by someone who also answered the main question on that pair."""
    parts = by_value(whole, "criterion")
    if not parts:
        return []
    own = main.column("criterion").iloc[0]
    overall = own if isinstance(own, str) else "(none)"
    task = joint_codes(whole.annotator, whole.prompt, whole.codes("turn"), *np.sort(whole.items, axis=0))
    names: dict[str, str] = {}
    for name in sorted(parts.keys() - {overall}):
        if np.isin(task[parts[name]], task[parts[overall]]).mean() > 0.5:
            names.setdefault(criterion_name(excerpt(name, 80)), excerpt(name, 80))
    return [name for spelt, name in names.items() if spelt not in ("", OVERALL)]


def fit_skips(log: VoteLog, pilot: PilotLog, honest: Floats, rng: np.random.Generator) -> dict[str, Floats]:
    """Draws of the rate and, where the log says who skipped, of how people differ. `log` has the main question's votes.

    The model is a binomial with normal log-odds between people, exact on a grid. It leaves out spammers.
    """
    if not (total := skips_in(log)):
        return {}
    names, by_name = log.annotator_names(), log.provenance.skips
    careless = set(pilot.log.annotator_names(np.flatnonzero(honest <= 0.5)))
    skips = np.array([by_name.get(name, 0) for name in names])
    reads = np.array([name not in careless for name in names]) | (skips > 0)
    votes = np.bincount(log.annotator, log.weight)[reads]
    if not pilot.has_panel or skips.sum() < 0.8 * total:
        return {"skip_rate": rng.beta(total + 0.5, votes.sum() + 0.5, (_DRAWS, 1))}
    people, alike = np.unique(np.column_stack([skips[reads], votes]), axis=0, return_counts=True)
    pooled = logit(skips.sum() / (skips.sum() + votes.sum()))
    means, sds = np.linspace(pooled - 4, pooled + 2, 2 * _GRID), np.linspace(0.05, 3, _GRID)
    own = np.linspace(pooled - 12, pooled + 10, 441)
    likelihood = people @ -np.logaddexp(0, [-own, own])
    density = -np.square((own - means[:, None, None]) / sds[:, None]) / 2
    weights = np.exp(density - logsumexp(density, axis=2, keepdims=True))
    marginal = weights @ np.exp(likelihood - likelihood.max(axis=1, keepdims=True)).T
    evidence = np.log(marginal + 1e-300) @ alike - np.square(sds / 1.5) / 2
    chances = np.exp(evidence - evidence.max()).ravel()
    mean, sd = np.divmod(rng.choice(len(chances), _DRAWS, p=chances / chances.sum()), _GRID)
    within_step = rng.uniform(-0.5, 0.5, _DRAWS) * (means[1] - means[0])
    return {"skip_rate": expit(means[mean] + within_step)[:, None], "skip_sd": sds[sd, None]}
