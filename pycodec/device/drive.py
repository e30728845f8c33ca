"""Writes an image to the USB drive that a UF2 bootloader presents."""

import errno
import os
import re
from pathlib import Path
from typing import NamedTuple

from pycodec.errors import PycodecError, naming
from pycodec.format import carriers
from pycodec.support.files import read_model_file

INFO = "INFO_UF2.TXT"
CURRENT = "CURRENT.UF2"
WRITTEN = "MODELS.UF2"
_GONE = (errno.EIO, errno.ENODEV, errno.ENXIO, errno.ENOENT)


class _Chip(NamedTuple):
    family: str  # the one under which its bootloader takes data
    flash: range  # the most that any board with it has


# By the start of the Board-ID line.
_CHIPS = {
    "RPI-RP2": _Chip("RP2040", range(0x10000000, 0x11000000)),
    "RP2350": _Chip("RP2350", range(0x10000000, 0x12000000)),
    "SAMD21": _Chip("SAMD21", range(0x40000)),
    "SAMD51": _Chip("SAMD51", range(0x100000)),
    "NRF52840": _Chip("NRF52840", range(0x100000)),
}


def _find(drive: Path, name: str) -> Path | None:
    """Some systems show a FAT drive's names in lower case."""
    return next((path for path in (drive / name, drive / name.lower()) if path.is_file()), None)


def board_id(drive: Path) -> str:
    """Empty if the bootloader does not give one."""
    info = _find(drive, INFO)
    if not info:
        raise PycodecError(f"{drive}: not a UF2 drive, for it has no {INFO}; is the board in its bootloader?")
    line = re.search(rb"Board-ID: *([!-~]+)", read_model_file(info))
    return line[1].decode() if line else ""


def check_suits(board: str, placed: carriers.Placed) -> None:
    """A bootloader drops blocks of another family or outside its flash, and says nothing."""
    for prefix, chip in _CHIPS.items():
        if not board.upper().startswith(prefix):
            continue
        if placed.family != carriers.family_id(chip.family):
            raise PycodecError(
                f"the board {board} takes data in the UF2 family {chip.family}, not {placed.family or 0:#x}"
            )
        first = placed.address or 0
        last = first + len(placed.data) - 1
        if first not in chip.flash or last not in chip.flash:
            raise PycodecError(
                f"{first:#x} to {last:#x} is not all in the flash of the board {board}: "
                f"{chip.flash[0]:#x} to {chip.flash[-1]:#x}"
            )


def write(drive: Path, content: bytes) -> None:
    """Written in place: the bootloader acts on each block as it arrives, and keeps no file to rename."""
    flushed = False
    try:
        with open(drive / WRITTEN, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            flushed = True
            os.fsync(file.fileno())
    except OSError as error:
        # A board restarts on the last block, and may be gone before it has acknowledged it.
        if not (flushed and error.errno in _GONE):
            raise OSError(error.errno, error.strerror, str(drive / WRITTEN)) from None


def read(drive: Path, address: int, size: int) -> bytes | None:
    """The board's flash, or None if its bootloader has gone or does not show that range."""
    try:
        current = _find(drive, CURRENT)
        content = read_model_file(current) if current else b""
    except OSError as error:
        if error.errno in _GONE:
            return None
        raise
    with naming(current):
        memory, _ = carriers.read_uf2(content)
    for start, data in memory.segments:
        if start <= address <= start + len(data) - size:
            return bytes(data[address - start : address - start + size])
    return None
