"""A design as files: sheets to hand out, Label Studio's, and the lead's own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from os import PathLike
from pathlib import Path

import pandas as pd

from prefaudit.designs.arms import Arm
from prefaudit.designs.key import KEY_NAME, Key
from prefaudit.designs.label_studio import labelling_config
from prefaudit.designs.power import gold_votes, on_power
from prefaudit.designs.sheet import Sheet
from prefaudit.designs.sheet_files import ShownTasks
from prefaudit.errors import InputError
from prefaudit.numerals import part_of_budget
from prefaudit.output_record import Content, digest
from prefaudit.outputs import write_files
from prefaudit.readers.io.folders import IMPORT_SUFFIX, REMOVED_SUFFIX, ROSTER_FILE
from prefaudit.report.saving import csv_bytes
from prefaudit.simulator.campaign import gc_paused
from prefaudit.simulator.ledger import PARTS
from prefaudit.studies.gold_power import detectable_gap
from prefaudit.text import counted, excerpt

SCHEMA_VERSION = 1
SHEET_FILE, SEATS_FOLDER, LEFT_OUT_FILE = "sheet.csv", "seats", f"design{REMOVED_SUFFIX}"


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """A task sheet and its private key, as `prefaudit.design` returns them.

    Attributes
    ----------
    tasks : pandas.DataFrame
        All that annotators see, in the order of work: the `task_id`, the `seat`, any `prompt`, `response_a` and
        `response_b`.
    seats : pandas.DataFrame
        A row for each seat, which is one annotator's share of the work: its `group` and `guideline`, its `tasks`,
        `minutes` and `cost`, and the names of its `instructions` file and Label Studio `config`.
    left_out : pandas.DataFrame
        Every input row that is not on the sheet, with its `file`, its `number` there and the `reason`.
    notes : list of str
        What a fixed sheet cannot carry out of the protocol, and what to do in its place.
    cost : float
        The price of all the tasks, at the scenario's pay.
    detectable_gap : float or None
        With several guidelines and gold, the gap in gold accuracy that `compare` would find four times in five.
    id : str
        What ties the task ids to the key.
    """

    sheet: Sheet
    inputs: list[Path] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.sheet.key.design

    @property
    def notes(self) -> list[str]:
        return self.sheet.notes

    @property
    def left_out(self) -> pd.DataFrame:
        return self.sheet.left_out

    @property
    def cost(self) -> float:
        return sum(len(seat.tasks) * seat.price for seat in self.sheet.seats) / PARTS

    @property
    def detectable_gap(self) -> float | None:
        arms, pairs = gold_votes(self.sheet.key)
        return detectable_gap(arms, pairs) if len(arms) > 1 and pairs else None

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """All that annotators see, in the order of work."""
        return ShownTasks(self.sheet.key).table()

    @cached_property
    def seats(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "seat": seat.name,
                **self.sheet.round.in_roster(seat),
                "group": seat.group.name,
                "guideline": seat.arm.name,
                "tasks": len(seat.tasks),
                "minutes": round(len(seat.tasks) * seat.seconds / 60),
                "cost": seat.cost,
                "instructions": f"instructions{self._suffix(seat.arm)}.txt",
                "config": f"label-studio{self._suffix(seat.arm)}.xml",
            }
            for seat in self.sheet.seats
        )

    def summary(self) -> list[str]:
        sheet, reasons = self.sheet, self.sheet.reasons
        tasks = Counter(task.kind for seat in sheet.seats for task in seat.tasks)
        pairs, used = Counter(pair.kind for pair in sheet.key.pairs), sheet.rows_used
        arms = self.seats.groupby("guideline")["tasks"].agg(["size", "sum"]) if len(sheet.arms) > 1 else pd.DataFrame()
        return [
            f"Design {self.id}: {counted(tasks.total(), 'task')} for {counted(len(sheet.seats), 'seat')}, "
            f"costing {part_of_budget(self.cost, sheet.scenario.protocol.budget)}.",
            f"  {tasks['ordinary']:>9,}  on {counted(pairs['ordinary'], 'pair')}",
            f"  {tasks['repeat']:>9,}  repeated, with sides swapped",
            f"  {tasks['gold']:>9,}  on {counted(pairs['gold'], 'gold pair')}",
            f"  {tasks['twin']:>9,}  on {counted(pairs['twin'], 'twin')}",
            *(
                f"Arm {excerpt(name)}: {counted(work, 'task')} for {counted(seats, 'seat')}."
                for name, seats, work in arms.itertuples()
            ),
            f"{counted(used + reasons.total(), 'row')} read, {used:,} used, {reasons.total():,} left out.",
            *(f"  {rows:>9,}  {reason}" for reason, rows in reasons.most_common()),
            *on_power(*gold_votes(sheet.key)),
        ]

    def save(self, directory: str | PathLike[str], *, force: bool = False) -> Path:
        """Write each seat's sheet, the instructions, Label Studio's files and the key.

        Parameters
        ----------
        directory : path
            The folder to write to. It is made if it does not exist.
        force : bool, default False
            Whether to replace edited files and another design's. That design's key is kept under its id, since its
            sheets may have been handed out.

        Returns
        -------
        pathlib.Path
            The key. Answers cannot be read without it, and annotators must not see it.

        Raises
        ------
        InputError
            If a file cannot be written or may not be replaced.
        """
        directory = Path(directory)
        kept = self._other_key(directory / KEY_NAME, force)
        shown = ShownTasks(self.sheet.key)
        contents = {**kept, **self._main_files(shown), **self._seat_files(shown)}
        keys = [*kept, KEY_NAME]
        with gc_paused():
            write_files(directory, contents, self.inputs, [*keys, LEFT_OUT_FILE], force, lasting=keys)
        return directory / KEY_NAME

    def _other_key(self, path: Path, force: bool) -> dict[str, bytes]:
        try:
            content = path.read_bytes() if path.is_file() else b""
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Choose another --out.") from error
        if not content or content == self._key_file:
            return {}
        try:
            design = Key.parse(content.decode(errors="replace")).design
        except InputError:  # damaged, or from a later release
            design = ""
        if design == self.id:
            return {}
        # The id comes from a file, and must not choose a path.
        name = f"{path.stem}.{design if design.isalnum() else digest(content)[:10]}.json"
        if not force:
            raise InputError(
                f"{path} is the key of another design, whose answers cannot be read without it. Choose another --out, "
                f"or add --force to replace that design's sheets and keep its key as {name}."
            )
        return {name: content}

    @cached_property
    def _key_file(self) -> bytes:
        return self.sheet.key.model_dump_json(exclude_none=True).encode() + b"\n"

    def _suffix(self, arm: Arm) -> str:
        """A number, since a guideline's name may tell annotators what is expected of them."""
        return f"-{self.sheet.arms.index(arm) + 1}" if len(self.sheet.arms) > 1 else ""

    def _main_files(self, shown: ShownTasks) -> dict[str, Content]:
        sheet = self.sheet
        contents: dict[str, Content] = {
            KEY_NAME: self._key_file,
            SHEET_FILE: _to_fill_in(shown, [seat.name for seat in sheet.seats], sheet.arms),
            ROSTER_FILE: csv_bytes(self.seats, SCHEMA_VERSION),
            LEFT_OUT_FILE: csv_bytes(self.left_out, SCHEMA_VERSION),
        }
        for arm in sheet.arms:
            suffix, seats = self._suffix(arm), [seat.name for seat in sheet.seats if seat.arm is arm]
            contents[f"instructions{suffix}.txt"] = arm.instructions.text.encode()
            contents[f"label-studio{suffix}.xml"] = labelling_config(arm.instructions, has_prompt=shown.has_prompt)
            contents[f"label-studio{suffix}{IMPORT_SUFFIX}"] = partial(shown.write_json, seats)
        return contents

    def _seat_files(self, shown: ShownTasks) -> dict[str, Content]:
        contents = {}
        for seat in self.sheet.seats:
            contents[f"{SEATS_FOLDER}/{seat.name}.csv"] = _to_fill_in(shown, [seat.name], [seat.arm])
            contents[f"{SEATS_FOLDER}/{seat.name}{IMPORT_SUFFIX}"] = partial(shown.write_json, [seat.name])
        return contents

    def __repr__(self) -> str:
        return f"<prefaudit {self.summary()[0]}>"


def _to_fill_in(shown: ShownTasks, seats: Sequence[str], arms: Sequence[Arm]) -> Content:
    with_rationale = any(arm.instructions.takes_a_reason for arm in arms)
    blanks = [*arms[0].instructions.form.questions, *["rationale"] * with_rationale]
    return partial(shown.write_csv, seats, blanks, SCHEMA_VERSION)
