"""GDB servers for a Cortex-M with a memory map and flash that must be erased, which QEMU's does not have.

Each has the habits that its namesake documents.
"""

import os
import re
import socket
import threading
import tty
from contextlib import suppress

START, SIZE = 0x08000000, 0x10000
REGISTERS = [*(f"r{number}" for number in range(13)), "sp", "lr", "pc", "xpsr"]
TARGET = (
    '<target><architecture>arm</architecture><feature name="org.gnu.gdb.arm.m-profile">'
    + "".join(f'<reg name="{name}" bitsize="32"/>' for name in REGISTERS)
    + "</feature></target>"
)
MEMORY_MAP = """<memory-map><memory type="flash" start="{}" length="{}">
<property name="blocksize">{}</property></memory></memory-map>"""


class FlashServer:
    """Serves one connection on loopback. The byte at `stuck` cannot be programmed."""

    def __init__(self, block, stuck=None):
        self.block, self.stuck = block, stuck
        self.flash = bytearray(b"\xff" * SIZE)
        self.registers = b"00010009" * len(REGISTERS)
        self.monitor, self.erased, self.detached = [], [], False
        self.running = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self.target = self._listen()
        self._thread.start()

    def ends_running(self):
        """Once gdb has gone."""
        self._thread.join(30)
        assert not self._thread.is_alive()
        return self.running

    def _listen(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        return f"127.0.0.1:{self._listener.getsockname()[1]}"

    def _serve(self):
        with self._listener, self._listener.accept()[0] as link:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._converse(link.fileno())

    def _converse(self, link):
        pending = b""
        with suppress(OSError):
            while received := os.read(link, 65536):
                pending += received
                while packet := re.search(rb"\$([^#]*)#..", pending):
                    pending, reply = pending[packet.end() :], self._answer(packet[1])
                    reply = b"+$%s#%02x" % (reply, sum(reply) % 256)
                    while reply:
                        reply = reply[os.write(link, reply) :]

    def _read(self, at, size):
        return self.flash[at : at + size].hex().encode()

    def _obey(self, command):
        """Returns whether the monitor command is known."""
        return True

    def _answer(self, packet):
        if packet.startswith(b"qSupported"):
            return b"PacketSize=1000;qXfer:memory-map:read+;qXfer:features:read+"
        if packet.startswith(b"qXfer:features"):
            return b"l" + TARGET.encode()
        if packet.startswith(b"qXfer:memory-map"):
            return b"l" + MEMORY_MAP.format(START, SIZE, self.block).encode()
        if match := re.fullmatch(rb"(m|vFlashErase:)(\w+),(\w+)", packet):
            at, size = int(match[2], 16) - START, int(match[3], 16)
            if match[1] == b"m":
                return self._read(at, size)
            self.flash[at : at + size] = b"\xff" * size
            self.erased.append((at, size))
        elif match := re.fullmatch(rb"vFlashWrite:(\w+):(.*)", packet, re.DOTALL):
            data = re.sub(rb"}(.)", lambda escape: bytes([escape[1][0] ^ 0x20]), match[2], flags=re.DOTALL)
            for at, byte in enumerate(data, int(match[1], 16) - START):
                self.flash[at] &= 0xFF if at == self.stuck else byte
        elif packet.startswith(b"qRcmd,"):
            self.monitor.append(bytes.fromhex(packet[6:].decode()).decode())
            return b"OK" if self._obey(self.monitor[-1]) else b"E01"
        elif packet.startswith(b"G"):
            self.registers = packet[1:]
        elif packet == b"D":
            self.detached = True
        else:
            return {b"?": b"S05", b"g": self.registers, b"vFlashDone": b"OK", b"qAttached": b"1"}.get(
                packet, b""
            )
        return b"OK"


class OpenOcd(FlashServer):
    """Detaching does not resume the target."""

    def _obey(self, command):
        self.running |= command in ("reset", "resume")
        return command in ("reset", "reset halt", "resume")


class JLink(FlashServer):
    """The target is halted after a reset."""

    def _obey(self, command):
        if command in ("reset", "go"):
            self.running = command == "go"
        return command in ("reset", "go")


class PyOcd(FlashServer):
    """With an LPC55, whose erased pages fault. It resumes the target on any disconnection, unless told."""

    resume_on_disconnect = True

    def _serve(self):
        super()._serve()
        self.running |= self.resume_on_disconnect

    def _read(self, at, size):
        pages = range(at - at % 512, at + size, 512)
        if any(self.flash[page : page + 512] == b"\xff" * 512 for page in pages):
            return b"E01"
        return super()._read(at, size)

    def _obey(self, command):
        if command == "set option resume_on_disconnect=false":
            self.resume_on_disconnect = False
        self.running |= command == "go"
        return command in ("reset", "go", "set option resume_on_disconnect=false")


class BlackMagic(FlashServer):
    """On a pseudo-terminal. It has no target before a scan and an attach, and detaching resumes it."""

    scanned = attached = False

    def _listen(self):
        self._probe, self._port = os.openpty()
        tty.setraw(self._port)
        return os.ttyname(self._port)

    def _serve(self):
        self._converse(self._probe)
        os.close(self._probe)

    def ends_running(self):
        os.close(self._port)
        return super().ends_running()

    def _obey(self, command):
        self.scanned |= command == "swdp_scan"
        return command in ("swdp_scan", "reset")

    def _answer(self, packet):
        if packet == b"!":
            return b"OK"
        if packet.startswith(b"vAttach;"):
            self.attached = self.scanned
            return b"T05thread:1;" if self.attached else b"E01"
        if packet == b"qfThreadInfo":
            return b"m1" if self.attached else b"l"
        if packet == b"qC":
            return b"QC1"
        if packet == b"qsThreadInfo":
            return b"l"
        if not self.attached and packet == b"?":
            return b"W00"
        if not self.attached and packet.startswith((b"m", b"g", b"vFlash", b"qXfer")):
            return b"E01"
        self.running |= packet == b"D"
        return super()._answer(packet)
