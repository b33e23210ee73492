"""Cells as text, ids and numbers. Each function keeps the series' name and index."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype, is_bool_dtype, is_float_dtype, is_integer_dtype, is_numeric_dtype

from prefaudit.errors import InputError
from prefaudit.readers.source import Source
from prefaudit.readers.values.gathering import HALF_A_CHARACTER, ROWS_AT_ONCE
from prefaudit.readers.values.nested import each
from prefaudit.readers.values.packed import PackedDtype, holds_objects
from prefaudit.readers.values.written import as_written
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Ints
from prefaudit.votes.dtypes import TEXT, replaced
from prefaudit.votes.long_texts import amended, is_bulky
from prefaudit.votes.patterns import fullmatch
from prefaudit.votes.schema import COLUMNS

NO_VALUE = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "\\n")  # noqa: RUF001
"""Spellings of an empty cell. Never applied to ids or texts: an item may be named `NA`."""
LARGEST_NUMBER = 1e12


def as_text(values: pd.Series, source: Source, *, verbatim: bool = False) -> pd.Series:
    """With `verbatim` the number 1.0 stays 1.0, as a response must."""
    if isinstance(values.dtype, PackedDtype):
        parts = (values.iloc[start : start + ROWS_AT_ONCE] for start in range(0, len(values) or 1, ROWS_AT_ONCE))
        return pd.concat([as_text(part.astype(object), source, verbatim=verbatim) for part in parts])
    if values.dtype == object and infer_dtype(values) not in ("string", "empty"):
        nested = values.map(lambda value: isinstance(value, list | dict | np.ndarray))
        source.refuse(
            values, nested, "is a list or an object. Name a value inside it with --map, as in ROLE=COLUMN.0.text."
        )
    if verbatim and (is_bool_dtype(values) or (values.dtype == object and set(map(type, values)) != {str})):
        values = each(values, lambda value: None if pd.isna(value) else as_written(value))
    if is_float_dtype(values) and (not verbatim or (values.hasnans and (values.dropna() % 1 == 0).all())):
        # A column of whole numbers turns to floats when one is missing.
        return values.astype(TEXT).str.removesuffix(".0")
    try:
        return values.astype(TEXT)
    except UnicodeError:
        # JSON writers that cut a text short can leave half an emoji.
        return values.map(lambda v: HALF_A_CHARACTER.sub("\ufffd", str(v)), na_action="ignore").astype(TEXT)


def as_id(values: pd.Series, source: Source) -> pd.Series:
    """Trimmed text, missing where blank."""
    if is_bulky(values):
        return amended(values, _tidied)
    codes, ids = _distinct_ids(values, source)
    return pd.Series(ids.array.take(codes, allow_fill=True), values.index, name=values.name)


def as_coded_id(values: pd.Series, source: Source) -> pd.Series:
    """The same as a categorical, so that later steps work on integers. Its categories are sorted."""
    codes, ids = _distinct_ids(values, source)
    places, names = pd.factorize(ids, sort=True)
    return coded(pd.Categorical.from_codes(places, names), codes, values)


def coded(distinct: pd.Categorical, codes: Ints, like: pd.Series) -> pd.Series:
    """`distinct[codes]`, missing where the code is -1."""
    places = np.append(distinct.codes, np.int8(-1)).take(codes)
    return pd.Series(
        pd.Categorical.from_codes(places, dtype=distinct.dtype, validate=False), like.index, name=like.name
    )


def spelt_out(table: pd.DataFrame) -> pd.DataFrame:
    """With text in place of the standard columns that are categoricals."""
    return table.assign(
        **{name: _spelt(table[name]) for name in COLUMNS if name in table and table[name].dtype == "category"}
    )


def _spelt(ids: pd.Series) -> pd.Series:
    return pd.Series(ids.cat.categories.array.take(ids.array.codes, allow_fill=True), ids.index, dtype=TEXT)


def _distinct_ids(values: pd.Series, source: Source) -> tuple[Ints, pd.Series]:
    """A code for each cell, and the tidied id behind each code. Two codes may have the same id."""
    if holds_objects(values) and infer_dtype(values) != "string":
        # MT-Bench names a judge by a list: the model, then its prompt.
        values = each(values, lambda v: "/".join(v) if _is_list_of_names(v) else _whole(v))
    is_plain = is_integer_dtype(values) or values.dtype == "category"
    codes, spellings = pd.factorize(values if is_plain else as_text(values, source))
    if values.dtype == "category" and infer_dtype(values.cat.categories) != "string":
        spellings = [_whole(value) for value in spellings]
    return codes, _tidied(pd.Series(spellings, dtype=object if isinstance(spellings, list) else None).astype(TEXT))


def _tidied(text: pd.Series) -> pd.Series:
    is_ascii = pc.all(pc.string_is_ascii(pa.array(text.array)), min_count=0).as_py()
    tidy = text if is_ascii else text.str.normalize("NFC").str.replace("\xa0", " ")
    tidy = tidy.str.strip()
    return tidy.mask(tidy == "")


def _whole(value: object) -> object:
    """The number 1.0 is the id 1, in whatever type of column it is held."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) and value == value else value


