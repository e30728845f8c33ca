"""Plays a lock's life to the firmware in QEMU. The exit status is 0 only if every step went as it should.

usage: python csrc/firmware/lock/demo.py LOCK.elf
"""

import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import sounds
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pycodec._gmmc import ffi

QEMU = (
    "qemu-system-arm -M microbit -global nrf51-soc.sram-size=32768 -display none -serial none -monitor none"
    " -nic none -semihosting-config enable=on,target=native"
    " -device loader,file=key.bin,addr=0xfc00,force-raw=on"
    " -device loader,file=flash.bin,addr=0x10000,force-raw=on"
)
FLASH_BYTES = 192 * 1024
# lock_board.h's requests, and emulated_board.c's.
ENROL, TAKE, LISTEN, UPDATE, FORGET = range(1, 6)
CUT_POWER = 100
VOICES = {"angus": "awb", "kevin": "kal16", "robert": "rms", "sally": "slt"}
PACES = 0.9, 1.0, 1.1


@dataclass
class Run:
    """One spell of power: what the lock is asked, and the line that it should answer each with."""

    requests: bytes = b""
    expected: list[tuple[str, str, str]] = field(default_factory=lambda: [("start", "", "GMMC_OK")])
    # For each listening: who speaks, from when, until when, and whom the door should open for.
    streams: list[list[tuple[str, float, float, str]]] = field(default_factory=list)

    def ask(self, kind, data):
        self.requests += struct.pack("<II", kind, len(data)) + data

    def take(self, name, samples, status="GMMC_OK"):
        self.ask(TAKE, sounds.recorded(np.concatenate([sounds.quiet(0.3), samples, sounds.quiet(0.3)])))
        self.expected.append(("take", name, status))

    def enrol(self, name, takes, bad_takes=()):
        self.ask(ENROL, name.encode())
        for samples, status in bad_takes:
            self.take(name, samples, status)
        for samples in takes:
            self.take(name, samples)
        self.expected.append(("enrol", name, "GMMC_OK"))

    def update(self, what, data, status):
        self.ask(UPDATE, data)
        self.expected.append(("update", what, status))

    def forget(self, name):
        self.ask(FORGET, name.encode())
        self.expected.append(("forget", name, "GMMC_OK"))

    def listen(self, events, members):
        parts = [sounds.quiet(3)]
        stream = []
        for who, samples in events:
            start = sum(map(len, parts)) / sounds.RATE
            stream.append((who, start, start + len(samples) / sounds.RATE, who if who in members else ""))
            parts += [samples, sounds.quiet(3)]
        self.ask(LISTEN, sounds.recorded(np.concatenate(parts)))
        self.expected.append(("listen", "", "GMMC_OK"))
        self.streams.append(stream)


def pycodec(folder, *words):
    subprocess.run(
        [sys.executable, "-m", "pycodec", *words], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )


def signed(folder, speaker, key, counter):
    pycodec(folder, "sign", speaker, "--key", key, "--counter", str(counter), "-o", f"{counter}.update")
    return (folder / f"{counter}.update").read_bytes()


def new_key(path):
    """Writes the private key, and returns the public one."""
    key = ec.generate_private_key(ec.SECP256R1())
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    path.write_bytes(key.private_bytes(*form))
    return key.public_key().public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    )


def make_blank_device(folder):
    (folder / "key.bin").write_bytes(new_key(folder / "owner.pem"))
    pycodec(folder, "image", "-o", "blank.bin", "--sector", "1K", "--room", "5K")
    (folder / "flash.bin").write_bytes((folder / "blank.bin").read_bytes().ljust(FLASH_BYTES, b"\xff"))


def first_day():
    run = Run()
    said = sounds.passphrase(VOICES["angus"])
    bad_takes = [(said / 50, "GMMC_TOO_QUIET"), (said * 20, "GMMC_CLIPPED")]
    for name, voice in VOICES.items():
        run.enrol(
            name, [sounds.passphrase(voice, pace) for pace in PACES], bad_takes if name == "angus" else ()
        )
    # The power fails part way through writing a fifth person, who must then be a stranger.
    run.ask(CUT_POWER, struct.pack("<I", 40))
    run.enrol("cori", [sounds.clip("cori-test2.wav")] * len(PACES))
    run.expected[-1] = ("power lost", "", "")
    return run


