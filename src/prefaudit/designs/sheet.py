"""From a scenario and the user's pairs to a sheet and its key."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.designs import notes
from prefaudit.designs.arms import Arm
from prefaudit.designs.assignment import assign_controls, assign_pairs
from prefaudit.designs.form import StoredForm
from prefaudit.designs.key import Key, Kind, StoredPair, StoredSeat
from prefaudit.designs.made_twins import keep_from_originals, with_made_twins
from prefaudit.designs.ordering import put_in_order
from prefaudit.designs.pool import PairPool
from prefaudit.designs.rounds import Round, next_round
from prefaudit.designs.seats import Seat, seats_of
from prefaudit.designs.simulator_pairs import GivenControls, pair_number, simulator_pair
from prefaudit.errors import InputError
from prefaudit.numerals import money
from prefaudit.readers.columns.names import plain
from prefaudit.simulator.schema import Protocol, Scenario
from prefaudit.simulator.schema.form import OVERALL
from prefaudit.simulator.tasks import TaskMaker
from prefaudit.text import counted, excerpt, listed

_KINDS: tuple[Kind, ...] = ("ordinary", "gold", "twin")


@dataclass(frozen=True, eq=False)
class Sheet:
    scenario: Scenario
    arms: Sequence[Arm]
    seats: list[Seat]
    key: Key
    left_out: pd.DataFrame
    """The file, unit and number of each row that is not on the sheet, with a reason."""
    reasons: Counter[str]
    """Of those rows, and of blank ones."""
    notes: list[str]
    rows_used: int
    """The key's pairs, without the twins that were made for it."""
    round: Round


def make_sheet(pool: PairPool, scenario: Scenario, arms: Sequence[Arm]) -> Sheet:
    protocol = scenario.protocol.model_copy(update={"order": "random"})
    makes_twins = protocol.twins > 0 and not pool.offers_twins
    _require_pairs(pool, protocol.model_copy(update={"twins": 0}) if makes_twins else protocol)
    sampling, seating, making, assigning, controlling, ordering, padding = np.random.default_rng(scenario.seed).spawn(7)
    panel = seats_of(scenario, arms, seating)
    pool, this_round = next_round(pool, panel, scenario.form)
    ordinary, gold, twins = (sampling.permutation(pool.of_kind(kind)).tolist() for kind in _KINDS)
    controls = GivenControls(pool, gold[: protocol.gold_pairs], twins)
    maker, ordinary = TaskMaker(protocol, controls, making), this_round.in_order(ordinary)

    offered = (simulator_pair(pool, number) for number in ordinary)
    assign_pairs(offered, panel, protocol, maker, assigning, lambda number: this_round.have_seen(pool.pairs[number]))
    seats = [seat for seat in panel if seat.tasks]
    if len({seat.arm for seat in seats}) < len(arms):
        raise InputError(
            f"{counted(len(ordinary), 'pair')} and a budget of {money(protocol.budget)} do not give "
            f"{'each arm' if len(arms) > 1 else 'the sheet'} one pair with {counted(protocol.votes_per_pair, 'vote')}. "
            "Add pairs, or raise protocol.budget or the groups' budget_share."
        )
    if makes_twins:
        # The last pairs are those that the budget does not reach, and so nobody meets.
        pool, spares = with_made_twins(pool, ordinary[::-1], seats, protocol, padding)
        controls = replace(controls, pool=pool, twin_numbers=pool.of_kind("twin"))
        if not controls.twin_numbers:
            raise _no_twins(protocol, "None can be made, since only replies in English prose can be padded")
    lost_controls = assign_controls(seats, protocol, controls, controlling)
    if makes_twins and (dropped := keep_from_originals(seats, pool, spares, maker)):
        lost_controls += dropped
        if not any(task.kind == "twin" for seat in seats if not seat.is_judge for task in seat.tasks):
            raise _no_twins(protocol, "Every seat would also meet the reply that was padded. More pairs or seats help")
    lost_controls += this_round.keep_from_seen(seats, controls, maker)
    lost_repeats = sum(put_in_order(seat, maker, ordering) for seat in seats)

    used = sorted({pair_number(task) for seat in seats for task in seat.tasks})
    key, left_out = _key(pool, used, scenario, arms, seats), _left_out(pool, used, protocol)
    key = this_round.in_key(key, seats)
    kinds = {pair.kind for pair in key.pairs}
    made = sum(number >= len(pool.places) for number in used)
    absent = [name for kind, name, share in _controls(protocol) if share and kind not in kinds]
    remarks = [
        *this_round.notes(seats, key.pairs),
        *notes.on_protocol(scenario),
        *notes.on_arms(arms, "gold" in kinds),
        *notes.on_texts(key.pairs),
        *notes.on_made_twins(made),
        *notes.on_workloads([len(seat.tasks) for seat in seats]),
        *notes.on_shortfalls(len(panel) - len(seats), lost_repeats, lost_controls, absent),
    ]
    reasons = Counter(left_out["reason"]) + pool.unnumbered
    return Sheet(scenario, arms, seats, key, left_out, reasons, [*pool.notes, *remarks], len(used) - made, this_round)


