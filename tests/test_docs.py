"""Runs the examples in the docs, and keeps the generated files in `examples/` current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def examples(page):
    """Installing is checked by CI, and the benchmarks take too long."""
    scripts = [code for code in blocks(page, "sh") if not re.search(r"pip install|-m benchm", code)]
    programs = [code for code in blocks(page, "python") if not is_generated(code)]
    commands = [["bash", "-ec", script] for script in scripts]
    return commands + [[sys.executable, "-c", "\n".join(programs)]] * bool(programs)


def is_generated(code):
    return code.startswith(("def decide", "    "))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_every_example_runs(page, folder):
    for command in examples(page):
        run(command, folder)


def test_the_generated_examples_are_current(folder):
    run(["bash", "-ec", *blocks(ROOT / "examples" / "README.md", "sh")], folder)
    # A picture's layout depends on the fonts at hand, so only its words are compared.
    for kept in (path for path in (ROOT / "examples").iterdir() if path.is_file()):
        old, new = (path.read_text("utf-8") for path in (kept, folder / "examples" / kept.name))
        if kept.suffix == ".svg":
            old, new = (sorted(re.findall(r">([^<]+)</text>", text)) for text in (old, new))
        assert old == new, kept.name


def test_the_code_in_the_readme_is_that_of_the_examples():
    readme, commands = (path.read_text("utf-8") for path in (PAGES[0], ROOT / "examples/README.md"))
    shown = [code for code in blocks(PAGES[0], "python") if is_generated(code)]
    for code, name in zip(shown, ("loans.py", "scorecard.py"), strict=True):
        assert code in (ROOT / "examples" / name).read_text("utf-8")
        [command] = [line for line in commands.splitlines() if f"-o examples/{name}" in line]
        assert re.split(" --dialect| -o", command)[0] + " -o" in readme


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
