"""A budget or a target, as people type them."""

import re

from prefaudit.errors import InputError
from prefaudit.text import excerpt, read_share

_AMOUNT = re.compile(r"[$€£]?(\d{1,3}(?:[, _]\d{3})+|\d+)(\.\d{1,2}|\.\d{4,})?(k?)", re.IGNORECASE)


def read_budget(given: float | str) -> float:
    if not isinstance(given, str):
        return given
    # 5.000 is five in one country and five thousand in the next.
    if not (match := _AMOUNT.fullmatch(given.strip())) or not (
        amount := float(re.sub(r"\D", "", match[1]) + (match[2] or ""))
    ):
        raise InputError(f"--budget takes an amount above 0, such as 5000 or 12.50, and not '{excerpt(given)}'.")
    return amount * (1000 if match[3] else 1)


def read_target(given: float | str) -> float:
    if (share := read_share(given)) is None:
        raise InputError(
            f"A target is a share between 0 and 1, as in --target ranking=90%, and not '{excerpt(given)}'."
        )
    return share
