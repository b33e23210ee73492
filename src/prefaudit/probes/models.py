"""The reward models that a user names."""

import re
from collections.abc import Callable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from prefaudit.errors import InputError
from prefaudit.probes.scorer import FunctionScorer, Scorer
from prefaudit.text import excerpt

Model = str | PathLike[str] | Callable[..., Any]
Models = Model | Sequence[Model] | Mapping[str, Model]

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def named_models(given: Models | None) -> dict[str, Model]:
    """Each under the shortest name that tells it from the others, unless the user gave names."""
    if isinstance(given, Mapping):
        for name in given:
            if not isinstance(name, str) or not name.strip():
                raise InputError(f"A reward model cannot be called {name!r}. Choose another name.")
        return {name: _checked(model) for name, model in given.items()}
    several = [] if given is None else given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    models = [_checked(model) for place, model in enumerate(several) if model not in several[:place]]
    paths, named = [_path(model) for model in models], dict[str, Model]()
    for model, path in zip(models, paths, strict=True):
        others = [other for other in paths if other != path]
        depth = next(n for n in range(1, len(path) + 2) if all(other[-n:] != path[-n:] for other in others))
        name = stem = "-".join(path[-depth:])
        number = 1
        while name in named:
            name = f"{stem}-{(number := number + 1)}"
        named[name] = model
    return named


def _checked(model: Any) -> Model:
    if callable(model):
        return model
    if not isinstance(model, str | PathLike):
        raise InputError(f"A reward model is a hub name, a folder or a function, and not {excerpt(repr(model))}.")
    folder = Path(model).expanduser()
    if fspath(model) and folder.is_dir():
        return folder
    if isinstance(model, str) and _HUB_NAME.fullmatch(model) and not folder.exists():
        return model
    raise InputError(
        f"The reward model '{excerpt(model, 200)}' is not a folder. Name the folder that save_pretrained wrote, or a "
        "model on the Hugging Face Hub, as in owner/name."
    )


def _path(model: Model) -> tuple[str, ...]:
    if callable(model):
        name = getattr(getattr(model, "func", model), "__name__", type(model).__name__)
        return ("function" if name == "<lambda>" else name,)
    return tuple(model.split("/")) if isinstance(model, str) else Path(model).resolve().parts[1:] or ("model",)


def open_model(name: str, model: Model) -> Scorer:
    if callable(model):
        return FunctionScorer(name, model)
    try:
        from prefaudit.probes.classifier import Classifier
    except ImportError as error:
        raise InputError(
            f"Running a reward model needs torch and transformers ({error}). Install them with "
            "pip install 'prefaudit[models]'."
        ) from error
    return Classifier(fspath(model))
