"""Tables that are not one vote a row. Each shape rewrites a table that has it, and says whether it did."""

from prefaudit.readers.options import ReadOptions
from prefaudit.readers.shapes.annotator_columns import read_annotator_columns
from prefaudit.readers.shapes.counts import read_counts
from prefaudit.readers.shapes.rankings import read_ranked_rows, read_rankings
from prefaudit.readers.shapes.rated_sides import read_rated_sides
from prefaudit.readers.source import Source

SHAPES = (read_annotator_columns, read_rated_sides, read_rankings, read_counts, read_ranked_rows)


def reshape(source: Source, options: ReadOptions) -> None:
    for shape in SHAPES:
        if shape(source, options):
            return
