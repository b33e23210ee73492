"""What a caller is told while its files are read: an InputError, which names nobody."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefaudit.errors import InputError, describe_os_error
from prefaudit.votes.personal_ids import naming_nobody


@contextmanager
def file_errors() -> Iterator[None]:
    """Even asking whether a path is a file fails in a folder that may not be entered."""
    try:
        yield
    except OSError as error:
        raise InputError(describe_os_error(error)) from error


@contextmanager
def reading_errors(real_names: bool, advice: str = " --real-names shows the ids.") -> Iterator[None]:
    try:
        with file_errors():
            yield
    except InputError as error:
        if real_names or (hidden := naming_nobody(str(error))) == str(error):
            raise
        # A traceback would print the cause, ids and all.
        raise InputError(hidden + advice).with_traceback(error.__traceback__) from None
