"""HTK's parameter files: a 12-byte header, then frames as floats or as scaled 16-bit integers."""

import os
import struct
from typing import IO, Any

from numpy.typing import NDArray

from pycodec.errors import FormatError
from pycodec.interop.common import check_feature_shape, read_array, read_exactly

_HEADER = "IIHH"  # frames, their period, bytes a frame, kind
_HEADER_BYTES = 12
_CHECKSUM_BYTES = 2
_BASE_KIND = 0o77
_COMPRESSED = 0o2000
_HAS_CHECKSUM = 0o10000
_NOT_FEATURES = {0: "a waveform", 5: "integer reflection coefficients", 10: "VQ indices"}
_SCALE_ROWS = 4  # a compressed file counts its scales and offsets as four frames


def _is_sphinx(head: bytes, size: int) -> bool:
    """Such a file is a 32-bit count, in either byte order, and then that many floats."""
    counts = int.from_bytes(head[:4], "big"), int.from_bytes(head[:4], "little")
    return any(size == 4 + 4 * count for count in counts)


def _byte_order(head: bytes, size: int) -> str:
    """Big-endian, unless HTK ran with NATURALWRITEORDER. Only the right one fits the file's size."""
    for order in ">", "<":
        rows, _, row_bytes, kind = struct.unpack(order + _HEADER, head)
        spare_bytes = size - _HEADER_BYTES - rows * row_bytes
        if spare_bytes == 0 or (kind & _HAS_CHECKSUM and spare_bytes == _CHECKSUM_BYTES):
            return order
    if _is_sphinx(head, size):
        raise FormatError("is a Sphinx feature file, which does not say how long a frame is; use HTK's")
    raise FormatError(f"truncated, damaged or not HTK features: its header does not fit its {size} bytes")


def read(file: IO[bytes]) -> NDArray[Any]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = read_exactly(file, _HEADER_BYTES)
    order = _byte_order(head, size)
    rows, _, row_bytes, kind = struct.unpack(order + _HEADER, head)
    if kind & _BASE_KIND in _NOT_FEATURES:
        raise FormatError(f"holds {_NOT_FEATURES[kind & _BASE_KIND]}, not HTK features")
    columns, odd = divmod(row_bytes, 2 if kind & _COMPRESSED else 4)
    if odd:
        raise FormatError(f"damaged: an HTK frame cannot take {row_bytes} bytes")
    if not kind & _COMPRESSED:
        check_feature_shape((rows, columns))
        return read_array(file, order + "f4", rows, columns)
    check_feature_shape((rows - _SCALE_ROWS, columns))
    scales, offsets = read_array(file, order + "f4", 2, columns)
    codes = read_array(file, order + "i2", rows - _SCALE_ROWS, columns)
    frames: NDArray[Any] = (codes + offsets) / scales
    return frames
