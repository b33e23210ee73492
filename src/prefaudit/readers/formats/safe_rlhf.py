"""PKU-SafeRLHF: the responses are numbered from 0, and each pair is judged for help and for safety."""

from prefaudit.readers.formats.criteria import split_by_criterion
from prefaudit.readers.formats.format import Format
from prefaudit.readers.source import Source

_CRITERIA = {"better_response_id": "helpfulness", "safer_response_id": "safety"}


def _has_verdicts(source: Source) -> bool:
    return any(source.column(name) is not None for name in _CRITERIA)


PAIRS = Format(
    "pku-saferlhf",
    "PKU-SafeRLHF",
    ("response_0", "response_1"),
    _has_verdicts,
    lambda source, options: split_by_criterion(source, options, _CRITERIA),
    {"left_text": "response_0", "right_text": "response_1"},
    labels={"0": "left", "1": "right"},
    order="unknown",
    finished=True,
)
