"""The Lloyd-Max tables, and the packing of their indices."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycodec import errors
from pycodec._gmmc import ffi, lib
from pycodec.native.arrays import doubles


@cache
def level_tables() -> bytes:
    return (Path(__file__).parents[1] / "data/lloyd_max.bin").read_bytes()


@cache
def levels_pointer() -> Any:
    return ffi.new("gmmc_levels *", [ffi.from_buffer("uint8_t[]", level_tables()), len(level_tables())])


def pack_indices(
    values: NDArray[np.float64],
    offsets: NDArray[np.float64],
    spreads: NDArray[np.float64],
    thresholds: NDArray[np.float64],
    bits: int,
) -> bytes:
    rows, columns = values.shape
    size = (values.size * bits + 7) // 8
    packed = ffi.new("uint8_t[]", size + 8)
    tables = doubles(offsets, columns), doubles(spreads, columns), doubles(thresholds, (1 << bits) - 1)
    lib.gmmc_pack_indices(doubles(values), rows, columns, *tables, bits, packed)
    return bytes(ffi.buffer(packed, size))


def unpack_indices(
    packed: bytes,
    rows: int,
    offsets: NDArray[np.float64],
    spreads: NDArray[np.float64],
    levels: NDArray[np.float64],
    bits: int,
) -> NDArray[np.float64]:
    columns = len(offsets)
    if len(packed) != (rows * columns * bits + 7) // 8:
        raise errors.FormatError("the packed indices have the wrong length")
    values = np.empty((rows, columns))
    tables = doubles(offsets, columns), doubles(spreads, columns), doubles(levels, 1 << bits)
    lib.gmmc_unpack_indices(packed + bytes(4), rows, columns, *tables, bits, doubles(values))
    return values
