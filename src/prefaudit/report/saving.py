"""What the results of every command share: a page, the same as JSON, and saving both."""

import json
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any, ClassVar

from prefaudit.files import write_files


class Document:
    FILES: ClassVar[tuple[str, ...]]
    """The page, the JSON, and any others."""
    inputs: list[Path]

    @property
    def headline(self) -> str:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_html(self) -> str:
        raise NotImplementedError

    def contents(self) -> Mapping[str, bytes]:
        texts = (self.to_html(), json.dumps(self.to_dict(), allow_nan=False, indent=1) + "\n")
        return {name: text.encode() for name, text in zip(self.FILES[:2], texts, strict=True)}

    def save(self, directory: str | Path) -> Path:
        """Write the files, and return the path of the page."""
        write_files(Path(directory), self.contents(), self.inputs)
        return Path(directory) / self.FILES[0]

    def _repr_html_(self) -> str:
        page = escape(self.to_html())
        return f'<iframe srcdoc="{page}" title="prefaudit report" sandbox width="100%" height="700"></iframe>'

    def __repr__(self) -> str:
        return f"<prefaudit report: {self.headline}>"
