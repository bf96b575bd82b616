"""Hashes of the rows' content, so that folds and samples never depend on the order of rows."""

import numpy as np

from treecompile.kernels import in_blocks, kernel
from treecompile.learn.binning.cells import Array, gather

_MIX = np.uint64(0x9E3779B97F4A7C15)
_BLOCK_ROWS = 32_768


@kernel
def _mix_in(columns: Array, rows: Array, values: Array, hashes: Array) -> None:
    bits = values.view(np.uint64)
    for column in columns:
        gather(column, rows, values)
        for position in range(len(rows)):
            # Every NaN is one value, and so are 0.0 and -0.0.
            value = values[position]
            word = bits[position] if value < 0 or value > 0 else np.uint64(value == 0)
            mixed = (hashes[position] ^ word ^ (word >> np.uint64(32))) * _MIX + _MIX
            hashes[position] = (mixed ^ (mixed >> np.uint64(29))) * _MIX


def row_hashes(columns: Array, n_rows: int) -> Array:
    """Of each row's cells in these columns."""
    hashes = np.zeros(n_rows, np.uint64)

    def hash_block(block: slice) -> None:
        rows = np.arange(block.start, block.stop, dtype=np.uint32)
        _mix_in(columns, rows, np.empty(len(rows)), hashes[block])

    in_blocks(hash_block, n_rows, _BLOCK_ROWS)
    return hashes


def rehash(hashes: Array, salt: Array | int) -> Array:
    """Other hashes, from these and a whole number, which may differ by row."""
    mixed: Array = hashes + np.asarray(salt).astype(np.uint64)
    _scramble(mixed)
    return mixed


@kernel
def _scramble(words: Array) -> None:
    for position in range(len(words)):
        mixed = (words[position] + _MIX) * _MIX
        words[position] = (mixed ^ (mixed >> np.uint64(29))) * _MIX


def sample(hashes: Array, size: int) -> Array:
    """The positions of about `size` of the rows. Equal rows are in or out together."""
    if len(hashes) <= size:
        return np.arange(len(hashes))
    return np.flatnonzero(hashes <= np.uint64(2**64 * size // len(hashes)))
