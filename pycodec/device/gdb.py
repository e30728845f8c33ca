"""Writes an image through a GDB server, by driving gdb over its machine interface."""

import codecs
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pycodec.device.read_back import check_read_back
from pycodec.errors import PycodecError, Remedy, naming
from pycodec.format.carriers import BLANK, Placed, round_up, wrap

PROGRAMS = ("gdb-multiarch", "arm-none-eabi-gdb", "gdb")
CONNECT_SECONDS = 5
ERASE_SECONDS = 120
# A read that faults is tried again in pieces of this size, the LPC55's page.
_PAGE_BYTES = 512
# Servers do not say which they are, and each refuses the others' commands, so all of these are sent.
_STAY_HALTED = "set option resume_on_disconnect=false"  # pyOCD
_RESUME = ("resume", "go")  # OpenOCD; J-Link and pyOCD
_FLASH_REGION = re.compile(r"(0x\w+)\s+(0x\w+)\s+flash\s+blocksize\s+(0x\w+)")


class _Region(NamedTuple):
    """Flash in a server's memory map. `block` bytes are erased at once."""

    start: int
    end: int
    block: int


def _unquoted(text: str) -> str:
    """gdb quotes its text as C does."""
    escaped = text.strip()[1:-1]
    return codecs.decode(escaped.encode("ascii", "replace"), "unicode_escape")


class _Debugger:
    """A running gdb. Its files have fixed names in a private folder, so no path ever enters a command."""

    def __init__(self, process: "subprocess.Popen[str]", folder: Path) -> None:
        self._process = process
        self._folder = folder

    def run(self, command: str) -> str:
        assert self._process.stdin and self._process.stdout
        quoted = command.replace("\\", "\\\\").replace('"', '\\"')
        with suppress(BrokenPipeError):
            print(f'-interpreter-exec console "{quoted}"', file=self._process.stdin, flush=True)
        printed = ""
        for line in self._process.stdout:
            if line.startswith("^error"):
                message = re.search(r'msg=("(?:[^"\\]|\\.)*")', line)
                raise PycodecError(f"gdb, at '{command}': {_unquoted(message[1]) if message else line}")
            if line.startswith("^"):
                return printed
            if line.startswith(("~", "@")):
                printed += _unquoted(line[1:])
        raise PycodecError(f"gdb ended at '{command}'")

    def offer(self, monitor_command: str) -> str:
        """Sends a command that the server may not know. Returns its reply or its refusal."""
        try:
            return self.run(f"monitor {monitor_command}").strip()
        except PycodecError as error:
            return str(error)

    def flash_regions(self) -> list[_Region]:
        rows = _FLASH_REGION.findall(self.run("info mem"))
        return sorted(_Region(*(int(number, 16) for number in row)) for row in rows)

    def _dump(self, start: int, end: int) -> bytes:
        self.run(f"dump binary memory read.bin {start:#x} {end:#x}")
        return (self._folder / "read.bin").read_bytes()

    def read(self, start: int, end: int) -> bytes:
        """A page of flash that faults counts as blank, since erased flash does that on some parts."""
        with suppress(PycodecError):
            return self._dump(start, end)
        regions = self.flash_regions()
        pages = []
        while start < end:
            page_end = min(end, round_up(start + 1, _PAGE_BYTES))
            try:
                pages.append(self._dump(start, page_end))
            except PycodecError as error:
                is_flash = any(region.start <= start < region.end for region in regions)
                if not is_flash or "Cannot access memory" not in str(error):
                    raise
                pages.append(BLANK * (page_end - start))
            start = page_end
        return b"".join(pages)

    def write(self, address: int, data: bytes) -> None:
        (self._folder / "image.hex").write_bytes(wrap(Placed(data, address), ".hex"))
        # `load` takes the file for a program, and points the processor at address 0.
        self.run("set $resume_at = $pc")
        self.run("load image.hex")
        self.run("set $pc = $resume_at")


