"""Results go to stdout; progress, notes and errors to stderr."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from prefaudit.progress import Progress
from prefaudit.text import printable

_QUIET_SECONDS = 3.0

out = Console(highlight=False)
err = Console(stderr=True, highlight=False)


def say(message: str, console: Console = err, style: str = "") -> None:
    console.print(Text(printable(message), style), soft_wrap=True)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """A spinner in a terminal. In a log file, a line for each step once the work has proved long."""
    if not err.is_terminal:
        started = time.monotonic()
        yield lambda step: say(step) if time.monotonic() - started > _QUIET_SECONDS else None
        return
    columns = bars.SpinnerColumn(), bars.TextColumn("{task.description}", markup=False), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=err, transient=True) as spinner:
        task = spinner.add_task("Starting")
        yield lambda step: spinner.update(task, description=printable(step))
