"""One request to the endpoint. This is the only module that needs `openai`."""

import json
import logging
import os
import re
from base64 import b64encode
from dataclasses import replace
from typing import Any
from urllib.parse import quote, quote_plus, unquote

import openai

from prefaudit.errors import InputError
from prefaudit.judges.calls import Call, Reply
from prefaudit.judges.endpoint import KEY_VARIABLE, Endpoint
from prefaudit.judges.responses import Failure, interpret
from prefaudit.numerals import duration
from prefaudit.text import excerpt

_SECONDS_TO_CONNECT = 10
_SHORTEST_SECRET_IN_A_REPLY = 10
"""Local servers are given keys such as 'none' or 'anything', and hiding those would change replies."""
_LOGGERS = ("httpx", "httpx2", "openai._base_client")
"""These log each URL with its query, where some gateways want the key."""


class _OpenAI(openai.OpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Without those from OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS, which are meant for OpenAI."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "prefaudit"}


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._authorization = _authorization(endpoint)
        self._secrets = _secrets(endpoint, self._authorization)
        self._with_renamed_limit: set[str] = set()
        try:
            self._openai = _OpenAI(
                base_url=endpoint.shown,
                api_key="unused",  # or it would read OPENAI_API_KEY
                max_retries=0,  # the caller retries, as it must count every request
                timeout=openai.Timeout(endpoint.timeout, connect=min(endpoint.timeout, _SECONDS_TO_CONNECT)),
                http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=endpoint.may_use_proxy),
            )
        except Exception as error:
            # The HTTP library's errors have no common class, and their words may hold a proxy's password.
            raise InputError(
                f"Cannot set up a connection to {endpoint.shown} ({type(error).__name__}). "
                "Check --endpoint, and any proxy or certificate that the environment sets."
            ) from None
        self._create = self._openai.chat.completions.with_raw_response.create
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(self._hide_in_log)

    def close(self) -> None:
        self._openai.close()
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(self._hide_in_log)

    def send(self, call: Call) -> Reply | Failure:
        is_renamed = call.model in self._with_renamed_limit
        settings: dict[str, Any] = {
            "messages": [{"role": role, "content": _encodable(content)} for role, content in call.messages],
            "temperature": self._endpoint.temperature,
            "max_completion_tokens" if is_renamed else "max_tokens": self._endpoint.max_tokens,
        }
        try:
            response = self._create(
                model=call.model,
                extra_headers={"Authorization": self._authorization or openai.Omit()},
                extra_query=self._endpoint.query,
                **{name: value for name, value in settings.items() if value is not None},
            ).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            said = excerpt(self._hide(str(error.__cause__ or "") or str(error)), 200).rstrip(".")
            # By name, because the client's HTTP library differs between its releases.
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                return Failure("unreachable", said)
            if isinstance(error, openai.APITimeoutError):
                return Failure("timeout", f"no reply in {duration(self._endpoint.timeout)}")
            return Failure("failing", said)
        outcome = interpret(response.status_code, response.headers, response.text, self._hide)
        if isinstance(outcome, Reply):
            if _was_cut_to_fit(call, outcome.prompt_tokens or 0):
                return Failure("too_long", f"The server read only {outcome.prompt_tokens:,} tokens of a longer prompt")
            return replace(outcome, text=self._hide(outcome.text, _SHORTEST_SECRET_IN_A_REPLY))
        if outcome.cause == "renamed_limit":
            if is_renamed or self._endpoint.max_tokens is None:
                return Failure("setting", outcome.said)
            # OpenAI's reasoning models refuse the old name, and other servers ignore the new one.
            self._with_renamed_limit.add(call.model)
        return outcome

    def _hide_in_log(self, record: logging.LogRecord) -> bool:
        record.msg, record.args, record.exc_info = self._hide(record.getMessage()), (), None
        return True

    def _hide(self, text: str, shortest: int = 3) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "[hidden]")
        return _encodable(text)


def _was_cut_to_fit(call: Call, tokens: int) -> bool:
    """Ollama silently drops what does not fit its context, and then reports that size. No word is under a token."""
    is_context_size = any(abs(tokens - 2**power) <= 4 for power in range(11, 18))
    return is_context_size and tokens < sum(len(message.content.split()) for message in call.messages)


def _authorization(endpoint: Endpoint) -> str | None:
    parts, key = endpoint.parts, endpoint.key(os.environ)
    if not (parts.username or parts.password):
        return f"Bearer {key}" if key else None
    if key:
        raise InputError(f"The endpoint's URL has a password, and a key is set too. Drop it, or unset {KEY_VARIABLE}.")
    login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    return f"Basic {b64encode(login.encode()).decode()}"


def _secrets(endpoint: Endpoint, authorization: str | None) -> list[str]:
    """As a server might echo them, the longest first."""
    parts = endpoint.parts
    login = unquote(parts.password or parts.username or "")
    secrets = [(authorization or "").partition(" ")[2], login, *endpoint.query.values()]
    spellings = {
        spelling
        for secret in secrets
        for spelling in (secret, quote(secret), quote_plus(secret), json.dumps(secret)[1:-1])
    }
    return sorted(spellings, key=len, reverse=True)


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, and UTF-8 cannot."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
