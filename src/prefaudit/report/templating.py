"""Filling a page's template. Users' text is escaped, and its control characters spelt out."""

import operator
import re
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from prefaudit.audits.core.finding import Row
from prefaudit.numerals import plain
from prefaudit.report.wording import VERDICT_WORDS
from prefaudit.text import excerpt, printable, short_names


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    """It keeps the templates compiled, which counts where there is a page for each annotator."""
    environment = Environment(
        loader=PackageLoader("prefaudit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    environment.filters |= {
        "excerpt": excerpt,
        "labels": _labels,
        "unbroken_options": _unbroken_options,
        "plain": plain,
        "short_names": short_names,
    }
    environment.tests["has"] = operator.contains
    environment.globals |= {"verdict_words": VERDICT_WORDS, "version": version("prefaudit")}
    return environment


def _printable(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _unbroken_options(text: str) -> Markup:
    """A browser would break a line between an option's two hyphens."""
    return Markup(
        re.sub(r"(?<= )--[a-z][a-z-]{1,15}\b", r'<span class="whole">\g<0></span>', str(escape(printable(text))))
    )


def _labels(rows: list[Row]) -> dict[str, str]:
    return {name: metric.label for row in rows for name, metric in row.metrics.items()}
