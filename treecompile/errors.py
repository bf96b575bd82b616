"""The one error that bad input raises."""

from importlib import import_module
from types import ModuleType


class TreecompileError(ValueError):
    """Bad input. The message names the cause and what to do next."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or name the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise TreecompileError(
            f"{purpose} needs {module.partition('.')[0]}. "
            f'In the treecompile folder, run: pip install ".[{extra}]"'
        ) from error
