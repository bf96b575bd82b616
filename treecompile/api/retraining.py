"""What `train` takes from a base model, before the learner sees it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from treecompile.api.provenance import recorded_options
from treecompile.api.train_options import TrainOptions
from treecompile.errors import TreecompileError
from treecompile.files.names import names_in
from treecompile.files.notes import quoted
from treecompile.files.options import ReadOptions
from treecompile.learn.backend import Backend
from treecompile.learn.retraining.base_tree import BaseTree
from treecompile.model.model import Model
from treecompile.options import flag_of, keywords_of, refuse_unknown

_OF_ONE_FILE = {*keywords_of(ReadOptions)} - {"spelling", "strays"}
_OF_ONE_RUN = {*_OF_ONE_FILE, "table", "out_of_core", "refresh", "base", "task"}


def inherited_options(base: Model | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The base's options that were neither given again nor reset."""
    typed = names_in(given.get("reset") or ())
    reset = [name.lstrip("-").removeprefix("no-").replace("-", "_") for name in typed]
    refuse_unknown(reset, keywords_of(TrainOptions))
    if base is None:
        return {}
    training = base.training
    options = dict(training.options)
    if training.version is None and base.classes:
        # The first release pruned for labels alone, and recorded just this option.
        options = {"labels_only": training.source == "treecompile", "balance": training.balanced}
    if base.event is not None:
        options["positive"] = base.classes[base.event]
    if base.threshold is not None:
        options["threshold"] = base.threshold
    return {k: v for k, v in options.items() if k not in (*given, *reset, *_OF_ONE_RUN)}


@contextmanager
def naming_the_base(inherited: Mapping[str, Any]) -> Iterator[None]:
    """Where an error concerns an option that the user never typed, say where it came from."""
    try:
        yield
    except TreecompileError as error:
        cause = str(error).partition(". ")[0]
        for keyword, value in inherited.items():
            flag = flag_of(keyword)
            is_named = flag in cause.replace(",", " ").split()
            if value is not False and (
                is_named or cause.endswith(f"no column {quoted(str(value))}")
            ):
                advice = f"{flag} comes from the base model; --reset {flag[2:]} drops it."
                raise TreecompileError(f"{error} {advice}") from None
        raise


def check_retraining(options: TrainOptions, base: Model | None) -> None:
    if base is None:
        if options.refresh:
            raise TreecompileError("--refresh renews a model's leaves. Name the model with --base.")
        return
    base.trees_with_rules("--base")
    if base.is_scorecard != (options.trees > 1):
        raise TreecompileError(
            "--trees cannot turn a tree into a scorecard, or back. Leave out --trees or --base."
        )
    if base.is_scorecard and not options.refresh:
        raise TreecompileError(
            "--base cannot revise a scorecard's splits. Add --refresh to renew its points, or "
            "train without --base."
        )


def is_same_training(base: Model, backend: Backend, options: TrainOptions, rows: str) -> bool:
    """Whether these are the base's own rows and options, so that retraining has nothing to do."""
    was, now = map(_of_the_model, (TrainOptions(**inherited_options(base, {})), options))
    if was != now or options.target not in (None, base.target):
        return False
    if base.training.fingerprint or base.ensemble or not base.classes:
        return base.training.fingerprint == rows
    # The first release kept no fingerprint, but other rows would hardly give every leaf its counts.
    old = BaseTree(base, base.trees[0], backend.schema, keeps_numbers=True)
    counted, counts = backend.recount(old.arrays), base.trees[0].counts()
    return bool(counted.sums.tolist() == [list(counts[at - 1]) for at in counted.nodes["origin"]])


def _of_the_model(options: TrainOptions) -> dict[str, Any]:
    return {k: v for k, v in recorded_options(options, None).items() if k not in _OF_ONE_RUN}
