"""How numba kernels are compiled, cached and spread over the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from copy import copy
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import Event, local
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, codegen, compiler, event
from numba.misc.appdirs import user_cache_dir

from treecompile.notices import notice

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS

# Kernels allocate nothing, so numba need not count references to their arrays (`_nrt`).
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_worker = local()

# A kernel is compiled again for each type, or constant, that it is called with. These casts make
# the types agree, and still read as `int` and `bool` to a type checker.
int64 = cast(type[int], np.int64)
uint32 = cast(type[int], np.uint32)
boolean = cast(type[bool], np.bool_)


@cache
def _source_hash() -> str:
    """Of every file that defines kernels, since one file's kernels call another's."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return sha256(b"".join(s for s in sources if b"treecompile.kernels" in s)).hexdigest()[:16]


class _Locator(caching.UserWideCacheLocator):  # type: ignore[misc]
    """Never beside the source, where the cache would outlive an uninstall."""

    def get_cache_path(self) -> str:
        folder = numba.config.CACHE_DIR or user_cache_dir("treecompile", appauthor=False)
        return os.path.join(folder, f"kernels-{_source_hash()}")

    def get_source_stamp(self) -> str:
        return _source_hash()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _compile_notice.text = (
            "Compiling the numeric kernels. Set NUMBA_CACHE_DIR to a writable folder to keep them."
        )
    return cast(Function, compiled)


class _LinkedOnly(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into a kernel, and optimised and emitted there.

    numba would do both at every level of calls, which takes most of a first run.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._codegen = copy(self.codegen)
        self._codegen.set_env = lambda name, environment: None


class _InnerCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def inner(function: Function, inline: bool = False) -> Function:
    """A part of a kernel. Python cannot call it, which makes it quicker to compile."""
    only_inside = {
        "no_cpython_wrapper": True,
        "pipeline_class": _InnerCompiler,
        "forceinline": inline,
    }
    return cast(Function, numba.njit(**_OPTIONS, **only_inside)(function))


def inlined(function: Function) -> Function:
    """A part that runs for each row or bin, where a call would cost more than its work."""
    return inner(function, inline=True)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over threads, in order. Kernels release the GIL, so they use every core."""
    queue = list(items)
    if len(queue) < 2 or THREADS < 2:
        return [work(item) for item in queue]
    abandoned = getattr(_worker, "abandoned", None) or Event()
    n_threads = min(THREADS, len(queue))
    with ThreadPoolExecutor(
        n_threads, "treecompile", setattr, (_worker, "abandoned", abandoned)
    ) as pool:
        try:
            return list(pool.map(work, queue))
        except (KeyboardInterrupt, SystemExit):
            abandoned.set()
            raise


def stop_if_abandoned() -> None:
    """Long work calls this now and then, because Ctrl-C reaches only the main thread."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise CancelledError


def in_blocks(work: Callable[[slice], None], n_rows: int, block_rows: int) -> None:
    """Call `work` on each block of rows, each thread taking its share of the blocks."""
    starts = range(0, n_rows, block_rows)

    def do_share(share: int) -> None:
        for start in starts[share::THREADS]:
            stop_if_abandoned()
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
