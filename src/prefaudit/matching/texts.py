"""Which of many texts are the same once folded, and which are light edits of one another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prefaudit.matching.edits import is_light_edit, is_wrapped
from prefaudit.matching.folding import figures, fold, letters
from prefaudit.matching.trigrams import candidates
from prefaudit.votes.arrays import Ints, Mask, first_rows, joint_codes
from prefaudit.votes.log import linked_groups


@dataclass(frozen=True, eq=False)
class Likeness:
    form: Ints
    """For each text, a code that it shares with those that are the same once folded."""
    folded: list[bytes]
    """For each form."""
    near: Ints
    """Two rows of forms, each a light edit of the other."""

    @property
    def family(self) -> Ints:
        """For each text, a code that it shares with those that a chain of light edits leads to."""
        return linked_groups(self.near[0], self.near[1], len(self.folded))[self.form]


def likeness(texts: Sequence[str], setting: Ints, first: Mask, second: Mask) -> Likeness:
    """Only texts in one `setting` are alike, and edits are sought only between one of `first` and one of `second`."""
    if not len(texts):
        return Likeness(np.zeros(0, np.int64), [], np.zeros((2, 0), np.int64))
    written = codes_of(texts)
    distinct = [texts[row] for row in first_rows(written).tolist()]
    folded = list(map(fold, distinct))
    form = joint_codes(setting, _forms(distinct, folded)[written])
    # The shortest spelling stands for its form, so that the order of the rows does not matter.
    shown = written[first_rows(form)].tolist()
    for row in np.flatnonzero(written != np.array(shown)[form]).tolist():
        shown[form[row]] = min(shown[form[row]], written[row], key=lambda code: (len(distinct[code]), distinct[code]))
    folded, setting = [folded[code] for code in shown], setting[first_rows(form)]
    near = []
    for one, other, shared, *unshared in candidates(folded, *(np.bincount(form, side) > 0 for side in (first, second))):
        if setting[one] == setting[other]:
            sides = zip((distinct[shown[one]], distinct[shown[other]]), unshared, strict=True)
            (short, _), (long, extra) = sorted(sides, key=lambda side: (len(side[0]), side[0]))
            if is_light_edit(short, long, shared) or is_wrapped(short, long, shared, extra):
                near.append((one, other))
    return Likeness(form, folded, np.array(near, np.int64).reshape(-1, 2).T)


def codes_of(values: Sequence[object]) -> Ints:
    """Numbered from 0 as they first appear. Unlike pandas, this reads a text past a null character."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], np.int64)


def _forms(texts: Sequence[str], folded: Sequence[bytes]) -> Ints:
    # A text of punctuation alone has nothing else to be known by.
    spelling = codes_of([letters(words) or text.strip() for text, words in zip(texts, folded, strict=True)])
    recurs = (np.bincount(spelling) > 1)[spelling].tolist()
    return joint_codes(spelling, codes_of([each and figures(text) for text, each in zip(texts, recurs, strict=True)]))
