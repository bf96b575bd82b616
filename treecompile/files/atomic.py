"""Writing files so that an earlier version stays whole until every new one is ready."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from treecompile.errors import TreecompileError

FilePath = str | os.PathLike[str]


def check_writable(paths: Sequence[FilePath], inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    read = [os.fspath(given) for given in inputs if isinstance(given, str | os.PathLike)]
    seen = set()
    for path in paths:
        target = Path(os.path.realpath(path))
        if target in seen:
            raise TreecompileError(f"{path} is named twice as an output. Name it once.")
        seen.add(target)
        if any(_is_same_file(target, given) for given in read):
            raise TreecompileError(f"{path} is also an input. Write to another file.")
        if os.path.exists(target) and not os.path.isfile(target):
            raise TreecompileError(f"Cannot write {path}: it is not a file. Choose another name.")
        if not os.path.isdir(target.parent):
            raise TreecompileError(
                f"Cannot write {path}: there is no such folder. Create it first."
            )
        protected = os.path.exists(target) and not os.access(target, os.W_OK)
        if protected or not os.access(target.parent, os.W_OK):
            raise TreecompileError(f"Cannot write {path}: permission denied. Choose another place.")


def _is_same_file(target: Path, given: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(target.stat(), os.fstat(0) if given == "-" else os.stat(given))
    return False


def _take_over_permissions(target: Path, draft: Path) -> None:
    """Only root may give a file away, but any member may give it to the group."""
    earlier = target.stat()
    for owner, group in ((-1, earlier.st_gid), (earlier.st_uid, -1)):
        with suppress(OSError, AttributeError):
            os.chown(draft, owner, group)
    shutil.copymode(target, draft)


@contextmanager
def replacing(paths: Sequence[FilePath]) -> Iterator[list[Path]]:
    """Yield a draft beside each path. If the block ends well, the drafts take their places."""
    targets = [Path(os.path.realpath(path)) for path in paths]
    drafts = [target.with_name(f".treecompile-{os.urandom(6).hex()}.tmp") for target in targets]
    try:
        for draft, target in zip(drafts, targets, strict=True):
            draft.touch(exist_ok=False)
            if target.exists():
                _take_over_permissions(target, draft)
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    except OSError as error:
        raise TreecompileError(
            f"Cannot write {', '.join(map(str, paths))}: {error.strerror or error}. "
            "Free some space, or choose another place."
        ) from None
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()
