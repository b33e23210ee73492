"""Where the judges are, and which key may go there."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from urllib.parse import SplitResult, parse_qsl, urlsplit

from prefaudit.errors import InputError

KEY_VARIABLE = "PREFAUDIT_API_KEY"
_OPENAI_HOST = re.compile(r"(\w+\.)?api\.openai\.com")
_MOST_CONCURRENT = 1000
"""The connections in the client's pool."""


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server, and how to ask it. A setting that is None is not sent."""

    url: str = field(repr=False)
    """It may hold credentials, so print `shown`."""
    concurrency: int = 8
    temperature: float | None = None
    max_tokens: int | None = None
    timeout: float = 600
    """Seconds to wait for one reply."""

    def __post_init__(self) -> None:
        if not is_web_address(self.url):
            raise InputError(
                "--endpoint takes a URL that starts with http:// or https://, such as http://127.0.0.1:8000/v1. "
                "In a password, write / as %2F, ? as %3F and # as %23."
            )
        if not isinstance(self.concurrency, int) or not 1 <= self.concurrency <= _MOST_CONCURRENT:
            raise InputError(f"--concurrency takes a whole number from 1 to {_MOST_CONCURRENT:,}.")
        if self.temperature is not None and not 0 <= self.temperature <= 2:
            raise InputError("--temperature takes a number from 0 to 2.")
        if self.max_tokens is not None and (not isinstance(self.max_tokens, int) or self.max_tokens < 1):
            raise InputError("--max-tokens takes a whole number of at least 1.")
        if not 0 < self.timeout < math.inf:
            raise InputError("The timeout must be a number of seconds above 0.")

    def at(self, url: str) -> "Endpoint":
        """Another server, asked in the same way."""
        return replace(self, url=url)

    @property
    def parts(self) -> SplitResult:
        parts = urlsplit(self.url.strip())
        return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions"))

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.parts.query, keep_blank_values=True))

    @property
    def shown(self) -> str:
        """The URL without its user, password and query."""
        parts = self.parts
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path}"

    @property
    def is_local(self) -> bool:
        host = self.parts.hostname or ""
        try:
            address = ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified

    @property
    def may_use_proxy(self) -> bool:
        """A proxy could read plain HTTP, and would take a local address to be its own."""
        return self.parts.scheme == "https" and not self.is_local

    def key(self, environment: Mapping[str, str]) -> str | None:
        """OPENAI_API_KEY is set for other programs' sake, so it goes to OpenAI alone."""
        is_openai = self.parts.scheme == "https" and _OPENAI_HOST.fullmatch(self.parts.hostname or "")
        for name in (KEY_VARIABLE, "OPENAI_API_KEY") if is_openai else (KEY_VARIABLE,):
            if key := environment.get(name, "").strip():
                if not re.fullmatch("[!-~]+", key):
                    raise InputError(f"{name} holds a space or a character that no key has. Set it again.")
                return key
        return None


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna"), parts.port
    except ValueError:
        return False
    # A password with a bare / ? or # ends the host early, and the rest of it would be shown or sent elsewhere.
    is_cut_short = "@" in parts.path.replace("/@", "/") + parts.query + parts.fragment
    is_plain = url.strip().isprintable() and not re.search(r"[ \\]", url.strip())
    return parts.scheme in ("http", "https") and bool(host) and port != 0 and is_plain and not is_cut_short
