"""Exact counts and sizes on emulated devices, for the tests and for bench/device_counts.py."""

import math

import numpy as np

import pycodec
from pycodec import native
from pycodec.codec.speaker import levels_needed
from pycodec.device.image import Image
from pycodec.device.on_card import card_ubm
from tests.csrc.speech import ENROLMENT, TEST, pcm_of
from tests.csrc.targets import CSRC, installed, job

KB = 1024
BUDGETS = {
    ("cortex-m4", "full"): {"speech": 80_000, "flash": 224 * KB, "ram": 24 * KB},
    ("cortex-m0", "full"): {"speech": 300_000, "flash": 224 * KB, "ram": 24 * KB},
    ("cortex-m4", "small"): {"speech": 25_000, "flash": 96 * KB, "ram": 12 * KB},
    ("cortex-m0", "small"): {"speech": 90_000, "flash": 96 * KB, "ram": 12 * KB},
}
# With the version 1 UBM and one speaker, as it was released.
VERSION1_BUDGETS = {"cortex-m4": {"speech": 30_000}, "cortex-m0": {"speech": 125_000}}
SPEAKERS = 16
CARD_RAM = KB
SPEAKER_HALF = (
    *("file", "ubm", "settings", "gaussian", "lloyd", "score", "decide"),
    *("arithmetic", "voiceprint_file"),
)
_SECTOR = KB
_CALIBRATION_NOPS = 100


def _code_bytes(target, objects, folder):
    """Every function of the library. A partial link adds the compiler's helpers."""
    every_function = [f"-u{name}" for name in target.symbols(objects, "--defined-only")]
    partial = "-r", "-nostdlib", "-Wl,--gc-sections", *every_function
    target.gcc(*partial, *objects, "-lgcc", "-o", "library.o", folder=folder)
    return target.sizes(folder / "library.o")[0]


def measure(name, build, folder, ubm):
    """Instructions are means for 10 ms, with 16 speakers open; with one for a version 1 UBM."""
    target = installed(name)
    speaker = pycodec.enroll(ENROLMENT, ubm, size=512)
    count = SPEAKERS if ubm.makes_voiceprints else 1
    workspace = 0 if ubm.makes_voiceprints else native.workspace_bytes(*ubm.means.shape, 512)
    if build == "small" and ubm.makes_voiceprints:
        ubm = ubm.without_voice_network()
    size = f"-DGMMC_SMALL={int(build == 'small')}"
    objects = target.compile_core(folder, size)
    program = target.link("count", objects, size, f"-DSPEAKERS={count}", f"-DWORKSPACE={workspace}")
    parts = ubm.device_bytes(), pcm_of(TEST).astype("<i2").tobytes(), speaker
    values = target.run(program, parts, "-icount", "shift=8,sleep=off")
    # The counter is only believed if it counts a known run, and the run only if it gave the host's score.
    assert 0 <= values["hundred"][0] - _CALIBRATION_NOPS <= 4
    assert values["score"] == [round(pycodec.verify(speaker, TEST, ubm).score * native.Q16) % 2**32]
    figures = {key: round(np.mean(each)) for key, each in values.items()}
    code = _code_bytes(target, objects, folder)
    image = Image.plan(ubm, {f"speaker {number}": speaker for number in range(10)}, sector=_SECTOR)
    return figures | {
        "worst": max(values["speech"]),
        "code": code,
        "flash": math.ceil(code / _SECTOR) * _SECTOR + image.size,
        "ram": figures["state"] + figures["stack"],
    }


def run_on_card(folder, ubm, frames, speakers):
    """What programs/card.c prints, and the bytes of code in the speaker half."""
    target = installed("avr")
    sent = np.hstack([frames, ubm.core.select(frames)]).astype("<i2").tobytes()
    parts = card_ubm(ubm), b"".join(dict.fromkeys(map(levels_needed, speakers))), sent, *speakers
    assert len(job(*parts)) < 63 * KB, "an AVR reads models from its first 64 KB"
    (folder / "job.bin").write_bytes(job(*parts))
    objects = target.compile(folder, [CSRC / f"core/{name}.c" for name in SPEAKER_HALF])
    return target.run(target.link("card", objects), parts), target.sizes(*objects)[0]
