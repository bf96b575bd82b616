"""A model under production's names, and what a generated file records so that it can be checked."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from msgspec.structs import replace

from treecompile.errors import TreecompileError
from treecompile.files.names import find_columns
from treecompile.files.notes import quoted
from treecompile.model.model import Model
from treecompile.model.tree import Split

_RECORD = re.compile(r"(?:--|//|#|/\*)\s*treecompile (model|options):\s+([\w.~%+=&-]+)")
_RENAME = "rename."


@dataclass(frozen=True)
class Deployment:
    model_id: str | None = None
    renames: Mapping[str, str] = field(default_factory=dict)
    selected: Sequence[str] = ()
    """The columns that SQL keeps, if not all."""
    never_nan: Sequence[str] = ()
    """The columns that SQL does not guard against NaN, since their types cannot hold it."""

    def lines(self) -> list[str]:
        """For a header. Percent-encoding is safe in every language's comments."""
        pairs = [(_RENAME + old, new) for old, new in sorted(self.renames.items())]
        pairs += [("select", name) for name in self.selected]
        pairs += [("never_nan", name) for name in self.never_nan]
        options = [f"treecompile options: {urlencode(pairs)}"] * bool(pairs)
        return [f"treecompile model: {self.model_id}", *options]

    @staticmethod
    def read(source: str) -> "Deployment":
        found = dict(reversed(_RECORD.findall(source)))
        pairs = parse_qsl(found.get("options", ""))
        return Deployment(
            found.get("model"),
            {key.removeprefix(_RENAME): new for key, new in pairs if key.startswith(_RENAME)},
            [name for key, name in pairs if key == "select"],
            [name for key, name in pairs if key == "never_nan"],
        )


def deployed(model: Model, rename: Mapping[str, str] | Sequence[str]) -> tuple[Model, Deployment]:
    renames = renames_of(model, rename)
    return renamed(model, renames), Deployment(model.id, renames)


def renames_of(model: Model, given: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    """Those that change a column which the model reads. Retraining may drop one, so others pass."""
    used = [column.name for column in model.columns]
    known = [*used, *model.training.unused, *model.training.left_out]
    if not isinstance(given, Mapping):
        given = dict(_pair(text, known) for text in ([given] if isinstance(given, str) else given))
    olds = find_columns([str(old) for old in given], known, "--rename: the model")
    renames = {old: str(new) for old, new in zip(olds, given.values(), strict=True) if old in used}
    for name, times in Counter(renames.get(name, name) for name in used).items():
        if times > 1 or not name:
            raise TreecompileError(
                f"--rename would call {times} of the model's columns {quoted(name)}. "
                "Give each a name of its own."
            )
    return {old: new for old, new in renames.items() if old != new}


def _pair(text: str, known: list[str]) -> tuple[str, str]:
    """A name may hold an equals sign itself."""
    pairs = [(text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == "="]
    if not pairs:
        raise TreecompileError(f"--rename takes OLD=NEW, and not {quoted(text)}.")
    return next((pair for pair in pairs if pair[0] in known), pairs[0])


def renamed(model: Model, renames: Mapping[str, str]) -> Model:
    """The columns keep their order."""
    if not renames:
        return model

    def of_split(split: Split) -> Split:
        return replace(split, column=renames.get(split.column, split.column))

    trees = tuple(tree.with_splits(of_split) for tree in model.trees)
    columns = (replace(c, name=renames.get(c.name, c.name)) for c in model.columns)
    return replace(model, trees=trees, columns=tuple(columns))
