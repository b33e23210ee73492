"""How a command ends: with one line for any failure, and with status 1 only where --fail-on is met."""

import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from prefaudit.cli.console import say
from prefaudit.cli.streams import OutputError, guarded_streams
from prefaudit.errors import InputError, describe_os_error
from prefaudit.text import excerpt
from prefaudit.votes.personal_ids import naming_nobody

DONE, FLAGGED, UNUSABLE, FAILED = 0, 1, 2, 3
INTERRUPTED, TERMINATED = 128 + signal.SIGINT, 128 + signal.SIGTERM


class Flagged(Exception):
    """--fail-on is met. Libraries exit with 1 for reasons of their own, so the status cannot carry this."""


class _Terminated(BaseException):
    """SIGTERM, as an exception, so that workers are stopped and drafts removed."""


def run_and_exit(command: Callable[[], object]) -> NoReturn:
    earlier = signal.signal(signal.SIGTERM, _terminate)
    try:
        with guarded_streams() as stderr:
            status, problem = _outcome(command)
            if problem:
                say(f"Error: {problem}", style="red")
    finally:
        signal.signal(signal.SIGTERM, earlier)
    sys.exit(UNUSABLE if stderr.failure and status in (DONE, FLAGGED) else status)


def _terminate(number: int, frame: object) -> NoReturn:
    raise _Terminated


def _outcome(command: Callable[[], object]) -> tuple[int, str]:
    try:
        command()
    except BaseException as error:
        return _explained(error)
    return DONE, ""


def _explained(error: BaseException) -> tuple[int, str]:
    match error:
        case Flagged():
            return FLAGGED, ""
        case SystemExit(code=None | 0):
            return DONE, ""
        case SystemExit(code=2):  # typer has shown the usage
            return UNUSABLE, ""
        case SystemExit() if error.__context__:  # typer turns Ctrl-C, an abort and a broken pipe into exits
            return _explained(error.__context__.__cause__ or error.__context__)
        case KeyboardInterrupt():
            return INTERRUPTED, "Interrupted."
        case _Terminated():
            return TERMINATED, "Terminated."
        case InputError() | OutputError():
            return UNUSABLE, str(error)
        case MemoryError():
            return FAILED, "Out of memory. Try fewer --jobs, or a smaller log or budget."
        case OSError():
            return UNUSABLE, naming_nobody(describe_os_error(error))
    if os.environ.get("PREFAUDIT_TRACEBACK"):
        traceback.print_exception(error)
    what = excerpt(naming_nobody(f"{type(error).__name__}: {error}".removesuffix(": ")), 200)
    return FAILED, f"prefaudit failed unexpectedly ({what}). Set PREFAUDIT_TRACEBACK=1 to see where."
