"""How numba kernels are compiled, cached and spread over the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from treecompile.notices import notice

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS

# Kernels allocate nothing, so numba need not count references to their arrays (`_nrt`).
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _compile_notice.text = (
            "Compiling the numeric kernels. Set NUMBA_CACHE_DIR to a writable folder to keep them."
        )
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """A part of a kernel. Python cannot call it, which makes it quicker to compile."""
    return cast(Function, numba.njit(**_OPTIONS, no_cpython_wrapper=True)(function))


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over threads, in order. Kernels release the GIL, so they use every core."""
    queue = list(items)
    if len(queue) < 2 or THREADS < 2:
        return [work(item) for item in queue]
    with ThreadPoolExecutor(min(THREADS, len(queue))) as pool:
        return list(pool.map(work, queue))


def in_blocks(work: Callable[[slice], None], n_rows: int, block_rows: int) -> None:
    """Call `work` on each block of rows, each thread taking its share of the blocks."""
    starts = range(0, n_rows, block_rows)

    def do_share(share: int) -> None:
        for start in starts[share::THREADS]:
            work(slice(start, min(start + block_rows, n_rows)))

    in_parallel(do_share, range(min(THREADS, len(starts))))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    text = "Compiling the numeric kernels; this happens once."
    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("treecompile"):
            self.given = True
            notice(self.text)

    def on_end(self, ended: Any) -> None:
        pass


_compile_notice = _CompileNotice()
event.register("numba:compile", _compile_notice)
