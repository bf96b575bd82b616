"""Writes a model in the formats that its files' extensions name."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from treecompile.errors import TreecompileError, import_extra
from treecompile.files.atomic import FilePath, check_writable, replacing
from treecompile.model.model import Model

# Each writer's module and function. Only those that are asked for are imported.
_WRITERS = {
    ".json": ("model.file", "to_json"),
    ".py": ("emit.python", "to_python"),
    ".sql": ("emit.sql.query", "to_sql"),
    ".c": ("emit.c", "to_c"),
    ".mjs": ("emit.javascript", "to_javascript"),
    ".java": ("emit.java", "to_java"),
    ".md": ("review.rule_list", "to_markdown"),
    ".html": ("review.report", "to_html"),
    ".svg": ("review.picture", "to_svg"),
    ".png": ("review.picture", "to_png"),
    ".dot": ("review.picture", "to_dot"),
}


def check_outputs(
    paths: Sequence[FilePath], *, inputs: Iterable[object] = (), dialect: str | None = None
) -> None:
    """Refuse now what `save` would refuse after the work is done."""
    for path in paths:
        extension = _extension(path)
        if extension not in _WRITERS:
            raise TreecompileError(
                f"{path} has an unknown extension. End its name in one of {' '.join(_WRITERS)}"
            )
        if extension in (".svg", ".png"):
            import_extra("pygraphviz", "pictures", f"Drawing {path}")
    if dialect is not None or ".sql" in map(_extension, paths):
        _check_dialect(dialect)
    check_writable(paths, inputs)


def save(
    model: Model,
    *paths: FilePath,
    dialect: str | None = None,
    table: str | None = None,
    score_table: str | None = None,
    proba: bool = False,
    rule: bool = False,
    expression: bool = False,
    output_column: str = "prediction",
) -> None:
    """Write each file, replacing none until all are ready. The keywords are those of `to_sql`."""
    check_outputs(paths, dialect=dialect)
    sql = {
        "dialect": dialect,
        "table": score_table or table,
        "proba": proba,
        "rule": rule,
        "expression": expression,
        "output_column": output_column,
    }
    try:
        contents = [_content(model, Path(path), sql) for path in paths]
    except UnicodeEncodeError as error:
        broken = error.object[max(error.start - 20, 0) : error.end + 20]
        raise TreecompileError(
            f"The model holds text that is not valid Unicode: {broken!a}. Correct it in the table."
        ) from None
    with replacing(paths) as drafts:
        for draft, content in zip(drafts, contents, strict=True):
            draft.write_bytes(content)


def _content(model: Model, path: Path, sql: dict[str, Any]) -> bytes:
    extension = _extension(path)
    module, function = _WRITERS[extension]
    keywords = {".sql": sql, ".html": {"sql": sql}, ".java": {"class_name": path.stem}}
    write = getattr(import_module(f"treecompile.{module}"), function)
    content: str | bytes = write(model, **keywords.get(extension, {}))
    return content.encode() if isinstance(content, str) else content


def _extension(path: FilePath) -> str:
    return Path(path).suffix.lower()


def _check_dialect(dialect: str | None) -> None:
    from treecompile.emit.sql.dialects import DIALECTS, find_dialect

    if dialect is None:
        raise TreecompileError(
            "SQL needs --dialect, since no SQL is right on every engine. "
            f"Choose from {', '.join(DIALECTS)}."
        )
    find_dialect(dialect)
