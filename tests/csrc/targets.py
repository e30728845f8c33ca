"""Cross compilers and emulators: building the programs in programs/, and running them on a job."""

import re
import shutil
import struct
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CSRC, FIRMWARE, PROGRAMS = ROOT / "csrc", ROOT / "csrc/firmware", Path(__file__).parent / "programs"
WARNINGS = "-std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror"
QEMU = "-display none -serial none -monitor none -nic none -semihosting"
MICROBIT = "microbit -global nrf51-soc.flash-size=1048576 -global nrf51-soc.sram-size=131072"
_COLOUR = re.compile(r"\x1b\[\d+m")


def call(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, timeout=300, **options)
    output = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode:
        raise RuntimeError(f"{words[0]} ended with status {done.returncode}:\n{output[-4000:]}")
    return output


def job(*parts):
    return b"".join(struct.pack("<I", len(part)) + part + bytes(-len(part) % 4) for part in (*parts, b""))


def values_printed(output):
    values = defaultdict(list)
    for name, value in re.findall(r"([a-z]+) ([0-9a-f]{8})\b", _COLOUR.sub("", output)):
        values[name].append(int(value, 16))
    return dict(values)


@dataclass(frozen=True)
class Target:
    """`port` names the start-up code and linker script of a target with no operating system."""

    prefix: str
    flags: str
    emulator: str = ""
    port: str = ""
    job_address: int = 0x20000

    def gcc(self, *words, folder):
        flags = f"{WARNINGS} -O2 -g -ffunction-sections {self.flags}".split()
        includes = [f"-I{CSRC / name}" for name in ("include", "core", "arm", "host", "firmware")]
        call(f"{self.prefix}gcc", *flags, *includes, *words, cwd=folder)

    def compile(self, folder, sources, *flags):
        self.gcc("-c", *flags, *sources, folder=folder)
        return [folder / f"{source.stem}.o" for source in sources]

    def compile_core(self, folder, *flags):
        return self.compile(folder, [*sorted(CSRC.glob("core/*.c")), *sorted(CSRC.glob("arm/*.S"))], *flags)

    def link(self, program, objects, *flags):
        elf = objects[0].with_name(f"{program}.elf")
        runtime = [FIRMWARE / "runtime.c", FIRMWARE / f"{self.port}.c", "-nostdlib", "-lgcc"]
        bare = [*runtime, f"-L{FIRMWARE}", f"-T{PROGRAMS / self.port}.ld"] if self.port else []
        self.gcc(PROGRAMS / f"{program}.c", *objects, *flags, *bare, "-o", elf, folder=elf.parent)
        return elf

    def run(self, elf, parts, *options):
        if not self.port:
            return values_printed(call(*self.emulator.split(), elf, input=job(*parts)))
        elf.with_name("job.bin").write_bytes(job(*parts))
        loader = f"loader,file=job.bin,addr={self.job_address},force-raw=on"
        words = [*self.emulator.split(), *QEMU.split(), "-kernel", elf, "-device", loader, *options]
        return values_printed(call(*words, cwd=elf.parent))

    def symbols(self, objects, which):
        return {line.split()[-1] for line in call(f"{self.prefix}nm", "-Ag", which, *objects).splitlines()}

    def undefined(self, objects):
        return self.symbols(objects, "--undefined-only") - self.symbols(objects, "--defined-only")

    def sizes(self, *files):
        """Bytes of code and constants, of initialised data, and of zeroed data."""
        return [int(size) for size in call(f"{self.prefix}size", "-t", *files).splitlines()[-1].split()[:3]]


def _cortex(core, machine, mhz):
    flags = f"-mcpu=cortex-{core} -mthumb -ffreestanding -DSYSTICK_MHZ={mhz}"
    return Target("arm-none-eabi-", flags, f"qemu-system-arm -M {machine}", "cortex_m")


TARGETS = {
    "native": Target("", "-fsanitize=address,undefined -fno-sanitize-recover=all -O1"),
    "powerpc": Target("powerpc-linux-gnu-", "-static", "qemu-ppc"),
    "aarch64": Target("aarch64-linux-gnu-", "-static", "qemu-aarch64"),
    "cortex-m0": _cortex("m0", MICROBIT, 16),
    "cortex-m4": _cortex("m4", "mps2-an386", 25),
    "rv32": Target(
        "riscv64-unknown-elf-",
        "-march=rv32imac -misa-spec=2.2 -mabi=ilp32 -ffreestanding",
        "qemu-system-riscv32 -M virt -bios none",
        "rv32",
        0x80020000,
    ),
    "avr": Target("avr-", "-mmcu=atmega1284p -Os", "simavr -m atmega1284p -f 16000000"),
}


def require(*tools):
    if absent := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"needs {' and '.join(absent)}; docs/devices.md lists the packages")


def installed(name):
    target = TARGETS[name]
    require(f"{target.prefix}gcc", *target.emulator.split()[:1])
    return target
