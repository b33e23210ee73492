"""Many calls at once: each is paid for once, and a run that cannot succeed ends soon."""

import random
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from threading import Event, Lock, Thread

from prefaudit.errors import InputError
from prefaudit.judges.calls import Call, Reply
from prefaudit.judges.endpoint import KEY_VARIABLE, Endpoint
from prefaudit.judges.responses import Failure
from prefaudit.judges.store import ReplyStore
from prefaudit.numerals import duration
from prefaudit.progress import Progress, silent
from prefaudit.text import counted, short_name

FIRST_WAIT = 0.5
"""Seconds before a retry. Each further wait is twice as long."""
LONGEST_WAIT = 300
"""Seconds for which a rate limit is waited out while no reply comes."""
_ATTEMPTS = 5
_PROBES = {"too_long": 8, "rejected": 8, "failing": 2, "garbled": 2, "timeout": 1}
"""How many must fail in a row to show that the fault is not in one call. Rejections are quick and cost nothing."""


@dataclass(frozen=True)
class Answers:
    replies: list[Reply | None]
    """One for each call, or None if it was never answered."""
    made: int
    """Requests sent now, retries included."""
    reused: int
    """Distinct calls that the store answered."""
    stopped: str | None = None
    """Why some calls were never answered."""


def ask(
    calls: Sequence[Call],
    endpoint: Endpoint,
    store: ReplyStore,
    *,
    max_calls: int | None = None,
    progress: Progress = silent,
) -> Answers:
    """Raises an InputError if the key, the URL, a model or a setting is wrong. Replies until then are saved."""
    if max_calls is not None and max_calls < 0:
        raise InputError("--max-calls cannot be below 0.")
    distinct = list(dict.fromkeys(calls))
    saved = {call: reply for call in distinct if (reply := store.saved(call, endpoint))}
    if len(saved) == len(distinct):
        return Answers([saved[call] for call in calls], 0, len(saved))
    try:
        from prefaudit.judges.client import Client
    except ImportError as error:
        raise InputError(
            f"Calling a judge needs the openai client ({error}). Install it with pip install 'prefaudit[judge]'."
        ) from error
    with closing(Client(endpoint)) as client:
        store.create()
        run = _Run(distinct, saved, endpoint, store, client.send, max_calls)
        run.carry_out(progress)
    stopped = run.stopped if len(run.replies) < len(distinct) else None
    return Answers([run.replies.get(call) for call in calls], run.made, len(saved), stopped)


@dataclass
class _Judge:
    """A failed call may be at fault itself, or the server may be. Other calls, sent early as probes, tell which."""

    calls: list[Call] = field(default_factory=list)
    """Those that could still be probes, the shortest last."""
    shortest: Call | None = None
    has_answered: bool = False
    in_doubt: dict[Call, Failure] = field(default_factory=dict)
    probes: set[Call] = field(default_factory=set)
    failed_probes: Counter[str] = field(default_factory=Counter)


