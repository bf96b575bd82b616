"""A SQL file as it is on disk, with another table put in place of the one that it reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from treecompile.checking.rows import CodeFailed
from treecompile.checking.sql.tables import checking_of
from treecompile.columns.schema import Column
from treecompile.engines.dialect import Dialect
from treecompile.engines.registry import find_engine
from treecompile.errors import TreecompileError

_MARK = re.compile(r"treecompile\s+dialect:\s+(\w+)(?:,\s+expression:\s+(\w+))?")
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_DBT_SOURCE = re.compile(r"^\s*FROM\s+\{\{\s*(?:ref|source)\(", re.IGNORECASE | re.MULTILINE)
_FILTER = (
    r"\b(?:(?:PRE)?WHERE|HAVING|QUALIFY|FETCH|DISTINCT|(?:TABLE)?SAMPLE|OFFSET(?!\s+0\b)"
    r"|LIMIT(?!\s+(?:ALL\b|-1\b|18446744073709551615\b)))\b"
)
"""Clauses that drop rows. The exceptions are the dialects' own, which drop none."""
_EXPRESSION_COLUMN = "treecompile_answer"


@dataclass(frozen=True)
class SqlFile:
    dialect: Dialect
    before: str
    table: str | None
    """As the file writes it. A bare expression names none."""
    after: str
    gives: str | None = None
    """What a bare expression's one value is."""

    def reading(self, table: str, selected: Sequence[str] = (), also: Sequence[str] = ()) -> str:
        """The query, on a table's name or a subquery. Before `selected` it keeps `also`."""
        sql = self.before + table + self.after
        if not (selected and also):
            return sql
        first = re.escape(self.dialect.column(selected[0]))
        if not (found := re.search(rf"\bSELECT\s+(?=[\"`]?t[\"`]?\.{first}\s*,)", sql, re.I)):
            raise CodeFailed(f"it does not keep the column {selected[0]!r}, as its header says")
        return f"{sql[: found.end()]}{''.join(f't.{name}, ' for name in also)}{sql[found.end() :]}"

    def constants(self, columns: Sequence[Column]) -> dict[str, set[str]]:
        """The numbers, or the text, that follow each column's name in a WHEN."""
        quote, bare = self.dialect.quote, self.dialect.bare_quote or self.dialect.quote
        named = {n: c for c in columns for n in (quote(c.name), bare(c.name), quote(f"c.{c.name}"))}
        found: dict[str, set[str]] = {column.name: set() for column in columns}
        column = None
        for token in _tokens(self.dialect).finditer(self.before + self.after):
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
    engine = find_engine(name).dialect
    checking_of(engine)
    if _DBT_SOURCE.search(text):
        text = _as_dbt_fills_it(text, engine)
    text, start = re.sub(r";\s*\Z", "", text), rf"(?is)\A(?>\s|{_COMMENT})*+"
    text = re.sub(rf"{start}CREATE\s+(?:OR\s+REPLACE\s+)?VIEW\s+{_table(engine)}\s*AS\b", "", text)
    if not re.match(rf"{start}(SELECT|WITH)\b", text):
        before = f"SELECT t.*,\n{text}\nAS {_EXPRESSION_COLUMN} FROM "
        return SqlFile(engine, before, None, " AS t", mark[2] if mark else None)
    tokens = list(_tokens(engine).finditer(text))
    if clause := next((token["filter"] for token in tokens if token["filter"]), None):
        raise CodeFailed(
            f"its {clause.upper()} can leave rows missing, and it must give one answer for each row"
        )
    for token in tokens:
        if token["table"] and not token["table"].strip('"`').lower().startswith("treecompile_"):
            first, last = token.span("table")
            return SqlFile(engine, text[:first], token["table"], text[last:])
    raise CodeFailed("it has no `FROM table AS t`")


def _as_dbt_fills_it(text: str, dialect: Dialect) -> str:
    def table(*names: str, **_: object) -> str:
        return dialect.quote(names[-1])

    try:
        template = SandboxedEnvironment(undefined=StrictUndefined).from_string(text)
        return template.render(ref=table, source=table, config=lambda *_, **__: "")
    except TemplateError as error:
        raise CodeFailed(f"it cannot be filled in as a dbt model: {error}") from None


def _quoted(mark: str, sample: str) -> str:
    inside = rf"[^{mark}\\]|\\." if "\\\\" in sample else f"[^{mark}]"
    return f"(?:{mark}(?:{inside})*+{mark})++"


def _name(dialect: Dialect) -> str:
    return "|".join(_quoted(mark, dialect.quote("\\")) for mark in '"`')


def _table(dialect: Dialect) -> str:
    return rf"(?:{_name(dialect)}|\w+)(?:\s*\.\s*(?:{_name(dialect)}|\w+))*"


def _tokens(dialect: Dialect) -> re.Pattern[str]:
    """Finds comments, names, constants, THEN, clauses that drop rows and each `FROM name AS t`."""
    text = _quoted("'", dialect.text("\\"))
    source = rf"""\bFROM\s+(?P<table>{_table(dialect)})\s*(?:AS\s+)?["`]?t\b"""
    others = r"(?P<then>\bTHEN\b)|(?P<number>-?\b[0-9]+\.?[0-9]*(?:e[+-]?[0-9]+)?)"
    words = rf"{source}|\bAS\s+v\s+LIMIT\s+1\b|(?P<filter>{_FILTER})|{others}"
    return re.compile(f"{_COMMENT}|(?P<text>{text})|{_name(dialect)}|{words}", re.I | re.DOTALL)
