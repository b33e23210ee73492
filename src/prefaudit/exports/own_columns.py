"""The user's columns beside the texts and the verdict, which an export carries along."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from prefaudit.readers.columns.chosen import FIELDS, field_name
from prefaudit.readers.columns.names import VOTER_WORDS, plain, words
from prefaudit.readers.columns.side_columns import side_columns
from prefaudit.readers.source import Source
from prefaudit.readers.trace import Trace
from prefaudit.readers.values.nested import is_true
from prefaudit.readers.values.packed import PackedDtype
from prefaudit.votes.arrays import Mask
from prefaudit.votes.long_texts import is_bulky
from prefaudit.votes.people_words import ANNOTATORS

_SIDES = ("left", "right")
_ABOUT_THE_PAIR = ("subset", "turn", "guideline", "criterion")
_CARRIED_ROLES = (*_ABOUT_THE_PAIR, "group", "rationale", "strength", "time", "seconds", "ballot")
_BOOKKEEPING = re.compile(
    r"(left|right)_(length|messages)|prompt_(text|messages)|shared_history|display_order|copy_of|annotator_kind|"
    r"schema_version|@.*|Unnamed: \d+|"
)
_PEOPLE = [word for word in (*ANNOTATORS, "participant") if word != "judge"]
_NAMES_THE_VOTER = re.compile(rf"({'|'.join(_PEOPLE)})(id|\w*name|email)")
_MADE_UP_ID = re.compile("(text|files)-[0-9a-f]{16}")


@dataclass(frozen=True)
class OwnColumns:
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Row for row with the votes. A side's column is named as if the left side had been chosen."""
    sided: frozenset[tuple[str, str]] = frozenset()
    """The columns that change places when the right side is chosen."""

    @classmethod
    def of(cls, source: Source, texts: list[str]) -> "OwnColumns":
        """`texts` names the columns of the left and the right response."""
        if source.kept is None:
            return cls()
        used = _used_for_votes(source)
        cells = _cells(source, source.kept, texts, used)
        cells = cells[[name for name in cells if name not in used and not _is_ours(name, cells[name])]]
        names, sided = _named_by_side(list(cells), texts, source.read_as)
        cells = cells.rename(columns=names)
        loose = [name for name in cells if any(name in sides for sides in sided) or not is_compact(cells[name])]
        own = cls(cells.astype(dict.fromkeys(loose, object)), sided)
        if "swapped" in source.roles:
            own = own.with_sides_changed(source.roles["swapped"][source.kept].map(is_true).astype(bool))
        return cls(own.cells.reset_index(drop=True), sided)

    def with_sides_changed(self, rows: pd.Series) -> "OwnColumns":
        turned = {
            mine: self.cells[mine].mask(rows, self.cells[theirs])
            for pair in self.sided
            for mine, theirs in (pair, pair[::-1])
        }
        return OwnColumns(self.cells.assign(**turned), self.sided)


class ColumnTrace(Trace):
    """A trace that also keeps what else each vote's row holds."""

    def __init__(self, text_columns: Callable[[Source], list[str]]) -> None:
        """`text_columns` gives the names under which a table showed its left and right responses."""
        super().__init__()
        self._text_columns = text_columns
        self._own: list[OwnColumns] = []

    def add(self, file: str, source: Source) -> None:
        super().add(file, source)
        self._own.append(OwnColumns.of(source, self._text_columns(source)))

    def skip_votes(self, votes: Mask, reason: str) -> None:
        if self._kept:
            own = self.own_columns()
            self._own = [OwnColumns(own.cells[~votes], own.sided)]
        super().skip_votes(votes, reason)

    def own_columns(self) -> OwnColumns:
        """Row for row with the log."""
        cells = pd.concat([each.cells for each in self._own], ignore_index=True) if self._own else pd.DataFrame()
        return OwnColumns(cells, frozenset().union(*(each.sided for each in self._own)))


def is_compact(column: pd.Series) -> bool:
    """Whether it is a large one that would take several times the memory as Python's objects."""
    return is_bulky(column) or isinstance(column.dtype, PackedDtype)


def _cells(source: Source, votes: pd.Index, texts: list[str], used: set[str]) -> pd.DataFrame:
    """With the roles that came from elsewhere than a column, such as the file's name or a ranking's entries."""
    cells = pd.DataFrame(
        {
            # Only the names of the used columns matter here, and their texts are most of the file.
            name: None if name in used and not name.startswith("@") else source.cells.iloc[:, place].loc[votes]
            for place, name in enumerate(source.names)
            if name not in source.names[:place]
        },
        votes,
    )
    for role in ("subset", "guideline"):
        if (name := source.read_as.get(role, "")).startswith("@") and name in cells:
            cells = cells.assign(**{role: cells[name]})
        elif role in source.roles and name not in cells:
            cells = cells.assign(**{role: source.roles[role]})
    if all(side in source.roles and source.read_as.get(side) not in cells for side in _SIDES):
        cells = cells.assign(**{side: source.roles[side] for side in _SIDES})
    if set(map(field_name, texts)) == set(FIELDS):
        cells = cells.assign(**dict.fromkeys(_missing_counterparts(list(cells))))
    return cells


def _used_for_votes(source: Source) -> set[str]:
    """The columns that became the prompt, the texts, the verdict or the annotator."""
    used = set()
    for role, name in source.read_as.items():
        if role not in _CARRIED_ROLES and (role.endswith("_text") or not role.startswith(_SIDES)):
            # An object that holds the prompt usually holds more.
            used |= {name, *(part.strip() for part in re.split(r"\+" if role == "prompt" else "[.+]", name))}
    if "annotator" in source.read_as:
        used |= {name for name in source.names if _NAMES_THE_VOTER.fullmatch(plain(name))}
    # Whole conversations repeat the prompt column.
    return used | ({"prompt"} if source.read_as.get("prompt", "") == source.read_as.get("left_text") else set())


def _is_ours(name: str, cells: pd.Series) -> bool:
    first = cells.dropna().head(1).tolist()
    return bool(
        _BOOKKEEPING.fullmatch(name) or (first and isinstance(first[0], str) and _MADE_UP_ID.fullmatch(first[0]))
    )


def _missing_counterparts(names: list[str]) -> list[str]:
    """A lone `chosen_rationale` must not stay with that name if new votes overturn the label."""
    other = dict(zip(FIELDS, FIELDS[::-1], strict=True))
    turned = (re.sub("|".join(FIELDS), lambda field: other[field[0]], name, count=1) for name in names)
    return [name for name in turned if name not in names]


def _named_by_side(
    names: list[str], texts: list[str], read_as: dict[str, str]
) -> tuple[dict[str, str], frozenset[tuple[str, str]]]:
    """`model_a` would say nothing once the sides are sorted, so it becomes `chosen_model` or `rejected_model`."""
    renamed: dict[str, str] = {}
    sided = set()
    # `reviewer_1` and `reviewer_2` are not about responses 1 and 2.
    names = [name for name in names if "".join(words(name)[:-1]) not in (*VOTER_WORDS, "reviewer")]
    for sides in (texts, [read_as.get(side, "") for side in _SIDES], _SIDES):
        for stem, pair in side_columns([name for name in names if name not in renamed], sides).items():
            by_field = side_columns(pair, FIELDS).get(stem)
            new = by_field or (f"chosen_{stem or 'id'}", f"rejected_{stem or 'id'}")
            if by_field or not set(new) & {*names, *renamed.values()}:
                renamed |= dict(zip(pair, new, strict=True))
                sided.add(new)
    return renamed, frozenset(sided)
