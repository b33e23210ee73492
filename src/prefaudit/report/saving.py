"""What the results of every command share: a page, the same as JSON, and saving both."""

import json
from collections.abc import Mapping
from html import escape
from importlib.metadata import version
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar

import pandas as pd
from pandas.api.types import is_numeric_dtype

from prefaudit.outputs import write_files
from prefaudit.text import spreadsheet_cell

_KEY_VERSION = 1


def csv_bytes(table: pd.DataFrame, schema_version: int) -> bytes:
    """Safe to open in a spreadsheet."""
    cells = table.apply(
        lambda column: column if is_numeric_dtype(column) else column.map(spreadsheet_cell, na_action="ignore")
    )
    return (
        cells.assign(schema_version=schema_version)
        .to_csv(index=False, lineterminator="\n", float_format="%.10g")
        .encode()
    )


def key_file(key: Mapping[str, str]) -> bytes:
    return csv_bytes(pd.DataFrame(key.items(), columns=["pseudonym", "id"]), _KEY_VERSION)


class Document:
    """The base of every report. A subclass gives its files' names, `headline`, `_json_body` and `to_html`."""

    SCHEMA_VERSION: ClassVar[int] = 1
    """Of the JSON. A report whose format changes sets its own."""
    FILES: ClassVar[tuple[str, ...]]
    """The page, the JSON, and any others."""
    KEY_NAME: ClassVar[str] = ""
    """The file for the key, which no other command writes. Empty where there are never pseudonyms."""
    OPTIONAL: ClassVar[tuple[str, ...]] = ()
    """Patterns for the files that only some reports have, which must not be left beside a later one."""
    PRIVATE: ClassVar[tuple[str, ...]] = ()
    """Other files than the key that are for the user's eyes alone."""
    inputs: list[Path]
    key: Mapping[str, str] = MappingProxyType({})
    """From each pseudonym to the id that it stands for."""

    @classmethod
    def targets(cls) -> list[str]:
        """Every name that saving may replace."""
        return [*cls.FILES, *filter(None, [cls.KEY_NAME]), *cls.PRIVATE]

    @property
    def headline(self) -> str:
        raise NotImplementedError

    def _json_body(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Return the results as plain data.

        Returns
        -------
        dict
            What the JSON file holds, starting with `schema_version` and `prefaudit_version`. A number with no finite
            value is None.
        """
        return {"schema_version": self.SCHEMA_VERSION, "prefaudit_version": version("prefaudit"), **self._json_body()}

    def to_html(self) -> str:
        """Draw the page.

        Returns
        -------
        str
            One HTML document, which loads nothing from the network.
        """
        raise NotImplementedError

    def contents(self) -> Mapping[str, bytes]:
        texts = (self.to_html(), json.dumps(self.to_dict(), allow_nan=False, indent=1) + "\n")
        return {name: text.encode() for name, text in zip(self.FILES[:2], texts, strict=True)}

    def save(self, directory: str | Path, *, force: bool = False) -> Path:
        """Write the report's files.

        Parameters
        ----------
        directory : str or Path
            The folder to write to. It is made if need be.
        force : bool, default False
            Also replace files that you wrote or edited. An input is never replaced.

        Returns
        -------
        Path
            The page.
        """
        return self.save_with(Path(directory), {}, force)

    def save_with(self, directory: Path, others: Mapping[str, bytes], force: bool) -> Path:
        key = {self.KEY_NAME: key_file(self.key)} if self.key else {}
        private = [*filter(None, [self.KEY_NAME]), *self.PRIVATE]
        write_files(
            directory, {**self.contents(), **others, **key}, self.inputs, private, force, optional=self.OPTIONAL
        )
        return directory / self.FILES[0]

    def _repr_html_(self) -> str:
        page = escape(self.to_html())
        return f'<iframe srcdoc="{page}" title="prefaudit report" sandbox width="100%" height="700"></iframe>'

    def __repr__(self) -> str:
        return f"<prefaudit report: {self.headline}>"
