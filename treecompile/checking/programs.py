"""Runs generated Python, JavaScript, C and Java, each in a process of its own.

A driver from `templates/*/run.*.j2` reads a row from each line, with a tab after each cell, and
prints its answer as JSON. A cell is `-` for null, a number, 1 or 0, or UTF-8 text in hexadecimal.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory

from treecompile.checking.rows import Answers, CodeFailed, Row
from treecompile.emit.braces import c, javascript
from treecompile.emit.environment import render
from treecompile.emit.python.literals import text_literal
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.tree import Category

Command = list[str | Path]
Builder = Callable[[Model, Path, Path, int], Command]
"""Takes the model, the file, an empty folder and the longest line. Gives the command to run."""


def run_program(model: Model, path: Path, rows: Sequence[Row]) -> Answers:
    lines = ["".join(_cell(value) + "\t" for value in row) + "\n" for row in rows]
    with TemporaryDirectory(prefix="treecompile-") as folder:
        build = BUILDERS[path.suffix.lower()]
        command = build(model, path.absolute(), Path(folder), max(map(len, lines)))
        output = _run(command, "stopped", "".join(lines))
    try:
        answers = [json.loads(line) for line in output.splitlines()]
        if len(answers) == len(rows):
            return {key: [answer[key] for answer in answers] for key in answers[0]}
    except (ValueError, KeyError, TypeError):
        pass
    raise CodeFailed("it did not give one answer for each row")


def _cell(value: Category | None) -> str:
    if isinstance(value, str):
        return value.encode().hex()
    if type(value) is float and isfinite(value):
        return repr(value)
    return "-" if value is None else json.dumps(int(value) if isinstance(value, bool) else value)


def _run(command: Command, failure: str, given: str = "") -> bytes:
    done = subprocess.run(command, input=given.encode(), capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        errors = [line for line in lines if re.search(r"(Error|Exception|error)\b.*:", line)]
        reason = (errors or lines or [f"exit status {done.returncode}"])[0]
        raise CodeFailed(f"it {failure}: {reason.strip()[:300]}")
    return done.stdout


def _tool(name: str, language: str) -> str:
    if not (found := shutil.which(name)):
        raise TreecompileError(f"Verifying {language} needs {name}. Install it, or add it to PATH.")
    return found


def _driver(language: str, path: Path, **context: object) -> Path:
    path.write_text(render(f"{language}/run{path.suffix}.j2", **context), "utf-8")
    return path


def _python(model: Model, path: Path, folder: Path, longest_line: int) -> Command:
    # Without site-packages, as on a machine that has only the standard library.
    driver = _driver("python", folder / "run.py", model=model, text=text_literal)
    return [sys.executable, "-I", "-S", driver, path]


def _javascript(model: Model, path: Path, folder: Path, longest_line: int) -> Command:
    driver = _driver("javascript", folder / "run.mjs", model=model, text=javascript.SYNTAX.text)
    return [_tool("node", "JavaScript"), driver, path]


def _c(model: Model, path: Path, folder: Path, longest_line: int) -> Command:
    compiler, *flags = shlex.split(os.environ.get("CC") or "cc")
    shutil.copyfile(path, folder / "checked.c")
    source = re.sub(r"//.*", "", path.read_text("utf-8", "replace"))
    if not (entry := re.search(r"\b(\w+)_result\s+(\w*predict)\s*\(", source)):
        raise CodeFailed("it has no function that predicts")
    names = {"prefix": entry[1], "entry": entry[2], "fields": c.language().fields(model)}
    main = _driver("c", folder / "run.c", model=model, longest_line=longest_line, **names)
    build: Command = [_tool(compiler, "C"), *flags, "-std=c99", main, "-o", folder / "run", "-lm"]
    _run(build, "does not compile with the model's columns")
    return [folder / "run"]


def _java(model: Model, path: Path, folder: Path, longest_line: int) -> Command:
    compiler, java = _tool("javac", "Java"), _tool("java", "Java")
    source = re.sub(r"//.*", "", path.read_text("utf-8", "replace"))
    if not (name := re.search(r"\bpublic\s+(?:final\s+)?class\s+(\w+)", source)):
        raise CodeFailed("it has no public class")
    package = re.search(r"^\s*package\s+([\w.]+)\s*;", source, re.MULTILINE)
    checked = f"{package[1]}.{name[1]}" if package else name[1]
    driver = _driver("java", folder / "TreecompileRun.java", model=model, checked=checked)
    quick = "-XX:TieredStopAtLevel=1"
    build: Command = [compiler, f"-J{quick}", "-encoding", "UTF-8", "-d", folder, path, driver]
    _run(build, "does not compile")
    return [java, quick, "-cp", folder, driver.stem]


BUILDERS: dict[str, Builder] = {".py": _python, ".mjs": _javascript, ".c": _c, ".java": _java}
