"""The worlds in `cases/worlds.py`, which is kept beside the public logs."""

from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import pandas as pd
from numpy.random import Generator

from outside.case import ACCUSING, EXCUSED, QUITTER, Case, blame


def load_worlds(data: Path) -> ModuleType | None:
    path = data / ".." / "cases" / "worlds.py"
    if not path.is_file():
        return None
    spec = spec_from_file_location("worlds", path)
    worlds = module_from_spec(spec)
    spec.loader.exec_module(worlds)
    return worlds


def three_give_up(worlds: ModuleType, rng: Generator) -> pd.DataFrame:
    votes, day = worlds.three_give_up(rng), worlds.START + pd.Timedelta(days=16)
    theirs = votes.annotator.isin(["w0", "w1", "w2"])
    return blame(votes.assign(since=pd.Series(day, votes.index).where(theirs & (votes.time >= day))), theirs, QUITTER)


def cases(worlds: ModuleType) -> dict[str, Case]:
    scores = pd.Series(worlds.QUALITY).add_prefix("m")
    return {
        # The right-hand text has an extra "!" and loses more often, so the surface really does predict votes.
        "identical_pairs": Case(worlds.identical_pairs, ("position",), ("integrity", "surface")),
        "opposite_sides": Case(
            lambda rng: worlds.opposite_sides(rng).assign(guilt=EXCUSED),
            ("position",),
            ("annotators",),
            leaning={"groups": {"x", "y"}},
        ),
        # Pushing length either way really does backfire.
        "middle_length_wins": Case(worlds.middle_length_wins, ("surface",), ("length", "goodhart")),
        "hard_pair_specialists": Case(worlds.hard_pair_specialists, must_not=ACCUSING),
        "three_criteria": Case(
            worlds.three_criteria, must_not=("repeats", "integrity"), criteria=("helpfulness", "safety", "accuracy")
        ),
        "both_bad_when_weak": Case(worlds.both_bad_when_weak, scores=scores, must_cover="m0"),
        "one_item_always_left": Case(worlds.one_item_always_left, may=("position",), scores=scores, must_cover="m3"),
        "uneven_routing": Case(worlds.uneven_routing, must_not=("cycles",)),
        "closer_pairs_later": Case(worlds.closer_pairs_later, must_not=("timing",)),
        "three_give_up": Case(partial(three_give_up, worlds), ("annotators", "controls"), ("timing", "agreement")),
    }