def second_day(folder):
    def says(name, pace):
        return name, sounds.passphrase(VOICES[name], pace)

    run = Run()
    cori = "cori", sounds.clip("cori-test1.wav")
    # Linda's one short clip stands in for her passphrase, both when she is enrolled and at the door.
    linda = "linda", sounds.clip("ljspeech-test1.wav")[: 4 * sounds.RATE]
    slam = "a slam", sounds.slam()
    beep = "a beep", sounds.beep()
    members = set(VOICES)
    events = [slam, says("angus", 0.95), cori, says("kevin", 1.05), beep, says("robert", 0.95), linda]
    run.listen([*events, slam, says("sally", 1.05), beep], members)

    takes = [f"linda{number}.raw" for number in range(len(PACES))]
    for take in takes:
        (folder / take).write_bytes(sounds.recorded(linda[1]))
    pycodec(folder, "enroll", *takes, "--raw", f"s16le:{sounds.RATE}", "-o", "linda.spk")
    pycodec(folder, "enroll", str(sounds.CLIPS / "cori-test1.wav"), "-o", "cori.spk")
    new_key(folder / "forger.pem")
    genuine = signed(folder, "linda.spk", "owner.pem", 1)
    run.update("linda, signed by the owner", genuine, "GMMC_OK")
    run.update("cori, forged", signed(folder, "cori.spk", "forger.pem", 2), "GMMC_BAD_SIGNATURE")
    run.update("linda, replayed", genuine, "GMMC_REPLAYED")
    run.forget("kevin")
    run.listen([linda, cori, says("kevin", 1.05), says("angus", 1.05)], members - {"kevin"} | {"linda"})
    return run


def report(text, is_right):
    print(f"  {'ok   ' if is_right else 'WRONG'} {text}")
    return is_right


def check_stream(stream, doors):
    """`doors` are the lock's utterances: a name or nothing, the start, the end and the margin."""
    results = []
    for who, start, end, wanted in stream:
        during = [door for door in doors if door[1] < end and door[2] > start]
        doors = [door for door in doors if door not in during]
        opened = sorted({name for name, *_ in during if name})
        outcome = f"opens for {', '.join(opened)}" if opened else "stays shut"
        if during:
            outcome += f" (score less threshold: {max(door[3] for door in during):+.1f})"
        results.append(report(f"{start:5.1f} s, {who}: {outcome}", opened == ([wanted] if wanted else [])))
    return all(results) and not any(name for name, *_ in doors)


def play(firmware, folder, run):
    (folder / "requests").write_bytes(run.requests)
    done = subprocess.run([*QEMU.split(), "-kernel", firmware], cwd=folder, capture_output=True, timeout=600)
    streams = list(run.streams)
    expected = list(run.expected)
    results = []
    doors = []
    for line in done.stderr.decode().splitlines():
        step, *values = line.split(",")
        if step == "door":
            name, start, end, margin_q16 = values
            doors.append((name, int(start) / 100, int(end) / 100, int(margin_q16) / 65536))
            continue
        if step == "listen":
            results.append(check_stream(streams.pop(0), doors))
            doors = []
        status = ffi.string(ffi.cast("gmmc_status", int(values[1]))) if len(values) == 2 else ""
        wanted_step, subject, wanted = expected.pop(0) if expected else ("", "", "")
        text = ": ".join(filter(None, (step, subject, status)))
        results.append(report(text, (step, status) == (wanted_step, wanted)))
    return all(results) and not expected and not done.returncode


def main(firmware):
    firmware = Path(firmware).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_blank_device(folder)
        print("An emulated Cortex-M0 with no speakers. All the sound is synthetic, at 16 kHz.", flush=True)
        first = play(firmware, folder, first_day())
        print("The power returns. Mbed TLS checks the signatures, on the emulated device.", flush=True)
        second = play(firmware, folder, second_day(folder))
    print("Every step went as it should." if first and second else "A step went wrong.")
    return 0 if first and second else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
