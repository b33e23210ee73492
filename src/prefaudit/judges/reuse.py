"""Replies that another endpoint gave. Only the user knows whether the same model is behind both."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from prefaudit.judges.calls import Call, Reply
from prefaudit.judges.endpoint import Endpoint
from prefaudit.judges.store import ReplyStore
from prefaudit.text import counted, listed, printable


@dataclass(frozen=True)
class Reuse:
    replies: dict[Call, Reply]
    """Those taken from the endpoints that the user named."""
    sources: dict[str, int]
    """How many each of them gave."""
    on_offer: int
    """The calls still to be made that an endpoint which was not named has answered."""
    others: list[str]

    @classmethod
    def of(cls, calls: Iterable[Call], endpoint: Endpoint, named: Sequence[Endpoint], store: ReplyStore) -> "Reuse":
        """`named` have the settings of `endpoint`, as `Endpoint.at` gives them."""
        replies, sources, others, on_offer = {}, Counter[str](), Counter[str](), 0
        for call in dict.fromkeys(calls):
            if store.saved(call, endpoint):
                continue
            found = store.saved_anywhere(call, endpoint)
            for source in named:
                # A file from before origins were kept has the reply under its key alone.
                if reply := store.saved(call, source) or found.get(source.shown):
                    replies[call] = reply
                    sources[source.shown] += 1
                    break
            else:
                on_offer += bool(found)
                others.update(list(found))
        return cls(replies, dict(sources), on_offer, [url for url, _ in others.most_common()])

    def choice(self) -> str:
        """What the user must decide before anything is paid for."""
        options = listed([f"--reuse-from {shlex.quote(url)}" for url in self.others], joiner="or")
        return printable(
            f"{counted(self.on_offer, 'call')} of this trial already got a reply from a model of the same name at "
            f"another endpoint. If it is the same model, add {options} to use those replies. To pay for new ones, "
            "add --ask-again."
        )
