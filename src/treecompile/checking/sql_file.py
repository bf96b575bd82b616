"""A SQL file as it is on disk, with another table put in place of the one that it reads."""

import re
from dataclasses import dataclass
from pathlib import Path

from treecompile.checking.rows import CodeFailed
from treecompile.checking.sql_engines import ENGINES
from treecompile.emit.dialect import Dialect
from treecompile.emit.dialects import find_dialect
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


def read_sql(path: Path, dialect: str | None) -> SqlFile:
    """`dialect` serves if the file's header, which records its own, has been removed."""
    text = path.read_bytes().decode("utf-8-sig", "replace")
    mark = _MARK.search(text)
    if not (name := mark[1] if mark else dialect):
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
    """Finds each `FROM name AS t`, stepping over comments and whatever is in quotes."""

    def quoted(mark: str, sample: str) -> str:
        inside = rf"[^{mark}\\]|\\." if "\\\\" in sample else f"[^{mark}]"
        return f"(?:{mark}(?:{inside})*+{mark})++"

    name = "|".join(quoted(mark, dialect.quote("\\")) for mark in '"`')
    text = quoted("'", dialect.text("\\"))
    table = rf"(?:{name}|\w+)(?:\s*\.\s*(?:{name}|\w+))*"
    source = rf"""\bFROM\s+(?P<table>{table})\s*(?:AS\s+)?["`]?t\b"""
    return re.compile(f"{_COMMENT}|{text}|{name}|{source}", re.IGNORECASE | re.DOTALL)
