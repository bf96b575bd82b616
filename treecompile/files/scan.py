"""One quick pass over a CSV file's bytes, for the faults that pandas reads past in silence."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecompile.kernels import in_blocks

_BLOCK = 2**18
_LOOK_AHEAD = 24


class Found(NamedTuple):
    separators: int
    leading_zeros: bool
    """Whether some cell is digits that start with a zero."""
    zero_bytes: bool


def scan(path: Path, separator: str) -> Found:
    content = np.asarray(np.memmap(path, np.uint8, "r"))
    found: list[Found] = []
    in_blocks(
        lambda block: found.append(_scan_block(content, block.start, ord(separator))),
        len(content),
        _BLOCK,
    )
    separators, leading_zeros, zero_bytes = zip(*found, strict=True)
    return Found(sum(separators), any(leading_zeros), any(zero_bytes))


def _scan_block(content: NDArray[np.uint8], start: int, separator: int) -> Found:
    block = content[start : start + _BLOCK + 2]
    is_separator = block == separator
    # Line ends, spaces and quotes are the bytes up to '"'.
    opens_cell = is_separator[:-2] | (block[:-2] <= ord('"'))
    suspect = opens_cell & (block[1:-1] == ord("0")) & (block[2:] - ord("0") < 10)
    leading_zeros = False
    if suspect.any():
        ends = np.flatnonzero(suspect) + start + 3
        for _ in range(_LOOK_AHEAD):
            ends += content.take(ends, mode="clip") - ord("0") < 10
        after = content.take(ends, mode="clip")
        leading_zeros = bool(((after == separator) | (after <= ord('"')) | (after - 48 < 10)).any())
    return Found(int(np.count_nonzero(is_separator[:_BLOCK])), leading_zeros, not block.min())
