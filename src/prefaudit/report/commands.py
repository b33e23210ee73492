"""The commands that a report offers, ready to paste."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from prefaudit.audits.core.finding import Remedy
from prefaudit.audits.core.remedies import TRAINING_FILE
from prefaudit.outputs import DEFAULT_EXPORT
from prefaudit.votes.pseudonyms import hide_addresses, with_pseudonyms

PLACEHOLDER = "FILE"
ON_THE_TRAINING_FILE = (
    f"Put the file that you train on in place of {TRAINING_FILE}. This one has a model's scores, so it is taken to be "
    "held out."
)
_MOST_FILES = 8


@dataclass(frozen=True)
class LogArguments:
    """What makes another command read the same votes: the files, and the options for reading them."""

    files: Sequence[Path] = ()
    options: Sequence[str | Path] = ()

    @property
    def names_the_files(self) -> bool:
        names = [file.name for file in self.files]
        return 0 < len(names) <= _MOST_FILES and list(map(hide_addresses, names)) == names

    def command(self, remedy: Remedy, key: Mapping[str, str], *, shared: bool) -> str:
        """What may be `shared` does not say where a file is, beyond the working folder."""

        def shown(word: str | Path) -> str:
            text = _path(word, shared) if isinstance(word, Path) else word
            return hide_addresses(with_pseudonyms(text, key))

        files = self.files if self.names_the_files else [PLACEHOLDER]
        log = [TRAINING_FILE] if remedy.is_for_training_file else list(map(shown, [*files, *self.options]))
        options = [shown(word) if isinstance(word, Path) else word for word in remedy.options]
        inputs = [*self.files, *(word for word in remedy.options if isinstance(word, Path))]
        # An export that is audited again would otherwise be told to replace itself.
        is_own_input = remedy.command == "export" and DEFAULT_EXPORT.absolute() in map(Path.absolute, inputs)
        out = ["--out", str(DEFAULT_EXPORT.with_stem("mended"))] if is_own_input else []
        return shlex.join(["prefaudit", remedy.command, *log, *options, *out])


def _path(path: Path, shared: bool) -> str:
    here, full = Path.cwd(), path.absolute()
    if full.is_relative_to(here) and here != here.parent:
        return re.sub("^-", "./-", str(full.relative_to(here)))
    return full.name if shared else str(full)


def combined(remedies: Iterable[Remedy]) -> Remedy:
    """One run of the first's command that does what they all do, since a second run would undo the first."""
    first, *rest = remedies
    options: list[tuple[str | Path, ...]] = []
    for word in (word for remedy in (first, *rest) for word in remedy.options):
        options += [(word,)] if str(word).startswith("--") or not options else [(*options.pop(), word)]
    words = tuple(word for option in dict.fromkeys(options) for word in option)
    return replace(first, options=words)
