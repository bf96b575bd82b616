"""What the user said about the columns, and the part that each of a table's own then plays."""

from __future__ import annotations

import csv
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, get_args

from treecompile.columns.options import ColumnOptions, Task
from treecompile.columns.schema import Column, Label
from treecompile.errors import TreecompileError
from treecompile.files.names import UNNAMED, find_columns, name_key, names_in
from treecompile.files.notes import quoted
from treecompile.files.values.cells import as_text

Orders = dict[str, tuple[str, ...] | None]
"""Each ordered column's levels, lowest first, or None for a natural sort."""


class Base(Protocol):
    """The model that is being retrained."""

    @property
    def target(self) -> str: ...
    @property
    def classes(self) -> tuple[Label, ...]: ...
    @property
    def columns(self) -> tuple[Column, ...]: ...


@dataclass(frozen=True)
class Roles:
    """In the table's own names."""

    target: str
    group: str | None
    time: str | None
    weight: str | None
    ignored: set[str]
    kept: set[str]
    texts: set[str]
    orders: Orders
    known: dict[str, Column]
    """As a base model read them."""
    as_given: bool

    @property
    def set_aside(self) -> dict[str, str]:
        """The columns that the user has ruled out as predictors, each with the reason."""
        parts = {self.group: "group", self.time: "time", self.weight: "weight"}
        named = {name: part for name, part in parts.items() if name is not None}
        return dict.fromkeys(sorted(self.ignored), "ignored") | named

    def candidates(self, names: Sequence[str]) -> list[str]:
        ruled_out = {self.target, *self.set_aside}
        return [name for name in names if name not in ruled_out]

    def insists_on(self, name: str) -> bool:
        # A column without a name is part of a file's layout, which even --textbook sets aside.
        return name in self.kept or (self.as_given and not name.startswith(UNNAMED))


@dataclass(frozen=True)
class Choice:
    options: ColumnOptions = field(default_factory=ColumnOptions)
    target: str | None = None
    task: Task | None = None
    as_given: bool = False
    """Only the options leave a named column out."""
    known: tuple[Column, ...] = ()
    inherited: Collection[str] = ()
    """Keywords that only the base model gave. A predictor that they name may since have gone."""

    @staticmethod
    def of(
        options: ColumnOptions,
        target: str | None = None,
        task: Task | None = None,
        as_given: bool = False,
        base: Base | None = None,
        inherited: Collection[str] = (),
    ) -> Choice:
        """A base model supplies the target and the task, and its columns keep their types."""
        if task not in (None, *get_args(Task)):
            raise TreecompileError("--task takes classification or regression.")
        target = None if target is None else str(target)
        if base is None:
            return Choice(options, target, task, as_given)
        its_task: Task = "classification" if base.classes else "regression"
        if task not in (None, its_task):
            raise TreecompileError(f"The base model is a {its_task}. Leave out --task or --base.")
        target = base.target if target is None else target
        return Choice(options, target, its_task, as_given, base.columns, inherited)

    @property
    def names(self) -> tuple[str, ...]:
        """Columns that the header must have."""
        return () if self.target is None else (self.target,)

    def roles(self, names: Sequence[str], title: str) -> Roles:
        def find(wanted: Sequence[str]) -> list[str]:
            return find_columns(names_in(wanted), names, title)

        def one(name: str | None) -> str | None:
            return None if name is None else find([str(name)])[0]

        def wanted(keyword: str, given: Sequence[str]) -> list[str]:
            present = {*map(name_key, names)} if keyword in self.inherited else None
            return [n for n in names_in(given) if present is None or name_key(n) in present]

        options, orders = self.options, self._orders(names)
        ordered = wanted("order", list(orders))
        orders = dict(zip(find(ordered), (orders[name] for name in ordered), strict=True))
        known = dict(zip(find([column.name for column in self.known]), self.known, strict=True))
        texts = {name for name, levels in orders.items() if levels}
        texts |= {name for name, column in known.items() if column.kind == "text"}
        roles = Roles(
            target=names[-1] if self.target is None else find([self.target])[0],
            group=one(options.group),
            time=one(options.time),
            weight=one(options.weight),
            ignored=set(find(wanted("ignore", options.ignore))),
            kept={*find(wanted("keep", options.keep)), *orders, *known},
            texts={*find(wanted("categorical", options.categorical)), *texts},
            orders=orders,
            known=known,
            as_given=self.as_given,
        )
        if part := roles.set_aside.get(roles.target):
            raise TreecompileError(
                f"{quoted(roles.target)} is the target, so it cannot be "
                f"{part if part == 'ignored' else 'the ' + part}. Name another with --target."
            )
        return roles

    def _orders(self, names: Sequence[str]) -> Orders:
        given = self.options.order
        if isinstance(given, Mapping):
            return {str(name): _levels(levels) for name, levels in given.items()}
        parts = ((i, "", "") if i in names else i.partition("=") for i in names_in(given))
        return {name: _levels(levels) for name, _, levels in parts}


def _levels(listed: str | Sequence[object] | None) -> tuple[str, ...] | None:
    if isinstance(listed, str):
        listed = next(csv.reader([listed], skipinitialspace=True))
    return None if listed is None else tuple(map(as_text, listed)) or None
