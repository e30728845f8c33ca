"""Enrolling with the device's code."""

import re
from itertools import product

import numpy as np
import pytest
from pycodec._gmmc import lib

import pycodec
from pycodec import native
from pycodec.codec.speaker import describe
from tests.csrc.print_cases import heard_by_the_host, voiceprint_of
from tests.csrc.targets import CSRC
from tests.lock.core import RATE, DeviceEnroller
from tests.lock.sounds import UBM, beep, cori, linda, said, speakers, stream

TAKES = [stream(0.2, said(f"ljspeech-{name}"), 0.2) for name in ("test1", "test2", "enroll")]


def on_the_host(takes, size=512, ubm=UBM):
    return pycodec.enroll([(take, RATE) for take in takes], ubm, size=size)


@pytest.mark.parametrize("size", [128, 255, 512, 4096])
def test_takes_give_the_hosts_bytes(size):
    enroller = DeviceEnroller(UBM)
    assert [enroller.take(take) for take in TAKES] == [lib.GMMC_OK] * 3
    assert enroller.finish(size) == (lib.GMMC_OK, on_the_host(TAKES, size))


@pytest.mark.parametrize("chunk", [1, 37, 4000])
def test_free_speech_gives_the_hosts_bytes_in_any_chunks(chunk):
    enroller = DeviceEnroller(UBM)
    for start in range(0, len(TAKES[0]), chunk):
        enroller.feed(TAKES[0][start : start + chunk])
    assert enroller.finish() == (lib.GMMC_OK, on_the_host(TAKES[:1]))


def test_progress_counts_speech_alone():
    enroller = DeviceEnroller(UBM)
    enroller.feed(stream(5))
    assert lib.gmmc_enroller_progress(enroller.view, 10) == 0
    enroller = DeviceEnroller(UBM)
    enroller.feed(TAKES[0])
    frames = len(heard_by_the_host(UBM, TAKES[0])[0].frames)
    assert [lib.gmmc_enroller_progress(enroller.view, goal) for goal in (10, 1, 0)] == [
        frames // 10,
        100,
        100,
    ]


@pytest.mark.parametrize(
    ("take", "statuses"),
    [
        (linda() // 100, [lib.GMMC_TOO_QUIET]),
        (linda() // 100 + 5000, [lib.GMMC_TOO_QUIET]),
        (stream(linda() * 30.0), [lib.GMMC_CLIPPED]),
        (stream(0.5, beep(), 0.5), [lib.GMMC_TOO_LITTLE_SPEECH, lib.GMMC_NOT_SPEECH]),
        (stream(0.5, linda(0.1), 0.5), [lib.GMMC_TOO_LITTLE_SPEECH]),
    ],
    ids=["quiet", "quiet with an offset", "clipped", "beep", "scrap"],
)
def test_a_bad_take_is_named_and_leaves_no_trace(take, statuses):
    enroller = DeviceEnroller(UBM)
    assert enroller.take(take) in statuses
    assert enroller.take(TAKES[0]) == lib.GMMC_OK
    assert enroller.take(take) in statuses
    assert enroller.take(TAKES[1]) == lib.GMMC_OK
    assert enroller.view.takes == 2
    assert enroller.finish() == (lib.GMMC_OK, on_the_host(TAKES[:2]))


def played_at(pcm, speed):
    """At another speed, a voice stands in for another person."""
    return stream(np.interp(np.arange(0, len(pcm), speed), np.arange(len(pcm)), pcm))


@pytest.mark.parametrize(("part", "ubm"), [("SHIFTS", UBM.without_voice_network()), ("VECTOR", UBM)])
def test_a_take_is_dropped_if_its_own_voiceprint_is_unlike_the_others(part, ubm):
    least = int(re.search(rf"LEAST_{part}_PER_CENT (\d+)", (CSRC / "core/enroller.c").read_text())[1]) / 100
    first = on_the_host(TAKES[:1], ubm=ubm)
    earlier = native.Gallery(ubm.core, [first], ["first"])
    seen = set()
    for pcm, speed in product((linda(), cori()), (0.6, 0.7, 0.8, 0.9, 1, 1.2)):
        take = played_at(pcm, speed)
        block, fault = heard_by_the_host(ubm, take)
        cosine = earlier.compare(voiceprint_of(ubm, block)).cosines[int(part == "VECTOR"), 0]
        if fault or abs(cosine - least) < 0.005:
            continue
        enroller = DeviceEnroller(ubm)
        enroller.take(TAKES[0])
        enroller.feed(take)
        if cosine < least:
            assert enroller.finish() == (lib.GMMC_OTHER_VOICE, b"")
            assert enroller.finish() == (lib.GMMC_OK, first)
        else:
            assert enroller.finish() == (lib.GMMC_OK, on_the_host([TAKES[0], take], ubm=ubm))
        seen.add(cosine < least)
    assert seen == {False, True}


def test_finishing_needs_enough_speech_and_room():
    enroller = DeviceEnroller(UBM)
    assert enroller.finish() == (lib.GMMC_TOO_LITTLE_SPEECH, b"")
    assert enroller.take(stream(0.2, linda(0.8), 0.2)) == lib.GMMC_OK
    assert enroller.finish() == (lib.GMMC_TOO_LITTLE_SPEECH, b"")
    assert enroller.take(TAKES[0]) == lib.GMMC_OK
    assert enroller.finish(127) == (lib.GMMC_NO_ROOM, b"")
    assert enroller.finish(128)[0] == lib.GMMC_OK


def test_an_enroller_that_did_not_start_makes_nothing(version1):
    for enroller in DeviceEnroller(version1), DeviceEnroller(UBM, rate=44100):
        assert enroller.status == lib.GMMC_UNSUPPORTED
        assert enroller.take(TAKES[0]) == lib.GMMC_INVALID
        assert enroller.finish() == (lib.GMMC_INVALID, b"")


def test_an_update_is_the_hosts_merge_and_refuses_a_stranger():
    stored = speakers()["linda"]
    later = stream(linda(4))
    enroller = DeviceEnroller(UBM)
    enroller.feed(later)
    merged = voiceprint_of(UBM, heard_by_the_host(UBM, later)[0]).merged_with(stored)
    status, updated = enroller.finish(update=stored)
    assert (status, updated) == (lib.GMMC_OK, merged.file(*merged.plan(512)))
    assert describe(updated)["speech_seconds"] > 1.7 * describe(stored)["speech_seconds"]
    assert enroller.finish(update=speakers()["cori"]) == (lib.GMMC_OTHER_VOICE, b"")
