"""N-bit Lloyd-Max quantisation of a table, each column normalised by its own mean and deviation."""

from functools import cache

import numpy as np

from pycodec import native
from pycodec.errors import require
from pycodec.format import layouts
from pycodec.model.gmm import Floats

LAPLACIAN = 0
GAUSSIAN = 1
MAX_BITS = 16


def check_bits(bits: int) -> None:
    require(bits in range(1, MAX_BITS + 1), f"bits must be from 1 to {MAX_BITS}, not {bits}")


def table_bytes(family: int, bits: int) -> bytes:
    """One table with its header, as a device holds it."""
    check_bits(bits)
    # A table holds its positive levels, of four bytes each.
    sizes = [layouts.LEVELS.sizeof() + 4 * 2 ** (n - 1) for n in range(1, MAX_BITS + 1)]
    start = family * sum(sizes) + sum(sizes[: bits - 1])
    return native.level_tables()[start : start + sizes[bits - 1]]


@cache
def levels(family: int, bits: int) -> Floats:
    positive = np.frombuffer(table_bytes(family, bits), "<i4", offset=layouts.LEVELS.sizeof()) / 2**20
    return np.concatenate([-positive[::-1], positive])


def pack_columns(values: Floats, bits: int, family: int) -> tuple[Floats, Floats, bytes]:
    """Each column's mean and deviation, and the packed indices."""
    table = levels(family, bits)
    values = np.ascontiguousarray(values, np.float64)
    share = np.full(len(values), 1 / len(values))
    offsets = share @ values
    spreads = np.sqrt(share @ np.square(values - offsets))
    return offsets, spreads, native.pack_indices(values, offsets, spreads, (table[1:] + table[:-1]) / 2, bits)


def unpack_columns(
    offsets: Floats, spreads: Floats, payload: bytes, rows: int, bits: int, family: int
) -> Floats:
    offsets, spreads = (np.ascontiguousarray(values, np.float64) for values in (offsets, spreads))
    return native.unpack_indices(payload, rows, offsets, spreads, levels(family, bits), bits)