@dataclass(frozen=True)
class Server:
    """`before` and `reset` are the server's own commands, sent with gdb's `monitor`."""

    target: str
    program: str | None = None
    before: Sequence[str] = ()
    reset: str = "reset"

    def __post_init__(self) -> None:
        # gdb would also take "| command" here, and run it.
        match = re.fullmatch(r"(?:\w[\w.-]*|\[[0-9a-fA-F:]+\]):(\d{1,5})", self.target, re.ASCII)
        is_address = match and 0 < int(match[1]) < 65536
        if not is_address and not self._is_serial:
            raise PycodecError(f"give the GDB server as HOST:PORT or a serial port, not {self.target!r}")
        for command in (*self.before, self.reset):
            if not (command.isascii() and command.isprintable()):
                raise PycodecError(f"a monitor command is one line of ASCII, not {command!r}")

    @cached_property
    def _is_serial(self) -> bool:
        return "/" in self.target and Path(self.target).is_char_device()

    def _gdb(self) -> Path:
        names = [self.program] if self.program else PROGRAMS
        for name in names:
            if found := shutil.which(name):
                return Path(found).absolute()
        raise PycodecError(f"cannot find {' or '.join(names)}; install a gdb", remedy=Remedy.NAME_A_DEBUGGER)

    def _attach(self, gdb: _Debugger, folder: Path) -> None:
        if self._is_serial:
            (folder / "port").symlink_to(Path(self.target).absolute())
            gdb.run("target extended-remote ./port")
        else:
            gdb.run(f"set tcp connect-timeout {CONNECT_SECONDS}")
            gdb.run(f"target remote tcp:{self.target}")
        gdb.run(f"set remotetimeout {ERASE_SECONDS}")
        for command in self.before:
            gdb.run(f"monitor {command}")
        if self._is_serial:
            # A Black Magic Probe has no target until it has looked for one.
            gdb.run("monitor swdp_scan")
            gdb.run("attach 1")

    @contextmanager
    def _connected(self) -> Iterator[_Debugger]:
        words = [str(self._gdb()), "-nx", "-q", "--interpreter=mi2"]
        pipe = subprocess.PIPE
        with (
            naming(self.target),
            tempfile.TemporaryDirectory() as folder,
            subprocess.Popen(
                words, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, cwd=folder, encoding="latin-1"
            ) as process,
        ):
            try:
                gdb = _Debugger(process, Path(folder))
                self._attach(gdb, Path(folder))
                yield gdb
            finally:
                # Asked to quit, gdb would resume a target that may hold half an image.
                process.kill()
                with suppress(BrokenPipeError):
                    process.communicate()

    def read(self, address: int, size: int) -> bytes:
        with self._connected() as gdb:
            try:
                return gdb.read(address, address + size)
            finally:
                _leave_running(gdb)

    def write(self, address: int, data: bytes, sector: int | None, *, force: bool = False) -> str:
        """Writes and reads back. Returns what the server said to the reset command."""
        end = address + len(data)
        with self._connected() as gdb:
            try:
                present = gdb.read(address, _erased_end(gdb.flash_regions(), address, end, sector))
                # Writing the same image again loses nothing.
                would_be_lost = present.removeprefix(data).strip(BLANK + b"\0")
                if would_be_lost and not force:
                    raise PycodecError(
                        f"the flash at {address:#x} is in use, by firmware or other speakers",
                        remedy=Remedy.OVERWRITE_FLASH,
                    )
            except PycodecError:
                _leave_running(gdb)
                raise
            # From here until the image is verified, a failure must leave the target halted.
            gdb.offer(_STAY_HALTED)
            gdb.write(address, data)
            check_read_back(address, data, gdb.read(address, end))
            reply = gdb.offer(self.reset) if self.reset else ""
            _leave_running(gdb)
        return reply


def _leave_running(gdb: _Debugger) -> None:
    for command in _RESUME:
        gdb.offer(command)
    # A reset may have dropped the connection already.
    with suppress(PycodecError):
        gdb.run("detach")


def _erased_end(regions: Sequence[_Region], start: int, end: int, sector: int | None) -> int:
    """Where erasing will stop. Refuses an image that does not suit the server's map, if it gives one."""
    if not regions:
        return end
    at = start
    for region in regions:
        if not region.start <= at < min(region.end, end):
            continue
        if sector and sector % region.block:
            raise PycodecError(
                f"this flash erases {region.block} bytes at once, which the image's sectors do not fit",
                remedy=Remedy.MATCH_THE_SECTOR,
            )
        if (at - region.start) % region.block:
            raise PycodecError(
                f"{at:#x} is not at the start of one of this flash's {region.block}-byte sectors"
            )
        at = min(region.end, region.start + round_up(end - region.start, region.block))
    if at < end:
        known = ", ".join(f"{region.start:#x} to {region.end - 1:#x}" for region in regions)
        raise PycodecError(f"{start:#x} to {end - 1:#x} is not all in this target's flash: {known}")
    return at
