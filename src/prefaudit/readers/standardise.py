"""From a source table to the vote log. Every row is used or counted with a reason."""

from dataclasses import replace

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.columns.chosen import FIELDS
from prefaudit.readers.columns.layouts import to_sides_and_texts, with_one_prompt
from prefaudit.readers.columns.names import KNOWN_NAMES, plain
from prefaudit.readers.columns.prompts import with_whole_prompt
from prefaudit.readers.columns.references import add_references
from prefaudit.readers.columns.roles import vote_roles
from prefaudit.readers.columns.scores import with_named_scores, with_scores
from prefaudit.readers.columns.task_ids import task_ids
from prefaudit.readers.display_order import fill_display_order
from prefaudit.readers.formats import recognise
from prefaudit.readers.io.own_tables import refuse_own_table
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.rows.accounting import RowCounts, updated_provenance
from prefaudit.readers.rows.rulings import with_rulings
from prefaudit.readers.rows.skipping import skip_rows
from prefaudit.readers.rows.swaps import as_displayed
from prefaudit.readers.shapes import reshape
from prefaudit.readers.source import Source
from prefaudit.readers.values import cells
from prefaudit.readers.values.by_role import convert
from prefaudit.readers.values.ids import spelt_as_items
from prefaudit.readers.values.sides import fill_lengths, read_sides, with_informative_ids
from prefaudit.readers.values.strengths import strengths
from prefaudit.readers.values.verbatim import with_attachments, with_verbatim
from prefaudit.readers.values.winners import decode_sides
from prefaudit.text import listed
from prefaudit.votes import schema
from prefaudit.votes.long_texts import kept_rows
from prefaudit.votes.schema import Provenance


class NoVotesError(InputError):
    pass


def standardise(source: Source, options: ReadOptions) -> pd.DataFrame:
    """Items, winners, annotators and the display order may come as categoricals; `cells.spelt_out` makes them text."""
    earlier, had_rows = Provenance.of(source.cells), len(source.cells) > 0
    refuse_own_table(source.names)
    if source.dropped:
        _require_votes(source.cells, source)
    source.cells.attrs = {}  # pandas would copy them at every step
    known = recognise(source, options.format) if had_rows else None
    options = known.apply(source, options) if known else options
    if had_rows:
        _require_votes(source.cells, source)
        add_references(source, options)
        reshape(source, options)
        _require_votes(source.cells, source)
    roles = vote_roles(source, options)
    if not had_rows:
        raise InputError("the table has a header and no votes.")
    # Chosen and rejected pairs are what a campaign leaves behind, unless they are being judged again.
    finished = bool(known and known.finished) or (roles.keys() >= set(FIELDS) and "winner" not in roles)
    roles = with_whole_prompt(with_one_prompt(roles, source), source, options)
    roles = to_sides_and_texts(roles, source, options)
    roles = with_attachments(roles, source, ignored=options.columns.get("attachments") == "")
    roles, possible_scores = with_scores(with_named_scores(roles, source, options), source, options)

    table = pd.DataFrame(read_sides(roles, source, options), copy=False)
    # A row without its items, such as a total under the table, is skipped whatever its winner cell holds.
    written = cells.as_coded_id(roles["winner"], source).mask(table["left"].isna() | table["right"].isna())
    written = spelt_as_items(written, table)
    table["winner"] = decode_sides(written, table, options.labels if written.name else {}, source)
    table = skip_rows(with_rulings(table, roles, source, options), roles, source)
    _require_votes(table, source)
    table = with_informative_ids(table)

    roles = {role: _kept(column, table) for role, column in roles.items()}
    for role, column in roles.items():
        is_known = role in (*schema.COLUMNS, *options.feature_columns) or schema.is_score(role)
        if is_known and role not in table and role != "ruling":
            table[role] = convert(role, column, table, options, source)
    own = {name: source.column(name) for name in options.keep if name not in table and name not in schema.COLUMNS}
    for name, column in own.items():
        if column is not None:
            roles[name], table[name] = column, cells.as_id(_kept(column, table), source)
    table = with_verbatim(table, roles, source)
    if "strength" not in table and "strength" not in options.columns:
        graded = strengths(_kept(written, table), table["winner"], options.labels)
        table = table if graded is None else table.assign(strength=graded)
    fill_display_order(table, roles, known, options)
    table = table.drop(columns=[name for name in ("prompt", "annotator") if name in table and table[name].isna().all()])
    fill_lengths(table)
    table = _with_unread_columns(table, source)
    if "swapped" in roles:
        table = as_displayed(cells.spelt_out(table), roles["swapped"])

    origins = {role: str(column.name) for role, column in roles.items() if column.name and role in table}
    for role, ids in task_ids(source, options).items():
        table[role] = table[role] if role in table else _kept(ids, table)
    source.kept, source.read_as = table.index, origins
    formats = earlier.formats or ([known.title] if known else [])
    earlier = replace(
        earlier,
        formats=formats,
        finished=earlier.finished if earlier.columns else finished,
        possible_scores=possible_scores or earlier.possible_scores,
        order_given=earlier.order_given or options.order is not None,
    )
    return updated_provenance(earlier, source, table, origins).attach(table.reset_index(drop=True))


def _kept(values: pd.Series | pd.DataFrame, table: pd.DataFrame) -> pd.Series | pd.DataFrame:
    if values.index.equals(table.index):
        return values
    rows = values.index.isin(table.index)
    return kept_rows(values, rows) if values.index[rows].equals(table.index) else values.loc[table.index]


def _require_votes(table: pd.DataFrame, source: Source) -> None:
    if not len(table):
        skipped = RowCounts.of(source, table.index).skipped
        reasons = listed([f"{reason} ({rows:,})" for reason, rows in skipped.items()])
        raise NoVotesError(f"no row holds a vote. All were skipped: {reasons}.")


def _with_unread_columns(table: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Other `left_X` and `right_X` columns come along as they are, so that a later audit can name them."""
    known = KNOWN_NAMES | {plain(name) for name in table}
    unread = [
        name
        for name in source.cells.columns[~source.cells.columns.duplicated(keep=False)]
        if str(name).startswith(("left_", "right_")) and plain(name) not in known and not schema.is_score(str(name))
    ]
    first = ["left", "right", "winner"]
    return pd.concat([table[first], table.drop(columns=first), _kept(source.cells[unread], table)], axis=1)
