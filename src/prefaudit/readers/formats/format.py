"""What it takes to declare a format."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from prefaudit.readers.columns.names import plain
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.schema import LLM_JUDGE, PERSON

Prepare = Callable[[Source, ReadOptions], None]


@dataclass(frozen=True)
class Format:
    name: str
    """As `--format` takes it. Generations of one format share a name."""
    title: str
    marks: Sequence[str] = ()
    """Columns that every such file has."""
    confirm: Callable[[Source], bool] | None = None
    """A further test, where other files have those columns too. `--format` passes over it."""
    prepare: Prepare | None = None
    """Unnests, skips rows and works out roles, before `columns` are looked up."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role to column. `a.0.b` reaches inside a column, and `a|b` takes whichever is filled."""
    labels: Mapping[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    """Columns that mean something else here than their names suggest."""
    unpacked: Sequence[str] = ()
    """Bulky or personal columns, which are removed once read so that no export carries them along."""
    order: str = "shown"
    by_judges: bool = False
    """The annotators are LLM judges, unless their ids say `human`."""
    finished: bool = False
    """It is a published data set, and no tool that collects votes writes it."""

    def apply(self, source: Source, options: ReadOptions) -> ReadOptions:
        """Fill the roles that the user has not, and return the options with this format's labels."""
        if self.prepare:
            self.prepare(source, options)
        source.fill(**{role: source.find(*paths.split("|")) for role, paths in self.columns.items()})
        discard(source, options, *self.unpacked)
        if self.by_judges:
            annotators = source.roles.get("annotator", source.get("annotator")).astype(TEXT)
            is_human = annotators.str.contains("(?i)human", na=False)
            source.fill(annotator_kind=is_human.map({False: LLM_JUDGE, True: PERSON}).rename(None))
        source.reserved |= {str(column.name) for column in map(source.column, self.ignore) if column is not None}
        source.roles = {role: values for role, values in source.roles.items() if role not in options.own_columns}
        return replace(options, labels={**self.labels, **options.labels})


def discard(source: Source, options: ReadOptions, *names: str) -> None:
    """Remove these columns, unless --map names one of them or a member inside it."""
    mapped = {plain(part) for name in options.columns.values() for part in re.split("[+,.]", name)}
    unwanted = set(map(plain, names)) - mapped
    source.remove_columns([name for name in source.names if plain(name) in unwanted])
