import subprocess
import sys

import pytest

import treecompile as tc
from tests.model.trees import loans
from treecompile.cli.app import main

ROWS = 'id,age,home,note\n007,25, RENT ,"a,b"\n008,,boat,=1+1\n009,5e1,rent,\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with model.json and rows.csv in it."""
    monkeypatch.chdir(tmp_path)
    tc.save(loans(), "model.json")
    (tmp_path / "rows.csv").write_text(ROWS)
    return tmp_path


@pytest.fixture
def run(folder, monkeypatch, capsys):
    """Runs a command in this process."""

    def run_command(line):
        monkeypatch.setattr(sys, "argv", ["treecompile", *line.split()])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(line, stop.value.code, *capsys.readouterr())

    return run_command
