"""Temporary copies of tables that cannot be read where and as they are."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from treecompile.errors import TreecompileError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def temporary_copy(title: str, stack: ExitStack) -> Iterator[Path]:
    """A path to write to within this block. The file lasts as long as `stack`."""
    try:
        yield Path(stack.enter_context(TemporaryDirectory(prefix="treecompile-"))) / "table"
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise TreecompileError(
            f"{title} needs a temporary copy, and there is no room for it in {gettempdir()}: "
            f"{error.strerror}. Free some space, or set TMPDIR to another folder."
        ) from None
