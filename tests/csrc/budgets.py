"""Exact counts and sizes on emulated devices, for the tests and for bench/device_counts.py."""

import math
import re
import struct

import numpy as np

import pycodec
from pycodec import native
from pycodec.codec.speaker import levels_needed
from pycodec.device.image import Image
from pycodec.device.on_card import card_ubm
from pycodec.format.sections import Tag
from tests.csrc.speech import ENROLMENT, TEST, pcm_of
from tests.csrc.targets import CSRC, installed, job
from tests.reference.voiceprints import read_voice

KB = 1024


def _budgets(speech, idle, flash, ram):
    memory = dict.fromkeys(("flash", "listen flash"), flash * KB)
    memory |= dict.fromkeys(("ram", "enrol ram", "listen ram"), ram * KB)
    return {"speech": speech, "idle 8000": idle} | memory


BUDGETS = {
    ("cortex-m4", "full"): _budgets(speech=80_000, idle=1_500, flash=224, ram=24) | {"a multiply": 1.3},
    ("cortex-m0", "full"): _budgets(speech=300_000, idle=4_000, flash=224, ram=24),
    ("cortex-m4", "small"): _budgets(speech=25_000, idle=1_500, flash=96, ram=12),
    ("cortex-m0", "small"): _budgets(speech=90_000, idle=4_000, flash=96, ram=12),
}
# Flash is counted for two applications. Both open speakers of either codec from an image, at any rate.
_OPENS = "image_open", "image_next", "image_find", "entry_open"
ENROLS_AND_VERIFIES = (
    *_OPENS,
    *("enroller_start", "enroller_feed", "enroller_progress", "enroller_end_take", "enroller_finish"),
    *("speaker_open", "image_put", "image_erase"),
    *("verifier_start_at", "verifier_feed", "verifier_decide"),
)
LISTENS = (*_OPENS, "listener_start", "listener_limit", "listener_next", "listener_flush", "listener_replace")
IDLE_RATES = 8000, 16000, 48000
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


def _code_bytes(target, objects, folder, calls):
    """What a linker keeps for these calls. A partial link adds the compiler's helpers."""
    defined = target.symbols(objects, "--defined-only")
    roots = [name for name in defined if re.sub(r"^gmmc_|_MAX_DIMENSIONS.*", "", name) in calls]
    assert len(roots) == len(calls)
    partial = "-r", "-nostdlib", "-Wl,--gc-sections", *(f"-u{name}" for name in roots)
    target.gcc(*partial, *objects, "-lgcc", "-o", "library.o", folder=folder)
    return target.sizes(folder / "library.o")[0]


def _counted(target, program, parts):
    values = target.run(program, parts, "-icount", "shift=8,sleep=off")
    # The counter is only believed if it counts a known run.
    assert 0 <= values["hundred"][0] - _CALIBRATION_NOPS <= 4
    return values


def _lock_figures(target, objects, size, ubm, speaker):
    """The RAM to enrol, the RAM to listen, and a listener's instructions in a quiet room."""
    figures = {}
    for job_name, macro in ("enrol", "-DENROLS=1"), ("listen", "-DENROLS=0"):
        program = target.link("count_lock", objects, size, macro, f"-DSPEAKERS={SPEAKERS}")
        for rate in IDLE_RATES if job_name == "listen" else IDLE_RATES[-1:]:
            hiss = np.random.default_rng(0).normal(0, 20, 2 * rate).astype("<i2").tobytes()
            speech = pcm_of(TEST, rate)[: 3 * rate].astype("<i2").tobytes()
            values = _counted(
                target, program, (ubm.device_bytes(), struct.pack("<I", rate), hiss, speech, speaker)
            )
            ram = values["state"][0] + values["stack"][0]
            figures[f"{job_name} ram"] = max(ram, figures.get(f"{job_name} ram", 0))
            if job_name == "listen":
                figures[f"idle {rate}"] = round(np.mean(values["idle"]))
    return figures


def _voice_multiplies(ubm):
    """In a step: one for each weight and tap. Those that scale and pool the results are not counted."""
    voice = read_voice(ubm.sections[Tag.VOICE])
    layers = voice.trunk.first, voice.attention, voice.features
    in_blocks = sum(taps.size + layer.weight.size for _, taps, layer in voice.trunk.blocks)
    return in_blocks + sum(layer.weight.size for layer in layers)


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
    values = _counted(target, program, parts)
    # The run is only believed if it gave the host's score.
    on_device = ubm.without(Tag.SCORING) if ubm.scores_by_cosine else ubm
    assert values["score"] == [round(pycodec.verify(speaker, TEST, on_device).score * native.Q16) % 2**32]
    figures = {key: round(np.mean(each)) for key, each in values.items()}
    if ubm.makes_voiceprints:
        figures |= _lock_figures(target, objects, size, ubm, speaker)
    if Tag.VOICE in ubm.sections:
        # The same program on the same frames, so all that differs is the network. It steps every 20 ms.
        without = _counted(target, program, (ubm.without_voice_network().device_bytes(), *parts[1:]))
        a_step = 2 * (np.mean(values["speech"]) - np.mean(without["speech"]))
        figures["a multiply"] = round(float(a_step) / _voice_multiplies(ubm), 3)
    code = _code_bytes(target, objects, folder, ENROLS_AND_VERIFIES)
    listening_code = _code_bytes(target, objects, folder, LISTENS)
    image = Image.plan(ubm, {f"speaker {number}": speaker for number in range(10)}, sector=_SECTOR)
    return figures | {
        "worst": max(values["speech"]),
        "code": code,
        "flash": math.ceil(code / _SECTOR) * _SECTOR + image.size,
        "listen code": listening_code,
        "listen flash": math.ceil(listening_code / _SECTOR) * _SECTOR + image.size,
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


def match_on_avr(folder, ubm_file, holder, commands):
    """What programs/avr_match.c prints, and the bytes of the library that it links."""
    target = installed("avr")
    parts = ubm_file, holder, *commands
    (folder / "job.bin").write_bytes(job(*parts))
    flag = "-DGMMC_FILES_IN_RAM_TOO"
    objects = target.compile(
        folder, [CSRC / f"core/{name}.c" for name in (*SPEAKER_HALF, "compare", "card")], flag
    )
    printed = target.run(target.link("avr_match", objects, flag, "-Wl,--gc-sections"), parts)
    return printed, _code_bytes(target, objects, folder, ("ubm_open", "lloyd_open", "card_command"))
