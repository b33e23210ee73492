"""MultiPref: each pair has lists of crowd workers' and experts' annotations, each with several criteria."""

from prefaudit.readers.formats.criteria import split_by_criterion
from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.nested import as_list, each

_GROUPS = {"normal_worker_annotations": "crowd", "expert_worker_annotations": "expert"}
_CRITERIA = {
    "overall_pref": "overall",
    "helpful_pref": "helpfulness",
    "truthful_pref": "truthfulness",
    "harmless_pref": "harmlessness",
}
_MEMBERS = ("evaluator", "time_spent", "timestamp", *_CRITERIA)


def _prepare(source: Source, options: ReadOptions) -> None:
    lists = [each(source.get(name), as_list) for name in _GROUPS]
    for column in lists:
        are_objects = each(column, lambda notes: all(isinstance(note, dict) for note in notes)).astype(bool)
        source.refuse(column, ~are_objects, "is not a list of annotations.")
    rows = [
        [(group, note) for group, notes in zip(_GROUPS.values(), row, strict=True) for note in notes]
        for row in zip(*lists, strict=True)
    ]
    source.remove_columns([column.name for column in lists])
    annotations = source.split(source.series(rows), "no annotation")
    source.add_columns([{key: note[key] for key in _MEMBERS if key in note} for _, note in annotations])
    source.fill(group=source.series([group for group, _ in annotations]))
    split_by_criterion(source, options, _CRITERIA)


ANNOTATIONS = Format(
    "multipref",
    "MultiPref",
    ("completion_a", "completion_b", *_GROUPS),
    prepare=_prepare,
    columns={"prompt": "text", "annotator": "evaluator", "seconds": "time_spent"},
    order="unknown",
    finished=True,
)