def _no_twins(protocol: Protocol, reason: str) -> InputError:
    return InputError(
        f"The protocol spends {100 * protocol.twins:g}% of the votes on twins, and none were given. {reason}. "
        "Add --twins FILE or a padded column, or --set protocol.twins=0."
    )


def _controls(protocol: Protocol) -> list[tuple[Kind, str, float]]:
    return [("gold", "gold", protocol.gold), ("twin", "twins", protocol.twins)]


def _require_pairs(pool: PairPool, protocol: Protocol) -> None:
    reasons = [f"{reason} ({rows:,})" for reason, rows in pool.left_out["reason"].value_counts().items()]
    left_out = f" Rows left out: {listed(reasons)}." if reasons else ""
    if not pool.of_kind("ordinary"):
        hint = " Every usable row is a control. To label them, add --map gold= --map padded=." if pool.pairs else ""
        raise InputError(f"There is no pair to label.{hint}{left_out}")
    wanted = [(kind, name, share) for kind, name, share in _controls(protocol) if share]
    missing = [
        f"The protocol spends {100 * share:g}% of the votes on {name}, and there are no such pairs. Add --{name} FILE "
        f"or a {'gold' if kind == 'gold' else 'padded'} column, or --set protocol.{name}=0."
        for kind, name, share in wanted
        if not pool.of_kind(kind)
    ]
    if missing:
        raise InputError("\n".join(missing) + left_out)
    prompted = {kind: {"prompt" in pool.pairs[number].context for number in pool.of_kind(kind)} for kind in _KINDS}
    for kind, name, _ in wanted:
        if not prompted[kind] <= prompted["ordinary"]:
            raise InputError(
                f"The {name} would stand out, as {'only they have' if False in prompted['ordinary'] else 'some lack'} "
                "a prompt. Give prompts to all pairs, or to none."
            )


def _key(pool: PairPool, used: list[int], scenario: Scenario, arms: Sequence[Arm], seats: Sequence[Seat]) -> Key:
    place = {number: place for place, number in enumerate(used)}
    form = StoredForm.of(scenario.form)
    is_usual = form == StoredForm()
    key = Key(
        prefaudit_design_key=1 if is_usual else 2,
        design="",
        scenario=scenario.name,
        seed=scenario.seed,
        instructions={arm.name: arm.instructions.text for arm in arms},
        seats=[
            StoredSeat(
                name=seat.name,
                group=seat.group.name,
                guideline=seat.arm.name,
                tasks=[(place[pair_number(task)], task.swapped) for task in seat.tasks],
                kind="llm_judge" if seat.is_judge else None,
            )
            for seat in seats
        ],
        pairs=[_on_its_question(pool.pairs[number], form) for number in used],
        form=None if is_usual else form,
    )
    # The id rests on what is shown, and to whom, so that a lost key can be written again under the same id.
    unshown: dict[str, Any] = {
        "seats": {"__all__": {"kind", "annotator"}},
        "pairs": {"__all__": {"criterion": True, "id": True, "responses": {"__all__": {"messages"}}}},
    }
    content = key.model_dump_json(exclude=unshown | ({"form": True} if is_usual else {}))
    return key.model_copy(update={"design": blake2b(content.encode(), digest_size=5).hexdigest()})


def _on_its_question(pair: StoredPair, form: StoredForm) -> StoredPair:
    """With the form's name for the criterion that gold answers. A form of one question asks what gold answers."""
    if pair.criterion is None:
        return pair
    names = [name for name in form.criteria.values() if plain(name) == plain(pair.criterion)]
    if form.criteria and not names and plain(pair.criterion) != OVERALL:
        raise InputError(
            f"Some gold answers the question '{excerpt(pair.criterion)}', which form.criteria does not ask. Leave it "
            "out or, if it is right overall too, add --map criterion=."
        )
    return pair.model_copy(update={"criterion": next(iter(names), None)})


def _left_out(pool: PairPool, used: list[int], protocol: Protocol) -> pd.DataFrame:
    reasons: dict[Kind, str] = {"ordinary": "beyond the budget"}
    for kind, name, share in _controls(protocol):
        reasons[kind] = f"more {name} than the protocol uses" if share else f"protocol.{name} is 0"
    read = pool.places.assign(reason=[reasons[pair.kind] for pair in pool.pairs[: len(pool.places)]])
    unused = read[~read.index.isin(used)]
    return pd.concat([pool.left_out, unused]).sort_values(["file", "number"], ignore_index=True)
