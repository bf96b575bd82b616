"""Machine instructions that the kernels need and numba does not offer.

See `treecompile.kernels` for how kernels are compiled.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, address: Any, number_class: Any) -> Any:
    """The number of the given class at an address."""
    number = number_class.instance_type

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(number).as_pointer()
        return builder.load(builder.inttoptr(arguments[0], pointer))

    return number(address, number_class), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, address: Any) -> Any:
    """Start loading an address into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, pointer = ir.IntType(32), ir.PointerType()
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(address), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_four(typing: Any, total: Any, addend: Any) -> Any:
    """Add the four 64-bit integers at one address to those at another, in one step."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(64), 4).as_pointer()
        into, source = (builder.inttoptr(address, vector) for address in arguments)
        added = builder.add(builder.load(into, align=8), builder.load(source, align=8))
        builder.store(added, into, align=8)

    return types.void(total, addend), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_ones(typing: Any, word: Any) -> Any:
    """The number of bits that are set."""
    return types.int64(word), lambda context, builder, signature, given: builder.ctpop(given[0])