def _is_list_of_names(value: object) -> bool:
    return isinstance(value, list | np.ndarray) and all(isinstance(part, str) for part in value)


def unify_case(ids: pd.Series, role: str, id_case: str | None, *, in_python: bool = False) -> pd.Series:
    """Ids that differ only in letter case may be one thing typed twice, or two things."""
    if id_case == "keep":
        return ids
    spellings = pd.Series(ids.value_counts().index)
    if spellings.str.lower().nunique() == len(spellings):
        return ids
    commonest = spellings.groupby(spellings.str.lower()).transform("first")
    differs = commonest != spellings
    if not differs.any():
        return ids
    if id_case is None:
        fix = (
            "Use read_votes(table, id_case='merge') if they are the same, or id_case='keep' if not."
            if in_python
            else "Add --id-case merge if they are the same, or --id-case keep if not."
        )
        raise InputError(
            f"the {role} names '{excerpt(commonest[differs].iloc[0])}' and '{excerpt(spellings[differs].iloc[0])}' "
            f"differ only in letter case. {fix}"
        )
    return replaced(ids, dict(zip(spellings[differs], commonest[differs], strict=True)))


def as_number(values: pd.Series, source: Source, *, whole: bool = False) -> pd.Series:
    if is_numeric_dtype(values) and not is_bool_dtype(values):
        numbers = values.astype(float)
    else:
        text = as_id(values, source)
        text = text.mask(text.str.lower().isin(NO_VALUE))
        numbers = pd.to_numeric(_with_decimal_point(text, source, whole=whole), errors="coerce").astype(float)
        source.refuse(values, text.notna() & numbers.isna(), "is not a number. Correct it or leave it empty.")
    source.refuse(values, numbers.abs() > LARGEST_NUMBER, "is too large a number.")
    return numbers


def _with_decimal_point(text: pd.Series, source: Source, *, whole: bool) -> pd.Series:
    """The column as a whole says whether its commas are decimal marks or group thousands."""
    digits = text.str.replace("[ '\u2009\u202f\u2019]", "", regex=True).str.replace("\u2212", "-")
    either = fullmatch(digits, r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
    if whole:
        # A count of 1.250 can only be a thousand and more; 1.000 could be either.
        unclear = either & digits.str.endswith(".000", na=False)
        if not (digits.str.contains(".", regex=False, na=False) & ~either).any():
            source.refuse(text, unclear, "could be one or one thousand. Write counts as plain digits.")
            digits = digits.mask(either, digits.str.replace("[.,]", "", regex=True))
            either &= False
    telling = digits[~either]
    comma = fullmatch(telling, r"[+-]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][+-]?\d+)?|\d{1,3}(\.\d{3}){2,}")
    point = fullmatch(telling, r"[+-]?(\d*|\d{1,3}(,\d{3})+)\.\d+([eE][+-]?\d+)?|\d{1,3}(,\d{3}){2,}")
    if comma.any() and not point.any():
        return digits.str.replace(".", "").str.replace(",", ".")
    with_comma = either & digits.str.contains(",", na=False)
    if comma.any() or not point.any():
        source.refuse(text, with_comma, "could have a decimal comma or a thousands comma. Write it with a point.")
    # In a column typed both ways, each of these is still clear by itself.
    comma = comma.reindex(digits.index, fill_value=False)
    return digits.str.replace(",", "").mask(comma, digits.str.replace(".", "").str.replace(",", "."))
