"""The one error that bad input raises."""

import re
from importlib import import_module
from types import ModuleType

_PASSWORD = re.compile(r"(\b[\w+]{2,20}:/[^:\s]*:)\S*(?=@)")


class TreecompileError(ValueError):
    """Bad input. The message names the cause and what to do next."""

    def __init__(self, message: str) -> None:
        # A URL may have been given in place of any path. A Path keeps one of its two slashes.
        super().__init__(_PASSWORD.sub(r"\1***", message))


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or name the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise TreecompileError(
            f"{purpose} needs {module.partition('.')[0]}. "
            f'In the treecompile folder, run: pip install ".[{extra}]"'
        ) from error
