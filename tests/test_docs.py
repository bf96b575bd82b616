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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_runs(page, folder):
    # Installing is checked by CI, and the benchmarks take too long.
    for script in blocks(page, "sh"):
        if not re.search(r"pip install|-m benchmarks", script):
            run(["bash", "-ec", script], folder)
    programs = [code for code in blocks(page, "python") if not code.startswith("def decide")]
    run([sys.executable, "-c", "\n".join(programs)], folder)


def test_the_generated_examples_are_current(folder):
    run(["bash", "-ec", *blocks(ROOT / "examples" / "README.md", "sh")], folder)
    # A picture's layout depends on the fonts at hand, so only its words are compared.
    for kept in (path for path in (ROOT / "examples").iterdir() if path.is_file()):
        old, new = (path.read_text("utf-8") for path in (kept, folder / "examples" / kept.name))
        if kept.suffix == ".svg":
            old, new = (sorted(re.findall(r">([^<]+)</text>", text)) for text in (old, new))
        assert old == new, kept.name


def test_the_code_in_the_readme_is_what_its_command_writes(folder):
    train = [
        "treecompile",
        "train",
        "examples/penguins.csv",
        "--target",
        "species",
        "-o",
        "predict.py",
    ]
    assert " ".join(train) in PAGES[0].read_text("utf-8")
    run(train, folder)
    assert blocks(PAGES[0], "python")[0] in (folder / "predict.py").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
