"""A table made ready for the learner."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from treecompile.columns.identifiers import holds_identifiers, refuse_quantity, report_identifier
from treecompile.columns.read import read_training
from treecompile.columns.schema import Label
from treecompile.files.names import fold, names_in
from treecompile.files.options import ReadOptions
from treecompile.learn.ground import Ground
from treecompile.learn.grove import Grove
from treecompile.model.model import Model


class Choice(NamedTuple):
    """What the user said about the columns."""

    target: str | None
    ignore: list[str]
    keep: list[str]
    categorical: list[str]
    as_given: bool

    @staticmethod
    def of(
        target: str | None,
        ignore: Sequence[str],
        keep: Sequence[str],
        categorical: Sequence[str],
        as_given: bool,
        base: Model | None,
    ) -> Choice:
        """A base model supplies the target, and its columns are read as it read them."""
        ignored, kept, texts = map(names_in, (ignore, keep, categorical))
        if base:
            target = base.target if target is None else target
            kept += [column.name for column in base.columns]
            texts += [column.name for column in base.columns if column.kind == "text"]
        return Choice(None if target is None else str(target), ignored, kept, texts, as_given)

    def protects(self, name: str) -> bool:
        """Whether a column stays in even if it looks like an identifier."""
        return self.as_given or fold(name) in map(fold, self.keep)


class Lesson(NamedTuple):
    ground: Ground
    name: str | None
    target: str
    classes: tuple[Label, ...]
    column_order: list[str]
    """The ground's columns as the table has them."""
    left_out: dict[str, str]


def lesson_in_memory(data: Any, choice: Choice, options: ReadOptions) -> Lesson:
    target, ignore, keep, categorical, as_given = choice
    table = read_training(
        data, target, options, ignore=ignore, keep=keep, categorical=categorical, as_given=as_given
    )
    if not as_given:
        refuse_quantity(table.target, table.classes, len(table.labels))
    features, left_out = {}, dict(table.left_out)
    for values in table.features:
        name = values.column.name
        if holds_identifiers(values) and not choice.protects(name):
            left_out[name] = "identifier"
            report_identifier(name)
        else:
            features[name] = values
    grove = Grove([features[name] for name in sorted(features)], table.labels, len(table.classes))
    return Lesson(grove, table.name, table.target, table.classes, list(features), left_out)
