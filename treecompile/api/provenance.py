"""What a model records so that it can be made again, and what retraining takes from that."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from hashlib import sha256
from importlib import metadata
from typing import Any

import msgspec

from treecompile.api.train_options import TrainOptions
from treecompile.columns.schema import Label
from treecompile.errors import TreecompileError
from treecompile.files.names import names_in
from treecompile.files.notes import quoted
from treecompile.files.options import ReadOptions
from treecompile.learn.backend import Backend
from treecompile.learn.retraining.base_tree import BaseTree
from treecompile.model.model import Model
from treecompile.options import flag_of, keywords_of, refuse_unknown

_NOT_RECORDED = {"target", "gains", "cross_validate", "base", "reset"}
"""The model names its target, and a base is recorded by its id. The rest decide nothing alone."""
_OF_ONE_RUN = {*keywords_of(ReadOptions), "table", "out_of_core", "refresh", "base", "task"} - {
    "spelling",
    "strays",
}
"""These describe one file or one retraining, not the model."""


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


def inherited_options(base: Model | None) -> dict[str, Any]:
    if base is None:
        return {}
    training = base.training
    inherited = {k: v for k, v in training.options.items() if k not in _OF_ONE_RUN}
    if training.version is None and base.classes:
        # The first release pruned for labels alone, and recorded just this option.
        inherited = {"labels_only": training.source == "treecompile", "balance": training.balanced}
    if base.event is not None:
        inherited["positive"] = base.classes[base.event]
    return inherited


def still_inherited(base: Model | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The base's options that were neither given again nor reset."""
    reset = [
        name.lstrip("-").removeprefix("no-").replace("-", "_")
        for name in names_in(given.get("reset") or ())
    ]
    refuse_unknown(reset, keywords_of(TrainOptions))
    return {k: v for k, v in inherited_options(base).items() if k not in (*given, *reset)}


@contextmanager
def blaming(inherited: Mapping[str, Any]) -> Iterator[None]:
    """Where an error concerns an option that the user never typed, say where it came from."""
    try:
        yield
    except TreecompileError as error:
        for keyword, value in inherited.items():
            flag = flag_of(keyword)
            is_column = keyword in (
                "group",
                "time",
                "weight",
            ) and f"no column {quoted(str(value))}" in str(error)
            if value is not False and (
                is_column or f"{flag} " in str(error).partition(". ")[0].replace(",", " ")
            ):
                advice = f"{flag} comes from the base model; --reset {flag[2:]} drops it."
                raise TreecompileError(f"{error} {advice}") from None
        raise


def fingerprint(backend: Backend, classes: Sequence[Label]) -> str:
    """The backend hashes codes, so the names and levels that they stand for are hashed too."""
    described = msgspec.json.encode((backend.schema, classes, str(backend.fingerprint())))
    return sha256(described).hexdigest()[:16]


def is_same_training(base: Model, backend: Backend, options: TrainOptions, rows: str) -> bool:
    """Whether these are the base's own rows and options, so that retraining has nothing to do."""
    inherited = TrainOptions(**inherited_options(base))
    if _of_the_model(options) != _of_the_model(inherited) or options.target not in (
        None,
        base.target,
    ):
        return False
    if base.training.fingerprint or base.ensemble or not base.classes or options.refresh:
        return base.training.fingerprint == rows
    # The first release kept no fingerprint, but other rows would hardly give every leaf its counts.
    old = BaseTree(base, base.trees[0], backend.schema, keeps_numbers=True)
    counted, counts = backend.recount(old.arrays), base.trees[0].counts()
    return bool(counted.sums.tolist() == [list(counts[at - 1]) for at in counted.nodes["origin"]])


def _of_the_model(options: TrainOptions) -> dict[str, Any]:
    return {k: v for k, v in recorded_options(options, None).items() if k not in _OF_ONE_RUN}
