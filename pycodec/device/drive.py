"""Writes an image to the USB drive that a UF2 bootloader presents."""

import errno
import os
from pathlib import Path

from pycodec.errors import PycodecError, naming
from pycodec.format import carriers
from pycodec.support.files import read_model_file

INFO, CURRENT, WRITTEN = "INFO_UF2.TXT", "CURRENT.UF2", "MODELS.UF2"
_GONE = (errno.EIO, errno.ENODEV, errno.ENXIO, errno.ENOENT)


def _find(drive: Path, name: str) -> Path | None:
    """Some systems show a FAT drive's names in lower case."""
    return next((path for path in (drive / name, drive / name.lower()) if path.is_file()), None)


def check_drive(drive: Path) -> None:
    if not _find(drive, INFO):
        raise PycodecError(f"{drive}: not a UF2 drive, for it has no {INFO}; is the board in its bootloader?")


def write(drive: Path, content: bytes) -> None:
    """Written in place: the bootloader acts on each block as it arrives, and keeps no file to rename."""
    check_drive(drive)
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
