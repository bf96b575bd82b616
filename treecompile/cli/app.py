"""The `treecompile` command: which commands there are, and how each one ends."""

import atexit
import gc
import io
import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import NoReturn

import typer

from treecompile.cli import compiling, reviewing, scoring, train, verify
from treecompile.cli.declared import HeadedCommand
from treecompile.errors import TreecompileError
from treecompile.files.whereabouts import memory_limit

BAD_INPUT = 2
_TIGHT_MEMORY = 4 * 2**30

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = {
    "train": train.train,
    "compile": compiling.compile_model,
    "predict": scoring.predict,
    "evaluate": scoring.evaluate,
    "verify": verify.verify,
    "show": reviewing.show,
    "diff": reviewing.diff,
    "drift": scoring.drift,
}
for name, command in _COMMANDS.items():
    app.command(name, cls=HeadedCommand)(command)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", help="Show the version and exit."),
) -> None:
    """Learn a decision tree from a table and compile it to code that needs nothing to run.

    \b
    Example:
      treecompile train examples/penguins.csv --target species -o predict.py
    """
    if version:
        from importlib.metadata import version as installed

        print(f"treecompile {installed('treecompile')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    # A stream that the caller closed is None.
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, _stop)
    # Collecting among the libraries' long-lived objects, on import and exit, is a third of a run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if memory_limit() < _TIGHT_MEMORY:
        # Arrow's own allocator reserves a gigabyte of address space at once.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        try:
            app(prog_name="treecompile")
        finally:
            sys.stdout.flush()
    except TreecompileError as error:
        _fail(str(error))
    except MemoryError:
        _fail("There is not enough memory. Use fewer rows or columns, or train in a database.")
    except OSError as error:
        # Python would otherwise try to flush again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(
            f"Cannot read or write {error.filename or 'a file'}: {error.strerror or error}. "
            "Check its name, its permissions and the free space on the disk."
        )


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    """Unwind as on Ctrl-C, so that temporary files are removed."""
    sys.exit(128 + number)


def _fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(BAD_INPUT)
