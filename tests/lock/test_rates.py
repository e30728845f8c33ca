"""Samples at a microphone's own rate."""

import numpy as np
import pytest
from pycodec._gmmc import ffi, lib

import pycodec
from pycodec.native import Q16
from tests.lock.core import RATE, DeviceEnroller, device_verify, samples
from tests.lock.sounds import UBM, linda, speakers, stream

FASTER = 16000, 32000, 48000


def decimated(pcm, rate):
    decimator = ffi.new("gmmc_decimator *")
    assert lib.gmmc_decimator_start(decimator, UBM.core.view, rate) == lib.GMMC_OK
    source, count = samples(pcm)
    out = np.zeros(count, np.int16)
    rest = ffi.new("const int16_t **", source)
    return out[: lib.gmmc_decimate(decimator, rest, ffi.new("size_t *", count), samples(out)[0], count)]


def gain_db(hertz, rate):
    tone = 30000 * np.sin(2 * np.pi * hertz * np.arange(rate // 4) / rate + 0.5)
    settled = decimated(tone.round(), rate)[1000:]
    return 20 * np.log10(settled.std() / tone.std() + 1e-9)


@pytest.mark.parametrize("rate", FASTER)
def test_the_band_is_kept_and_nothing_folds_into_it(rate):
    assert max(abs(gain_db(hertz, rate)) for hertz in range(100, 3900, 104)) < 0.15
    assert max(gain_db(hertz, rate) for hertz in range(4120, rate // 2, 104)) < -50


@pytest.mark.parametrize("rate", FASTER)
def test_silence_follows_the_loudest_sound(rate):
    square = np.where(np.arange(rate) * 7990 // rate % 2, 32767, -32768)
    out = decimated(np.concatenate([square, np.zeros(rate // 10)]), rate)
    assert len(out) == RATE + RATE // 10
    assert not out[-100:].any()


@pytest.mark.parametrize("rate", FASTER)
def test_a_verifier_scores_each_rate_alike(rate):
    speaker = speakers()["linda"]
    _, usual = device_verify(UBM, speaker, linda(), RATE)
    _, other = device_verify(UBM, speakers()["cori"], linda(), RATE)
    status, decision = device_verify(UBM, speaker, linda(rate=rate), rate)
    assert usual.score_q16 / Q16 == pycodec.verify(speaker, (linda(), RATE)).score
    assert (status, decision.accepted) == (lib.GMMC_OK, 1)
    assert abs(decision.score_q16 - usual.score_q16) < (usual.score_q16 - other.score_q16) / 10
    assert device_verify(UBM, speaker, linda(rate=rate), rate, chunk=7)[1].score_q16 == decision.score_q16


@pytest.mark.parametrize("rate", FASTER)
def test_an_enrolment_at_any_rate_knows_the_speaker(rate):
    enroller = DeviceEnroller(UBM, rate)
    enroller.feed(stream(linda(4, rate), rate=rate))
    status, data = enroller.finish()
    assert status == lib.GMMC_OK
    assert pycodec.verify(data, (linda(4), RATE))


@pytest.mark.parametrize("rate", [0, 4000, 24000, 44100, 96000])
def test_any_other_rate_is_refused(rate):
    status, decision = device_verify(UBM, speakers()["linda"], linda(), rate)
    assert (status, decision.accepted) == (lib.GMMC_UNSUPPORTED, 0)
