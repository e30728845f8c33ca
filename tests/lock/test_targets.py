"""Enrolment, listening, updates and a card's score are the same, bit for bit, wherever they are computed."""

import struct
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from pycodec._gmmc import lib

from pycodec import native
from pycodec.device.matching import attempt_message
from tests.csrc.print_cases import SMALL
from tests.csrc.targets import installed
from tests.lock.core import RATE, DeviceEnroller, card_score
from tests.lock.sounds import UBM, cori, linda, slam, stream

CLIPPED_TAKE = 1
SMALL_UBM = UBM.without_voice_network()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    @cache
    def program(name, flags):
        objects = installed(name).compile_core(tmp_path_factory.mktemp(name), *flags)
        return installed(name).link("lock", objects, *flags)

    return lambda name, flags, parts: installed(name).run(program(name, flags), parts)


def word(score):
    return round(score * native.Q16) % 2**32


@cache
def story(ubm, rate, with_a_bad_take):
    """The job for programs/lock.c, and what the host makes of it."""
    takes = [stream(linda(seconds, rate), rate=rate) for seconds in (1.5, 2)]
    if with_a_bad_take:
        takes.insert(CLIPPED_TAKE, stream(30.0 * cori(0.6, rate), rate=rate))
    sound = stream(0.6, linda(1.3, rate), 0.5, slam(), cori(1.3, rate), 1.3, rate=rate)
    attempt = attempt_message(ubm, (cori(), RATE))
    # With this threshold the update passes, whatever the calibration.
    lenient = ubm.device_bytes(threshold=-1000)
    ubm = SimpleNamespace(core=native.CoreUbm(lenient))
    enroller = DeviceEnroller(ubm, rate)
    statuses = [enroller.take(take) for take in takes]
    _, speaker = enroller.finish()
    heard = native.CoreListener(ubm.core, rate, [speaker], ["linda"], 100).feed(sound)
    assert len(heard) >= 2
    expected = {
        "take": statuses,
        "file": [int.from_bytes(speaker[-4:], "little")],
        "start": [one.start for one in heard],
        "end": [one.end for one in heard],
        "score": [word(one.score) for one in heard],
        "card": [word(card_score(ubm, speaker, attempt))],
        "updated": [int.from_bytes(enroller.finish(update=speaker)[1][-4:], "little")],
    }
    sound, *takes = (pcm.astype("<i2").tobytes() for pcm in (sound, *takes))
    return [lenient, struct.pack("<I", rate), sound, attempt, *takes], expected


@pytest.mark.parametrize(
    ("target", "rate"),
    [("native", 48000), ("powerpc", 32000), ("cortex-m0", 16000), ("cortex-m4", 48000), ("rv32", 8000)],
)
def test_each_target_agrees_with_the_host(run, target, rate):
    parts, expected = story(UBM, rate, True)
    assert expected["take"] == [lib.GMMC_OK, lib.GMMC_CLIPPED, lib.GMMC_OK]
    assert run(target, (), parts) == expected


@pytest.mark.parametrize("target", ["native", "cortex-m0"])
def test_a_small_build_agrees_with_a_host_that_has_no_voice_network(run, target):
    parts, expected = story(SMALL_UBM, RATE, False)
    assert run(target, (SMALL,), parts) == expected


def test_a_small_build_drops_a_take_almost_exactly(run):
    parts, expected = story(SMALL_UBM, RATE, True)
    printed = run("native", (SMALL,), parts)
    assert printed["take"] == expected["take"]
    found, wanted = (np.array(one["score"], np.uint32).view(np.int32) for one in (printed, expected))
    assert np.abs(found - wanted).max() < np.ptp(wanted) / 30