class _Run:
    def __init__(
        self,
        calls: list[Call],
        saved: dict[Call, Reply],
        endpoint: Endpoint,
        store: ReplyStore,
        send: Callable[[Call], Reply | Failure],
        max_calls: int | None,
    ) -> None:
        self.replies, self.made = dict(saved), 0
        self.stopped: str | None = None
        self._endpoint, self._store, self._send, self._max_calls = endpoint, store, send, max_calls
        self._total = len(calls)
        self._queue = deque(call for call in calls if call not in saved)
        self._taken = set(saved)
        self._judges: defaultdict[str, _Judge] = defaultdict(_Judge)
        for call in sorted(calls, key=lambda call: sum(len(message.content) for message in call.messages))[::-1]:
            judge = self._judges[call.model]
            judge.calls.append(call)
            judge.shortest = call
            judge.has_answered |= call in saved
        self._lock, self._stopping = Lock(), Event()
        self._error: Exception | None = None
        self._was_reached = False
        self._paused_until = self._last_reply = time.monotonic()

    def carry_out(self, progress: Progress) -> None:
        ended: list[Event] = []
        try:
            for _ in range(min(self._endpoint.concurrency, len(self._queue))):
                # Daemons, so that a second Ctrl-C need not wait for a slow server.
                Thread(target=self._work, args=[done := Event()], daemon=True).start()
                ended.append(done)
            self._report(ended, progress)
        finally:
            self._stopping.set()
            _wait_for(ended, progress)
        self._settle_doubts()
        if self._error:
            raise self._error

    def _report(self, ended: list[Event], progress: Progress) -> None:
        shown = ""
        while True:
            step = f"Asking the judges, {counted(self._total, 'call')}: {100 * len(self.replies) // self._total}%"
            if self._paused_until > time.monotonic() + 1:
                step += ", waiting out a rate limit"
            if step != shown:
                progress(shown := step)
            if not (running := [done for done in ended if not done.is_set()]):
                return
            running[0].wait(0.2)

    def _work(self, done: Event) -> None:
        try:
            while call := self._take():
                outcome = self._send_with_retries(call)
                if isinstance(outcome, Reply):
                    # Saved in this thread, which Ctrl-C does not reach.
                    self._answered(call, self._store.save(call, self._endpoint, outcome))
                elif outcome:
                    self._failed(call, outcome)
        except Exception as error:
            self._stop(error)
        finally:
            done.set()

    def _take(self) -> Call | None:
        with self._lock:
            while self._queue and not self._stopping.is_set():
                if (call := self._queue.popleft()) not in self._taken:
                    self._taken.add(call)
                    return call
        return None

    def _may_send(self, not_before: float) -> bool:
        while (wait := max(not_before, self._paused_until) - time.monotonic()) > 0 and self.made != self._max_calls:
            if self._stopping.wait(wait):
                return False
        with self._lock:
            if self.made == self._max_calls:
                self._stop(f"The limit of {counted(self.made, 'call')} (--max-calls) was reached.")
            if self._stopping.is_set():
                return False
            self.made += 1
            return True

    def _send_with_retries(self, call: Call) -> Reply | Failure | None:
        """None if the run stopped first."""
        failures, limits, not_before, started = 0, 0, 0.0, time.monotonic()
        while self._may_send(not_before):
            outcome = self._send(call)
            now = time.monotonic()
            if isinstance(outcome, Reply) or outcome.cause != "unreachable":
                self._was_reached = True
            if isinstance(outcome, Reply):
                return outcome
            if outcome.cause == "rate_limit":
                # The server's own figure replaces ours, but a figure of 0 must not make a busy loop.
                wait = max(outcome.retry_after or 0, _backoff(limits) / (1 if outcome.retry_after is None else 10))
                if now + wait > max(started, self._last_reply) + LONGEST_WAIT:
                    return outcome
                limits += 1
                with self._lock:
                    self._paused_until = max(self._paused_until, now + wait)
            elif outcome.cause != "renamed_limit":
                wait = max(outcome.retry_after or 0, _backoff(failures))
                failures += 1
                if failures == _ATTEMPTS or wait > LONGEST_WAIT or not self._may_pass(call, outcome):
                    return outcome
                not_before = now + wait
        return None

    def _may_pass(self, call: Call, failure: Failure) -> bool:
        """A timeout is not retried, because the server may be charging for it."""
        return (
            failure.cause == "failing"
            or (failure.cause == "unreachable" and self._was_reached)
            or (failure.cause == "garbled" and self._judges[call.model].has_answered)
        )

    def _answered(self, call: Call, reply: Reply) -> None:
        with self._lock:
            judge = self._judges[call.model]
            self.replies[call], judge.has_answered, self._last_reply = reply, True, time.monotonic()
            self._blame_the_calls(judge)

    def _failed(self, call: Call, failure: Failure) -> None:
        with self._lock:
            judge, cause = self._judges[call.model], failure.cause
            # A judge that has answered is set up rightly, and to be turned away is quick and costs nothing.
            if cause == "too_long" or (judge.has_answered and cause in ("rejected", "not_found")):
                self.replies[call] = Reply(failure.said, "error")
                if judge.has_answered:
                    return
            elif cause in _PROBES:
                judge.in_doubt[call] = failure
            judge.failed_probes[cause] += call in judge.probes
            may_yet_fit = cause == "too_long" and judge.shortest not in self.replies
            if judge.failed_probes[cause] >= _PROBES.get(cause, 0) and not may_yet_fit:
                self._stop(self._explained(call.model, failure))
                return
            self._queue_a_probe(judge)

    def _queue_a_probe(self, judge: _Judge) -> None:
        while judge.calls:
            # Every other one is of middling length, in case it is the short calls that fail.
            call = judge.calls.pop(len(judge.calls) // 2 if len(judge.probes) % 2 else -1)
            if call not in self._taken:
                judge.probes.add(call)
                self._queue.appendleft(call)
                return

    def _blame_the_calls(self, judge: _Judge) -> None:
        """Errors are not saved, so that the next run asks again."""
        self.replies.update({call: Reply(failure.said, "error") for call, failure in judge.in_doubt.items()})
        judge.in_doubt.clear()
        judge.probes.clear()
        judge.failed_probes.clear()

    def _settle_doubts(self) -> None:
        for model, judge in self._judges.items():
            if judge.has_answered and self.stopped is None:
                self._blame_the_calls(judge)
            elif judge.in_doubt and not judge.has_answered:
                self._stop(self._explained(model, next(iter(judge.in_doubt.values()))))

    def _stop(self, reason: str | Exception) -> None:
        if isinstance(reason, str):
            self.stopped = self.stopped or reason
        else:
            self._error = self._error or reason
        self._stopping.set()

    def _explained(self, model: str, failure: Failure) -> str | InputError:
        """An error if the user must change something, and a sentence if the same command may work later."""
        url, said, name = self._endpoint.shown, failure.said, f"'{short_name(model)}'"
        check_url = "Check --endpoint, which usually ends in /v1"
        has_answered = self._judges[model].has_answered
        match failure.cause:
            case "key":
                # What a server says of a wrong key often holds a part of it.
                said = "HTTP 401" if said.startswith("HTTP 401") else said
                return InputError(
                    f"{url} refused access to {name} ({said}). Set {KEY_VARIABLE} to a key that it takes."
                )
            case "not_found" | "no_model":
                return InputError(f"{url} has no model {name}, or is the wrong URL ({said}). {check_url}, and --judge.")
            case "redirect":
                return InputError(f"{url} redirects, and texts go only to the URL that you name. {check_url}.")
            case "setting":
                return InputError(f"{url} refused a setting for {name} ({said}). Try without it.")
            case "too_long":
                advice = "Give the model a longer context, or lower --max-tokens."
                return InputError(f"Even the shortest call is too long for {name} ({said}). {advice}")
            case "unreachable" if not self._was_reached:
                return InputError(
                    f"Cannot connect to {url} ({said}). Check --endpoint, and that the server is running."
                )
            case "garbled" if not has_answered:
                return InputError(f"{url} did not answer with a chat completion ({said or 'empty'}). {check_url}.")
            case "rejected":
                return InputError(f"{url} rejected every call to {name} ({said}).")
            case "quota":
                return f"The account at {url} can make no more calls ({said})."
            case "rate_limit":
                return f"The rate limit at {url} lasts longer than {duration(LONGEST_WAIT)} ({said})."
            case "timeout":
                return f"The server at {url} is too slow for {name} ({said}). Try a lower --concurrency."
        return f"The server at {url} stopped answering for {name} ({said})."


def _wait_for(ended: list[Event], progress: Progress) -> None:
    try:
        if not all(done.is_set() for done in ended):
            progress("Saving the replies that are on their way. Ctrl-C gives them up")
    finally:
        for done in ended:
            # In steps, because on Windows Ctrl-C does not end a wait.
            while not done.wait(0.2):
                pass


def _backoff(failures: int) -> float:
    return FIRST_WAIT * 2 ** min(failures, 6) * random.uniform(0.75, 1)
