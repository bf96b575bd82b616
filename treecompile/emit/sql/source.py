"""The table that a query reads, and what is known of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from treecompile.emit.sql.guards import fits
from treecompile.engines.connection import Stored
from treecompile.engines.dialect import Dialect
from treecompile.errors import TreecompileError
from treecompile.files.names import find_columns
from treecompile.files.notes import quoted, some
from treecompile.model.model import Model

_HELD = {"number": "numbers", "text": "text", "boolean": "booleans", "date": "dates"}
_JINJA_OPENING = re.compile(r"\{(?=[{%#])")
DBT_TABLE = "\0table\0"
"""Stands for the table until the rest of a dbt model has been escaped."""


@dataclass(frozen=True)
class ScoreTable:
    name: str | None
    columns: Mapping[str, Stored] = field(default_factory=dict)
    """Empty where the database was not asked."""

    @property
    def title(self) -> str:
        return f"Table {self.name}"

    def find(self, names: list[str]) -> list[str]:
        """The table's own spelling of each name."""
        return find_columns(names, list(self.columns), self.title) if self.columns else names

    def refuse_unfit(self, model: Model, dialect: Dialect) -> None:
        names = self.find([column.name for column in model.columns])
        for column, name in zip(model.columns, names, strict=True) if self.columns else ():
            if not fits(dialect, column, stored := self.columns[name]):
                known = f" such as {some(column.categories[:2], 2)}" * bool(column.categories)
                raise TreecompileError(
                    f"{self.title} has {quoted(name)} as "
                    f"{_HELD.get(stored.kind, 'another type')}, but the model needs "
                    f"{_HELD[column.kind]}{known} there. Score a view that casts it."
                )


def dbt_model(sql: str, reads: str) -> str:
    """dbt fills the whole file as a Jinja template, comments and quoted text included."""
    if not re.fullmatch(r"[\w.-]+", reads):
        raise TreecompileError(f"{quoted(reads)} cannot name a dbt model. Check --dbt.")
    return _JINJA_OPENING.sub('{{ "{" }}', sql).replace(DBT_TABLE, f"{{{{ ref('{reads}') }}}}")
