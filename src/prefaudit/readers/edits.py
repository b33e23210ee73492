"""Overlapping exports may hold one answer in several versions. The latest stands."""

from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.names import SPELLINGS, plain
from prefaudit.readers.nested import as_dict, as_list, is_true, word
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.times import as_time
from prefaudit.readers.values import digest

SUPERSEDED = "superseded by a later export"
_EDITED = ("updated_at", "modified_at", "edited_at", "last_modified", "last_updated")
_IDS = ("answer_id", "vote_id", "task_id", "id")
_SAYS_WHICH = frozenset(
    name
    for role in ("annotator", "criterion", "prompt", "left", "right", "left_text", "right_text")
    for name in SPELLINGS[role]
)
_Version = tuple[Hashable, Any, bool]
"""Which answer it is, when it was last edited, and whether it has been reviewed, which leaves that time as it was."""
_Stamp = tuple[int, bool]


def is_rejected(annotation: dict[str, Any]) -> bool:
    """By a Label Studio reviewer, and not put right since."""
    if action := word(annotation.get("last_action")).lower():
        return action == "rejected"
    reviews = sorted(map(as_dict, as_list(annotation.get("reviews"))), key=lambda each: word(each.get("created_at")))
    return bool(reviews) and word(reviews[-1].get("accepted")).lower() == "false"


def annotation_key(task: Any, annotation: dict[str, Any]) -> Hashable:
    """The same in each of Label Studio's forms. Two servers may use one id, but hardly in the same second."""
    return word(task), word(annotation.get("id")), word(annotation.get("created_at"))[:19].replace(" ", "T")


class Edits:
    def __init__(self) -> None:
        self._files: list[tuple[Source, list[tuple[Hashable, _Stamp]]]] = []

    def note(self, source: Source, options: ReadOptions) -> bool:
        """Whether the file says which answers it holds and when they were edited."""
        if not _is_nested(source) and source.find(*_EDITED) is None:
            return False
        versions = list(_annotations(source) if _is_nested(source) else _rows(source))
        edited = pd.Series([word(version[1]) for version in versions], dtype="str")
        try:
            # A missing time becomes the least integer, and so the oldest.
            times = as_time(edited, Source(edited.to_frame()), options.date_order).array.asi8.tolist()
        except InputError:
            # Undated versions are left as they are, for `integrity` to find if they clash.
            return False
        self._files.append(
            (source, [(key, (time, seen)) for (key, _, seen), time in zip(versions, times, strict=True)])
        )
        return bool(versions)

    def settle(self) -> None:
        """Skip the rows that another file has in a later version. Annotations in tasks are left to their format."""
        latest: dict[Hashable, tuple[_Stamp, int]] = {}
        for file, (_, answers) in enumerate(self._files):
            for key, stamp in answers:
                latest[key] = max(latest.get(key, (stamp, file)), (stamp, file))
        for file, (source, answers) in enumerate(self._files):
            is_older = [stamp < latest[key][0] and file != latest[key][1] for key, stamp in answers]
            source.superseded = {key for (key, _), older in zip(answers, is_older, strict=True) if older}
            if source.superseded and not _is_nested(source):
                source.skip(source.series(is_older).astype(bool), SUPERSEDED)
        self._files.clear()


def _is_nested(source: Source) -> bool:
    return source.column("annotations") is not None and source.column("data") is not None


def _annotations(source: Source) -> Iterator[_Version]:
    for task, cell in zip(source.get("id"), source.get("annotations"), strict=True):
        notes = [note for note in map(as_dict, as_list(cell)) if word(note.get("id"))]
        is_ruled = any(is_true(note.get("ground_truth")) for note in notes)
        for note in notes:
            yield (
                annotation_key(task, note),
                note.get("updated_at") or note.get("created_at"),
                is_ruled or is_rejected(note),
            )


def _rows(source: Source) -> Iterator[_Version]:
    keys: Iterator[Hashable]
    if (ids := source.find("annotation_id")) is not None:
        rows = zip(source.get("id"), ids, source.get("created_at"), strict=True)
        keys = (annotation_key(task, {"id": answer, "created_at": time}) for task, answer, time in rows)
    elif (ids := source.find(*_IDS)) is not None:
        # Batches often number their rows from 1, so the id alone does not say that two rows are one answer.
        about = [ids, *(source.get(name) for name in sorted(source.names, key=plain) if plain(name) in _SAYS_WHICH)]
        keys = (digest(list(map(word, row))) for row in zip(*about, strict=True))
    else:
        return
    for key, given, edited in zip(keys, ids, source.get(*_EDITED), strict=True):
        yield key if word(given) else object(), edited, False
