"""What a model records so that it can be made again."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cache
from hashlib import sha256
from importlib import metadata
from typing import Any

import msgspec

from treecompile.api.train_options import TrainOptions
from treecompile.columns.schema import Label
from treecompile.learn.backend import Backend
from treecompile.model.model import Model

_NOT_RECORDED = {"target", "gains", "cross_validate", "base", "reset"}
"""The model names its target, and a base is recorded by its id. The rest decide nothing alone."""


@cache
def version() -> str:
    return metadata.version("treecompile")


def recorded_options(options: TrainOptions, base: Model | None) -> dict[str, Any]:
    """Those that are not at their defaults, as plain JSON."""
    given = {
        each.name: _plain(getattr(options, each.name))
        for each in fields(options)
        if each.name not in _NOT_RECORDED
    }
    defaults = {each.name: _plain(each.default) for each in fields(options)}
    changed = {k: v for k, v in sorted(given.items()) if v != defaults[k] and v not in (None, {})}
    return changed | ({"base": base.id} if base else {})


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value


def fingerprint(backend: Backend, classes: Sequence[Label]) -> str:
    """The backend hashes codes, so the names and levels that they stand for are hashed too."""
    described = msgspec.json.encode((backend.schema, classes, str(backend.fingerprint())))
    return sha256(described).hexdigest()[:16]
