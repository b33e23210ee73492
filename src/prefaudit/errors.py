"""The errors that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, table or option cannot be used. The message names the cause and the fix."""


class WorkersLostError(InputError):
    """The processes or the cluster that did the work are gone."""


class NotMeasurable(Exception):
    """An audit's `measure` step raises this when the log lacks what it needs. The verdict is then `not_measurable`.

    Parameters
    ----------
    summary : str
        What the log lacks.
    advice : str
        What would supply it.
    takes_labelling : bool, default False
        Whether that means collecting new votes, and not only adding a column, a file or an option.
    """

    def __init__(self, summary: str, advice: str, takes_labelling: bool = False) -> None:
        super().__init__(summary, advice, takes_labelling)
        self.summary, self.advice, self.takes_labelling = summary, advice, takes_labelling


def describe_os_error(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."


def suggest(wrong: object, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid name, if one is near, and one with all of them."""
    names = list(valid)
    nearest = get_close_matches(str(wrong).lower(), names, n=1, cutoff=0.5)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{guess}Choose from: {', '.join(names)}."


def require_choice(what: str, value: object, valid: Iterable[str]) -> None:
    names = list(valid)
    if value not in names:
        raise InputError(f"Unknown {what} {value!r}. {suggest(value, names)}")
