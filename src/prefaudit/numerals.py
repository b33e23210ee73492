"""Numbers as a person would write them: no exponent, no signed zero, and no more digits than are worth reading.

The plural functions take a value and the ends of its interval, and give all of them one unit and one number of places.
"""

import math
from collections.abc import Sequence
from decimal import Decimal

SECONDS_IN = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400}
EXACT = 15
"""The digits with which `plain` gives back any number that was typed."""
_USED_FROM = {"day": 86_400, "hour": 7_200, "minute": 120}
_MOST_PLACES = 4
_ROUNDING_ERROR = 1e-12


def fixed(number: float, places: int, sign: str = "") -> str:
    """With `sign="+"`, a gain shows as one. What rounds to zero has no sign."""
    text = f"{number:{sign},.{places}f}"
    return text if text.strip("+-0.") else text.lstrip("+-")


def plain(number: float, digits: int = 6) -> str:
    """A setting, as it could be typed back: 0.00001 and 2500000."""
    text = f"{number:.0f}" if abs(number) >= 10**digits else f"{number + 0.0:.{digits}g}"
    return f"{Decimal(text):f}" if math.isfinite(number) else text


def decimal(number: float, digits: int = 3) -> str:
    """A measurement: 0.0205, 1.5, 2,790, or <0.0001. Whole digits are never rounded away."""
    text = fixed(number, _places(number, digits))
    if number > 0 and not text.strip("0."):
        return f"<{10**-_MOST_PLACES}"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def decimals(numbers: Sequence[float], digits: int = 3) -> list[str]:
    """Places that would split the interval more than a hundred ways are left off."""
    finite = [number for number in numbers if math.isfinite(number)]
    if len(set(finite)) < 2:
        return [decimal(number, digits) for number in numbers]
    places = min(_places(_largest(finite), digits), _places(max(finite) - min(finite), 2))
    # A small average in a wide range must not look like none.
    if min(finite) >= 0 and 0 < numbers[0] < 0.5 * 10**-places:
        places = _places(numbers[0], 1)
    texts = [fixed(number, places) for number in numbers]
    return texts if any(text.partition(".")[2].strip("0") for text in texts) else [fixed(each, 0) for each in numbers]


def percent(share: float, places: int = 1) -> str:
    """Only none is 0% and only all is 100%: what is near them gets more places, as in 0.03%, or is <0.01%."""
    return percents([share], places)[0]


def percents(shares: Sequence[float], places: int = 1) -> list[str]:
    def is_lost(share: float, places: int) -> bool:
        return _ROUNDING_ERROR < share < 1 - _ROUNDING_ERROR and round(100 * share, places) in (0, 100)

    # An interval from none that reaches a little way must show how far.
    telling = shares[0] if 0 < shares[0] < 1 else max(shares, key=lambda share: abs(share - shares[0]))
    while places < 2 and is_lost(telling, places):
        places += 1
    return [
        ("<0.01%" if share < 0.5 else ">99.99%")
        if share == telling and is_lost(share, places)
        else f"{fixed(100 * share, places)}%"
        for share in shares
    ]


def money(amount: float) -> str:
    """3,600, 12.50, 12 or 0.004, in whatever currency the budget is."""
    return moneys([amount])[0]


def moneys(amounts: Sequence[float]) -> list[str]:
    largest = _largest(amounts)
    if largest < 0.1 and any(abs(amount - round(amount, 2)) > _ROUNDING_ERROR for amount in amounts):
        return decimals(amounts, 2)
    is_whole = largest >= 100 or all(round(amount, 2) % 1 == 0 for amount in amounts)
    return [fixed(amount, 0 if is_whole else 2) for amount in amounts]


def part_of_budget(spent: float, budget: float) -> str:
    """What is spent of it, to follow a verb."""
    part, whole = moneys([spent, budget])
    if part != whole:
        return f"{part} of a budget of {whole}"
    return f"{'all' if math.isclose(spent, budget) else 'nearly all'} of its budget of {money(budget)}"


def unit_of_time(seconds: Sequence[float]) -> str:
    """The key of `SECONDS_IN` that suits the longest."""
    return next((unit for unit, least in _USED_FROM.items() if _largest(seconds) >= least), "second")


def duration(seconds: float) -> str:
    """8.5 seconds, 47 minutes, 1 day."""
    (text,), unit = durations([seconds])
    return with_unit(text, unit)


def durations(seconds: Sequence[float]) -> tuple[list[str], str]:
    """The numbers, and the unit that they are in."""
    # The value chooses the unit, unless it is next to nothing beside its interval.
    unit = unit_of_time([seconds[0], _largest(seconds) / 20])
    lengths = [each / SECONDS_IN[unit] for each in seconds]
    return decimals(lengths, 3 if len(set(lengths)) > 1 and _largest(lengths) >= 10 else 2), unit


def with_unit(number: str, one: str, several: str = "") -> str:
    """The noun agrees with the number as it is written."""
    return f"{number} {one if number == '1' else several or f'{one}s'}"


def _largest(numbers: Sequence[float]) -> float:
    return max((abs(number) for number in numbers if math.isfinite(number)), default=0.0)


def _places(number: float, digits: int) -> int:
    """Those that show so many significant digits."""
    if not number or not math.isfinite(number):
        return 0
    return min(_MOST_PLACES, max(0, digits - 1 - Decimal(f"{number:.{digits}g}").adjusted()))
