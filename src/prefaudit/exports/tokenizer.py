"""A Hugging Face tokenizer with its chat template, used as TRL's trainers use them but without transformers."""

import json
import re
import time
from collections.abc import Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from prefaudit.errors import InputError
from prefaudit.text import excerpt

Said = str | list[dict[str, Any]]
"""A plain text, or chat messages."""

_FILES = _VOCABULARY, _CONFIG, _TEMPLATE = "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"
_HINT = "Give a model's name on the Hugging Face hub, a folder with a tokenizer.json, or that file."
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")
"""transformers' own tag, which marks the assistant's words and writes nothing."""


class Tokenizer:
    def __init__(self, name: str | PathLike[str]) -> None:
        try:
            import tokenizers
        except ImportError as error:
            raise InputError(
                "--tokenizer needs the tokenizers library. Install prefaudit with its extra: prefaudit[tokens]."
            ) from error
        self.name, path = excerpt(name, 200), _locate(name)
        config_path, template_path = path.with_name(_CONFIG), path.with_name(_TEMPLATE)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(path))
            config = json.loads(config_path.read_bytes()) if config_path.exists() else {}
            self._special = _special_tokens(config)
            self.chat_template = template_path.read_text("utf-8") if template_path.exists() else _template_in(config)
        except Exception as error:  # tokenizers raises nothing narrower
            raise InputError(f"The tokenizer {self.name} cannot be read: {excerpt(error, 200)}. {_HINT}") from error
        # A saved tokenizer may have these switched on, which would give every text the same length. Trainers do not.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def written_out(self, said: Said, *, is_prompt: bool = False) -> str:
        """Messages go through the chat template. A plain text loses any end token, since `encode` is to add it."""
        if isinstance(said, str):
            return said if is_prompt else said.removesuffix(self._special.get("eos_token", ""))
        try:
            return self._template.render(messages=said, add_generation_prompt=is_prompt, tools=None, **self._special)
        except Exception as error:  # a template is a program, and may fail in any way
            raise InputError(
                f"The chat template of {self.name} fails on a pair of this log, as it would in training: "
                f"{excerpt(error, 200)}"
            ) from error

    def encode(self, texts: Sequence[str], *, is_chat: bool) -> list[list[int]]:
        """A chat template writes its own special tokens, and so has a text that begins with the first of them."""
        start, ids = self._special.get("bos_token", ()), dict[str, list[int]]()
        for is_marked in (True, False):
            batch = [text for text in texts if (is_chat or text.startswith(start)) == is_marked]
            try:
                encoded = self._tokenizer.encode_batch_fast(batch, add_special_tokens=not is_marked)
            except Exception as error:
                raise InputError(f"The tokenizer {self.name} fails on this log: {excerpt(error, 200)}") from error
            ids |= {text: each.ids for text, each in zip(batch, encoded, strict=True)}
        return [ids[text] for text in texts]

    @cached_property
    def _template(self) -> Template:
        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        sandbox.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
        source = _GENERATION_TAG.sub(
            lambda tag: tag[1] + ("endif" if tag[2] else "if true") + tag[3], self.chat_template
        )
        return sandbox.from_string(source, {"raise_exception": _refuse, "strftime_now": time.strftime})


def _locate(name: str | PathLike[str]) -> Path:
    path = Path(name).expanduser()
    # What can only be a path is never sent to the hub.
    if not (path.exists() or path.suffix == ".json" or path.is_absolute() or isinstance(name, PathLike)):
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        try:
            with disable_progress_bars():
                path = Path(snapshot_download(str(name), allow_patterns=list(_FILES)))
        except Exception as error:  # its errors come from whichever HTTP client it has
            raise InputError(
                f"The tokenizer {excerpt(name, 200)} is not a file or folder here, and the hub did not supply it "
                f"({excerpt(error, 120)}). {_HINT}"
            ) from error
    path = path / _VOCABULARY if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"There is no {_VOCABULARY} at {excerpt(name, 200)}. {_HINT}")
    return path


def _special_tokens(config: dict[str, Any]) -> dict[str, str]:
    tokens = {key: value for key, value in config.items() if key.endswith("_token") and isinstance(value, str | dict)}
    return {key: value if isinstance(value, str) else value["content"] for key, value in tokens.items()}


def _template_in(config: dict[str, Any]) -> str:
    found = config.get("chat_template") or ""
    return found if isinstance(found, str) else {each["name"]: each["template"] for each in found}.get("default", "")


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
