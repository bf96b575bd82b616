"""A SQL file as it is on disk, with another table put in place of the one that it reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from treecompile.checking.rows import CodeFailed
from treecompile.checking.sql_engines import ENGINES
from treecompile.columns.schema import Column
from treecompile.emit.sql.dialect import Dialect
from treecompile.emit.sql.dialects import find_dialect
from treecompile.errors import TreecompileError
from treecompile.model.words import listed

_MARK = re.compile(r"treecompile\s+dialect:\s+(\w+)(,\s+expression:\s+rule)?")
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_EXPRESSION_COLUMN = "treecompile_answer"


@dataclass(frozen=True)
class SqlFile:
    dialect: Dialect
    before: str
    table: str | None
    """As the file writes it. A bare expression names none."""
    after: str
    gives_rule_alone: bool

    def reading(self, table: str) -> str:
        """The query, on a table's name or a subquery."""
        return self.before + table + self.after

    def constants(self, columns: Sequence[Column]) -> dict[str, set[str]]:
        """The numbers, or the text, that follow each column's name in a WHEN."""
        quotes = (self.dialect.quote, self.dialect.bare_quote or self.dialect.quote)
        named = {quote(column.name): column for column in columns for quote in quotes}
        found: dict[str, set[str]] = {column.name: set() for column in columns}
        column = None
        for token in _tokens(self.dialect).finditer(self.before):
            if token["then"] or token[0] in named:
                column = named.get(token[0])
            elif column and column.kind != "boolean" and (constant := token[column.kind]):
                is_text = column.kind == "text"
                found[column.name].add(constant[1:-1].replace("''", "'") if is_text else constant)
        return found


def read_sql(path: Path, dialect: str | None, fallback: str | None) -> SqlFile:
    """The header records the dialect. If it is gone, `dialect` serves, or else `fallback`."""
    text = path.read_bytes().decode("utf-8-sig", "replace")
    mark = _MARK.search(text)
    if mark and dialect not in (None, mark[1]):
        raise TreecompileError(
            f"{path} is SQL for {mark[1]}, not {dialect}. Leave out --dialect, or compile the "
            f"model again with --dialect {dialect}."
        )
    if not (name := mark[1] if mark else dialect or fallback):
        raise TreecompileError(f"{path} does not say what its dialect is. Name it with --dialect.")
    engine = find_dialect(name)
    if name not in ENGINES:
        raise TreecompileError(
            f"verify cannot run {name} SQL, only {listed(ENGINES, 'and')}. Compare the query's "
            "result with that of `treecompile predict` on the same rows."
        )
    text = re.sub(r";\s*\Z", "", text)
    if not re.match(rf"(?>\s|{_COMMENT})*+(SELECT|WITH)\b", text, re.IGNORECASE | re.DOTALL):
        before = f"SELECT t.*,\n{text}\nAS {_EXPRESSION_COLUMN} FROM "
        return SqlFile(engine, before, None, " AS t", bool(mark and mark[2]))
    for token in _tokens(engine).finditer(text):
        if token["table"] and not token["table"].strip('"`').lower().startswith("treecompile_"):
            start, end = token.span("table")
            return SqlFile(engine, text[:start], token["table"], text[end:], False)
    raise CodeFailed("it has no `FROM table AS t`")


def _tokens(dialect: Dialect) -> re.Pattern[str]:
    """Finds comments, names, constants, THEN and each `FROM name AS t`."""

    def quoted(mark: str, sample: str) -> str:
        inside = rf"[^{mark}\\]|\\." if "\\\\" in sample else f"[^{mark}]"
        return f"(?:{mark}(?:{inside})*+{mark})++"

    name = "|".join(quoted(mark, dialect.quote("\\")) for mark in '"`')
    text = quoted("'", dialect.text("\\"))
    table = rf"(?:{name}|\w+)(?:\s*\.\s*(?:{name}|\w+))*"
    source = rf"""\bFROM\s+(?P<table>{table})\s*(?:AS\s+)?["`]?t\b"""
    others = r"(?P<then>\bTHEN\b)|(?P<number>-?\b[0-9]+\.?[0-9]*(?:e[+-]?[0-9]+)?)"
    pattern = f"{_COMMENT}|(?P<text>{text})|{name}|{source}|{others}"
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)
