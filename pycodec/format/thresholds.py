"""The tables of thresholds in a `CALB` section. The first is for plain models, the second for the rest."""

import zlib

from pycodec.errors import PycodecError
from pycodec.format import layouts
from pycodec.native import Q16

# No score reaches this. A table that was never fitted holds nothing else.
UNREACHABLE = 16384.0
_TABLE = layouts.span(layouts.CALIBRATION, "thresholds")
_HALF_BYTES = _TABLE.stop
# Release 0.1.0 wrote two guessed tables where it had no trials. These are their CRC-32s.
_GUESSED = (0xEF494752, 0x9E64279D)


def check_threshold(threshold: float) -> None:
    if not abs(threshold) < UNREACHABLE:
        raise PycodecError(f"the threshold must be a finite number under {UNREACHABLE:g}, not {threshold}")


def _place(normalised: bool) -> slice:
    start = _HALF_BYTES if normalised else 0
    return slice(start + _TABLE.start, start + _TABLE.stop)


def _flat_table(threshold: float) -> bytes:
    return round(threshold * Q16).to_bytes(4, "little", signed=True) * layouts.THRESHOLD_STEPS


def table_of(section: bytes, normalised: bool) -> bytes:
    """A guess reads as a table that was never fitted."""
    table = section[_place(normalised)]
    return _flat_table(UNREACHABLE) if zlib.crc32(table) in _GUESSED else table


def is_fitted(section: bytes, normalised: bool) -> bool:
    return table_of(section, normalised) != _flat_table(UNREACHABLE)


def for_a_device(section: bytes, threshold: float | None = None) -> bytes:
    """A device obeys any table, so it is given no guess. With `threshold`, every rate means that one."""
    if threshold is not None:
        check_threshold(threshold)
    changed = bytearray(section)
    for normalised in False, True:
        table = table_of(section, normalised) if threshold is None else _flat_table(threshold)
        changed[_place(normalised)] = table
    return bytes(changed)
