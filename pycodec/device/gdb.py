"""Writes an image through a GDB server, by driving gdb over its machine interface."""

import codecs
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pycodec.device.read_back import check_read_back
from pycodec.errors import PycodecError, Remedy, naming
from pycodec.format.carriers import BLANK, Placed, round_up, wrap

PROGRAMS = ("gdb-multiarch", "arm-none-eabi-gdb", "gdb")
CONNECT_SECONDS = 5
ERASE_SECONDS = 120
_FLASH_REGION = re.compile(r"(0x\w+)\s+(0x\w+)\s+flash\s+blocksize\s+(0x\w+)")


def _unquoted(text: str) -> str:
    return codecs.decode(text.strip()[1:-1].encode("ascii", "replace"), "unicode_escape")


class _Debugger:
    """A running gdb. Its files have fixed names in a private folder, so no path ever enters a command."""

    def __init__(self, process: "subprocess.Popen[str]", folder: Path) -> None:
        self._process, self._folder = process, folder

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

    def read(self, start: int, end: int) -> bytes:
        self.run(f"dump binary memory read.bin {start:#x} {end:#x}")
        return (self._folder / "read.bin").read_bytes()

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
        if not match or not 0 < int(match[1]) < 65536:
            raise PycodecError(f"give the GDB server as HOST:PORT, not {self.target!r}")
        for command in (*self.before, self.reset):
            if not (command.isascii() and command.isprintable()):
                raise PycodecError(f"a monitor command is one line of ASCII, not {command!r}")

    def _gdb(self) -> Path:
        names = [self.program] if self.program else PROGRAMS
        for found in filter(None, map(shutil.which, names)):
            return Path(found).absolute()
        raise PycodecError(f"cannot find {' or '.join(names)}; install a gdb", remedy=Remedy.NAME_A_DEBUGGER)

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
                gdb.run(f"set tcp connect-timeout {CONNECT_SECONDS}")
                gdb.run(f"target remote tcp:{self.target}")
                gdb.run(f"set remotetimeout {ERASE_SECONDS}")
                for command in self.before:
                    gdb.run(f"monitor {command}")
                yield gdb
            finally:
                # Asked to quit, gdb would resume a target that may hold half an image.
                process.kill()
                with suppress(BrokenPipeError):
                    process.communicate()

    def read(self, address: int, size: int) -> bytes:
        with self._connected() as gdb:
            found = gdb.read(address, address + size)
            gdb.run("detach")
        return found

    def write(self, address: int, data: bytes, sector: int | None, *, force: bool = False) -> str:
        """Writes and reads back. Returns what the server said to the reset command."""
        end = address + len(data)
        with self._connected() as gdb:
            try:
                present = gdb.read(address, _erased_end(gdb.run("info mem"), address, end, sector))
                if not force and present.removeprefix(data).strip(BLANK + b"\0"):
                    raise PycodecError(
                        f"the flash at {address:#x} is in use, by firmware or other speakers",
                        remedy=Remedy.OVERWRITE_FLASH,
                    )
            except PycodecError:
                with suppress(PycodecError):
                    gdb.run("detach")
                raise
            gdb.write(address, data)
            check_read_back(address, data, gdb.read(address, end))
            try:
                reply = gdb.run(f"monitor {self.reset}") if self.reset else ""
            except PycodecError as error:
                reply = str(error)
            # The image is verified, and a reset may have dropped the connection already.
            with suppress(PycodecError):
                gdb.run("detach")
        return reply.strip()


def _erased_end(memory_map: str, start: int, end: int, sector: int | None) -> int:
    """Where erasing will stop. Refuses an image that does not suit the server's map, if it gives one."""
    regions = sorted([int(word, 16) for word in row] for row in _FLASH_REGION.findall(memory_map))
    if not regions:
        return end
    at = start
    for low, high, block in regions:
        if low <= at < min(high, end):
            if sector and sector % block:
                raise PycodecError(
                    f"this flash erases {block} bytes at once, which the image's sectors do not fit",
                    remedy=Remedy.MATCH_THE_SECTOR,
                )
            if (at - low) % block:
                raise PycodecError(f"{at:#x} is not at the start of one of this flash's {block}-byte sectors")
            at = min(high, low + round_up(end - low, block))
    if at < end:
        known = ", ".join(f"{low:#x} to {high - 1:#x}" for low, high, _ in regions)
        raise PycodecError(f"{start:#x} to {end - 1:#x} is not all in this target's flash: {known}")
    return at
