"""What a server's response means. Servers that call themselves OpenAI-compatible word their failures in many ways."""

import json
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal

from prefaudit.judges.calls import Ending, Reply
from prefaudit.text import excerpt

Cause = Literal[
    "key",
    "not_found",
    "no_model",
    "redirect",
    "setting",
    "renamed_limit",
    "quota",
    "rate_limit",
    "too_long",
    "rejected",
    "garbled",
    "failing",
    "timeout",
    "unreachable",
]

_FILTERED = re.compile(r"content_?filter|content[_ ](policy|management)|invalid_prompt|flagged|data_inspection_failed")
_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit balance|billing_hard_limit|budget_exceeded"
    r"|account\b.{0,20}(closed|suspended|disabled)"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|maximum model length|too long|request too large|too many tokens"
    r"|max_tokens must be at least 1, got -"
    r"|string_above_max_length|exceeds the maximum number of tokens|`inputs` (tokens|must have less)"
)
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such|not a valid) model|server is pinned"
    r"|model\b.{0,200}(not found|not exist)"
)
_SETTING = re.compile(r"unsupported[_ ](parameter|value)")


@dataclass(frozen=True)
class Failure:
    cause: Cause
    said: str
    """One short line, without credentials."""
    retry_after: float | None = None


def interpret(status: int, headers: Mapping[str, str], body: str, hide: Callable[[str], str]) -> Reply | Failure:
    """`hide` takes credentials out of an error, which must be done before it is cut short."""
    content = _json_object(body)
    error = content.get("error")
    if 200 <= status < 300:
        choice = _first_choice(content)
        error = error or choice.get("error")
        if not error:
            return _reply(choice, _object(content.get("usage"))) or Failure("garbled", excerpt(hide(body), 120))
        # Gateways send 200 before the model has started, and then the real status in the body.
        code = str(_object(error).get("code"))
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else 500
    message = _object(error).get("message") or error or content.get("message") or content.get("detail") or body
    said = excerpt(hide(f"HTTP {status}: {message}"), 300).rstrip(".:")
    words = (json.dumps(content) if content else body)[:4000].lower()
    if status in (400, 403, 422, 451) and _FILTERED.search(words):
        return Reply(said, "refused")
    return Failure(_cause(status, words), said, _retry_after(headers))


def _cause(status: int, words: str) -> Cause:
    if 300 <= status < 400:
        return "redirect"
    if status == 402 or _QUOTA.search(words):
        return "quota"
    if status in (401, 403, 407):
        return "key"
    if status == 429:
        # No wait helps a request that is larger than a whole minute's allowance.
        return "too_long" if "request too large" in words else "rate_limit"
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(words)):
        return "too_long"
    if status in (400, 404, 422) and _NO_MODEL.search(words):
        return "no_model"
    if status in (404, 405, 501):
        return "not_found"
    if status in (408, 409) or status >= 500:
        return "failing"
    if _SETTING.search(words):
        return "renamed_limit" if "max_completion_tokens" in words else "setting"
    return "rejected"


def _reply(choice: dict[str, Any], usage: dict[str, Any]) -> Reply | None:
    message, reason = _object(choice.get("message")), choice.get("finish_reason")
    if reason in ("error", "abort") or not (message or reason in ("content_filter", "length")):
        return None
    # A reasoning model's thoughts come in another field or another kind of part, and are not its answer.
    text = message.get("refusal") or message.get("content") or ""
    if isinstance(text, list):
        text = "".join(str(part.get("text", "")) for part in map(_object, text) if part.get("type") == "text")
    ending: Ending = "finished"
    if message.get("refusal") or reason in ("content_filter", "refusal"):
        ending = "refused"
    elif reason in ("length", "model_length", "max_tokens"):
        ending = "truncated"
    return Reply(str(text), ending, _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens")))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]*)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date and date[0] <= 9999 else None


def _json_object(body: str) -> dict[str, Any]:
    try:
        return _object(json.loads(body))
    except (ValueError, RecursionError):
        return {}


def _first_choice(content: dict[str, Any]) -> dict[str, Any]:
    choices = content.get("choices")
    return _object(choices[0]) if isinstance(choices, list) and choices else {}


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**63 else None
