"""Enrols a passphrase, flashes it into QEMU's micro:bit, and plays the firmware that voice and another.

usage: python csrc/firmware/demo.py FIRMWARE.elf
"""

import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader

CLIPS = Path(pycodec.__file__).parent / "data/clips/passphrase"
TAKES = sorted(CLIPS.glob("ljspeech-take*.wav"))
ATTEMPTS = ("ljspeech-attempt.wav", "cori-attempt.wav")
QEMU = "qemu-system-arm -M microbit -display none -serial none -monitor none -nic none -S"


def run(folder: str, *words: str) -> None:
    print("\n$ pycodec", shlex.join(words), flush=True)
    subprocess.run([sys.executable, "-m", "pycodec", *words], cwd=folder, check=True)


def main(firmware: str) -> int:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        for number, clip in enumerate(ATTEMPTS, 1):
            pcm = PcmReader(AudioFile(str(CLIPS / clip)), 8000).read()
            pcm.astype("<i2").tofile(Path(folder, f"attempt{number}.raw"))
        run(folder, "enroll", *map(str, TAKES), "-o", "ljspeech.spk")
        layout = "--small", "--address", "0x8000", "--sector", "1K"
        run(folder, "image", "ljspeech.spk", "-o", "models.hex", *layout)
        # QEMU inherits a socket that already listens, so there is no race for the port.
        server = f"socket,id=gdb,fd={listener.fileno()},server=on,wait=off,nodelay=on"
        options = ["-chardev", server, "-gdb", "chardev:gdb", "-kernel", Path(firmware).resolve()]
        with subprocess.Popen(
            [*QEMU.split(), "-semihosting-config", "enable=on,target=native", *options],
            cwd=folder,
            pass_fds=[listener.fileno()],
            stderr=subprocess.PIPE,
            text=True,
        ) as qemu:
            try:
                target = "{}:{}".format(*listener.getsockname())
                run(folder, "flash", "models.hex", "--gdb", target, "--reset", "system_reset")
                print(f"\nThe emulated Cortex-M0 hears {', then '.join(ATTEMPTS)} (synthetic speech):")
                print(qemu.communicate(timeout=60)[1], end="")
            finally:
                qemu.kill()
    return qemu.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
