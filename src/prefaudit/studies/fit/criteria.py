"""A pilot that asks several questions: the votes to fit a scenario to, and the weights of the other criteria."""

from dataclasses import dataclass, field

import numpy as np

from prefaudit.errors import InputError, suggest
from prefaudit.simulator.schema.criteria import MOST_WEIGHT, criterion_name
from prefaudit.studies.fit.values import Value, assumed, estimated
from prefaudit.studies.fit.weights import NotIdentified, fit_weights
from prefaudit.text import counted, excerpt, listed
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import by_value, criteria

_OVERALL = ("winner", "preference", "choice", "label", "(none)")
"""Besides any name with the word overall in it. The last is that of votes with no criterion."""
_REST = "other"
_HIGH_CORRELATION = 0.5
_NO_CONSENSUS = "annotators agree on it no more than by chance"


@dataclass(frozen=True, eq=False)
class Criteria:
    votes: VoteLog
    """The answers to one question: the overall one, if there is one."""
    weights: dict[str, Value] = field(default_factory=dict)
    """By the scenario's name for each criterion."""
    notes: list[str] = field(default_factory=list)


def fit_criteria(log: VoteLog, overall: str | None, seed: int) -> Criteria:
    parts = criteria(log)
    if len(parts) == 1:
        if overall is not None:
            raise InputError("--overall needs votes on several criteria, and this log asks one question.")
        return Criteria(log)
    main = _overall(list(parts), overall)
    names = _scenario_names([name for name in parts if name != main])
    if main is None:
        main = max(sorted(parts), key=lambda name: parts[name].votes)
        return _equal(parts[main], main, names, "no question is the overall one. If one is, name it with --overall")
    rows = by_value(log, "criterion")
    try:
        found = fit_weights(log, [rows[name] for name in (main, *names)], np.random.default_rng(seed))
    except NotIdentified as lack:
        return _equal(parts[main], main, names, str(lack))

    known = [name for name, is_reliable in zip(names.values(), found.is_reliable, strict=True) if is_reliable]
    weights = {name: assumed(0.0, _NO_CONSENSUS) for name in names.values()}
    weights |= {
        name: estimated(draws, (-MOST_WEIGHT, MOST_WEIGHT)) for name, draws in zip(known, found.weights.T, strict=True)
    }
    weights[_unused(_REST, list(weights))] = estimated(found.rest, (0, 1), "what these criteria leave unexplained")
    notes = [
        f"The scenario is fitted to the votes on '{excerpt(main)}', and the other questions give the weights, from "
        f"{counted(found.pairs, 'pair')}. They are this panel's weights, and not necessarily the client's. Put the "
        "client's in world.objective."
    ]
    if unknown := [f"'{excerpt(name)}'" for name in names.values() if name not in known]:
        notes.append(f"A weight of 0 is assumed for {listed(unknown)}, where annotators agree no more than by chance.")
    apart = np.abs(np.triu(found.correlations, 1))
    if apart.max() > _HIGH_CORRELATION:
        one, other = np.unravel_index(apart.argmax(), apart.shape)
        notes.append(
            f"'{excerpt(known[one])}' and '{excerpt(known[other])}' have a correlation of "
            f"{found.correlations[one, other]:.2f}. The weights allow for that, but simulated criteria are "
            "independent, so a simulation misjudges what it costs to weigh one in place of the other."
        )
    return Criteria(parts[main], weights, notes)


def _overall(names: list[str], given: str | None) -> str | None:
    if given is None:
        found = [name for name in names if "overall" in name.lower()]
        found = found or [name for name in names if name.lower() in _OVERALL]
        return found[0] if len(found) == 1 else None
    found = [given] if given in names else [name for name in names if criterion_name(name) == criterion_name(given)]
    if len(found) != 1:
        raise InputError(f"--overall: no criterion is called '{excerpt(given)}'. {suggest(given, map(excerpt, names))}")
    return found[0]


def _scenario_names(names: list[str]) -> dict[str, str]:
    spelt: dict[str, str] = {}
    for name in sorted(names):
        spelt[name] = _unused(criterion_name(excerpt(name, 80)) or "unnamed", list(spelt.values()))
    return spelt


def _unused(name: str, taken: list[str]) -> str:
    return next(each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 2))) if each not in taken)


def _equal(votes: VoteLog, main: str, names: dict[str, str], lack: str) -> Criteria:
    note = (
        f"The scenario is fitted to the votes on '{excerpt(main)}'. The criteria's weights are assumed to be equal, "
        f"and could not be estimated: {lack}."
    )
    return Criteria(votes, {name: assumed(1.0, "the pilot cannot tell") for name in names.values()}, [note])
