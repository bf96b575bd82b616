"""Folds and samples taken from the rows' content, so that row order never matters."""

import numpy as np

from treecompile.kernels import in_blocks, kernel
from treecompile.learn.columns import Array, gather

_MIX = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _mix_in(columns: Array, rows: Array, values: Array, hashes: Array) -> None:
    bits = values.view(np.uint64)
    for column in columns:
        gather(column, rows, values)
        for position in range(len(rows)):
            # Every NaN is one value, and so are 0.0 and -0.0.
            value = values[position]
            word = bits[position] if value < 0 or value > 0 else np.uint64(value == 0)
            mixed = (hashes[position] ^ word ^ (word >> np.uint64(32))) * _MIX
            hashes[position] = (mixed ^ (mixed >> np.uint64(29))) * _MIX


def row_hashes(columns: Array, labels: Array) -> Array:
    hashes = labels.astype(np.uint64)

    def hash_block(block: slice) -> None:
        rows = np.arange(block.start, block.stop, dtype=np.uint32)
        _mix_in(columns, rows, np.empty(len(rows)), hashes[block])

    in_blocks(hash_block, len(labels), 32_768)
    return hashes


def sample(hashes: Array, size: int) -> Array:
    """The positions of about `size` of the rows. Equal rows are in or out together."""
    if len(hashes) <= size:
        return np.arange(len(hashes))
    return np.flatnonzero(hashes <= np.uint64(2**64 * size // len(hashes)))


def deal_folds(hashes: Array, labels: Array, n_folds: int, deal: int) -> Array:
    """Each row's fold. Rows are dealt in turn, which spreads classes and duplicates evenly."""
    keys = hashes * np.uint64(pow(int(_MIX), deal, 2**64)) >> np.uint64(10)
    keys |= labels.astype(np.uint64) << np.uint64(54)
    order = np.argsort(keys)
    folds = np.empty(len(order), np.int8)
    for fold in range(n_folds):
        folds[order[fold::n_folds]] = fold
    return folds
