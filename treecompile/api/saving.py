"""Writes a model in the formats that its files' extensions name."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from treecompile.emit.options import CodeOptions
from treecompile.engines.addresses import location
from treecompile.engines.registry import is_database
from treecompile.errors import TreecompileError, import_extra
from treecompile.files.atomic import FilePath, check_writable, replacing
from treecompile.model.model import Model
from treecompile.options import from_keywords

# Each writer's module and function. Only those that are asked for are imported.
_WRITERS = {
    ".json": ("model.file", "to_json"),
    ".py": ("emit.python.source", "to_python"),
    ".sql": ("emit.sql.query", "to_sql"),
    ".c": ("emit.braces.c", "to_c"),
    ".h": ("emit.braces.c", "to_c_header"),
    ".mjs": ("emit.braces.javascript", "to_javascript"),
    ".d.mts": ("emit.braces.javascript", "to_typescript"),
    ".java": ("emit.braces.java", "to_java"),
    ".md": ("review.rule_list", "to_markdown"),
    ".html": ("review.report", "to_html"),
    ".svg": ("review.picture", "to_svg"),
    ".png": ("review.picture", "to_png"),
    ".dot": ("review.picture", "to_dot"),
}
_NAMED_AFTER_THE_FILE = (".c", ".h", ".java")


def check_outputs(
    paths: Sequence[FilePath], *, inputs: Iterable[object] = (), code: Mapping[str, Any] = {}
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
    options = from_keywords(CodeOptions, code)
    if options.dialect is not None or ".sql" in map(_extension, paths):
        from treecompile.emit.sql.query import chosen_dialect

        chosen_dialect(options.dialect, options.db)
    check_writable(paths, inputs)


def save(
    model: Model,
    *paths: FilePath,
    data: Any = None,
    data_options: Mapping[str, Any] = {},
    **code: Any,
) -> None:
    """Write each file, replacing none until all are ready. The keywords are `CodeOptions`.

    A report also shows the scores on `data`, which `evaluate` reads with `data_options`.
    """
    check_outputs(paths, inputs=[location(data) if is_database(data) else data], code=code)
    checked = None if data is None else _checked(model, data, data_options, paths)
    try:
        contents = [_content(model, Path(path), code, checked) for path in paths]
    except UnicodeEncodeError as error:
        broken = error.object[max(error.start - 20, 0) : error.end + 20]
        raise TreecompileError(
            f"The model holds text that is not valid Unicode: {broken!a}. Correct it in the table."
        ) from None
    with replacing(paths) as drafts:
        for draft, content in zip(drafts, contents, strict=True):
            draft.write_bytes(content)


def _checked(
    model: Model, data: Any, options: Mapping[str, Any], paths: Sequence[FilePath]
) -> object:
    from treecompile.api.reviewing import evaluate

    if ".html" not in map(_extension, paths):
        raise TreecompileError("--data adds scores to a report. Name one, as in -o report.html.")
    is_file = isinstance(data, str | PathLike) and data != "-" and not is_database(data)
    name = options.get("table") or (Path(data).name if is_file else "the new rows")
    return name, evaluate(model, data, **options)


def _content(model: Model, path: Path, code: dict[str, Any], checked: object) -> bytes:
    extension = _extension(path)
    module, function = _WRITERS[extension]
    write = getattr(import_module(f"treecompile.{module}"), function)
    name = [path.stem] * (extension in _NAMED_AFTER_THE_FILE)
    of_report = {"sql": code, "checked": checked} if extension == ".html" else {}
    keywords = code if module.startswith("emit") else of_report
    content: str | bytes = write(model, *name, **keywords)
    return content.encode() if isinstance(content, str) else content


def _extension(path: FilePath) -> str:
    return ".d.mts" if str(path).lower().endswith(".d.mts") else Path(path).suffix.lower()
