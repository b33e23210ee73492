"""Files that record a winner and a loser, not two sides. Their display order is lost."""

import pandas as pd

from prefaudit.readers.cells import as_text
from prefaudit.readers.source import Source

_REPLY_MARK = "\n\nAssistant:"


def to_sides(roles: dict[str, pd.Series], source: Source) -> dict[str, pd.Series]:
    """Rewrite such a file with the winner on the left; leave any other as it is."""
    has_sides = "winner" in roles and ("left" in roles or "left_text" in roles)
    if has_sides:
        return roles
    if "chosen" in roles and "rejected" in roles:
        chosen, rejected = as_text(roles["chosen"], source), as_text(roles["rejected"], source)
        sides = {"left_text": chosen, "right_text": rejected} if "prompt" in roles else _split(chosen, rejected)
    else:
        sides = {"left": roles["winner"], "right": roles["loser"]}
    constant = {"winner": "left", "display_order": "unknown"}
    kept = {role: column for role, column in roles.items() if role not in ("left", "right")}
    return kept | sides | {role: pd.Series(value, source.cells.index, dtype="str") for role, value in constant.items()}


def _split(chosen: pd.Series, rejected: pd.Series) -> dict[str, pd.Series]:
    """Whole transcripts are cut before the last reply that follows a shared history."""
    prompts, lefts, rights = [], [], []
    for left, right in zip(chosen.fillna(""), rejected.fillna(""), strict=True):
        mark = left.rfind(_REPLY_MARK)
        while mark >= 0 and not right.startswith(left[: mark + len(_REPLY_MARK)]):
            mark = left.rfind(_REPLY_MARK, 0, mark)
        cut = mark + len(_REPLY_MARK) if mark >= 0 else 0
        prompts.append(left[:cut])
        lefts.append(left[cut:].strip() if cut else left)
        rights.append(right[cut:].strip() if cut else right)
    columns = {"left_text": (lefts, chosen), "right_text": (rights, rejected), "prompt": (prompts, chosen)}
    return {role: pd.Series(texts, like.index, "str", like.name) for role, (texts, like) in columns.items()}
