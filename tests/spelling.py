"""Finding numbers that no person would write, in a page or a terminal summary."""

import base64
import html
import io
import re

from rich.console import Console

_NOUNS = "votes|pairs|rows|prompts|items|tasks|calls|runs|campaigns|annotators|people|seconds|minutes|hours|days|times"
_UNREADABLE = re.compile(
    "|".join(
        [
            r"(?<![\w.-])-?\d(\.\d+)?e[-+−]?\d+\b",  # noqa: RUF001 - an exponent, perhaps with matplotlib's minus
            r"(?<![\w.-])[-+]0(\.0+)?(?![\w]|\.\d)",  # a zero with a sign
            rf"(?<![\w.,=-])(?<!of )(?<!to )1 ({_NOUNS})\b",
            r"\b0\.\d\d+ (minutes|hours|days)",
            r"\b(\d{4,}|\d+,\d{3})(\.\d+)? (seconds|minutes)",
            r"\d,\d{3}\.\d|\b\d\d+\.\d{3}|\b[1-9]\.\d{3}|\b0\.[1-9]\d{3}",  # false precision
            r"\b(nan|inf)\b",
        ]
    )
)


def in_terminal(summary):
    console = Console(file=io.StringIO(), width=400)
    console.print(summary)
    return console.file.getvalue()


def on_page(page):
    """Its words, with its pictures' labels and descriptions."""
    drawings = [base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]+)"', page)]
    labels = [label for drawing in drawings for label in re.findall(r">([^<]+)</text>", drawing)]
    words = re.sub(r"(?s)<style>.*?</style>|<[^>]+>", "\n", page)
    return html.unescape("\n".join([words, *labels, *re.findall(r'(?:alt|aria-label)="([^"]*)"', page)]))


def unreadable(*texts):
    """Each such number, with the words around it."""
    return [text[max(0, each.start() - 30) : each.end() + 20] for text in texts for each in _UNREADABLE.finditer(text)]
