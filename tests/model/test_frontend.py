"""The integer front end against the same steps in floating point."""

from dataclasses import replace

import numpy as np
import pytest

import pycodec
from pycodec.audio.decoding import AudioFile
from pycodec.audio.samples import PcmReader
from pycodec.cli.demo import CLIPS
from pycodec.format.sections import join_sections
from pycodec.model.assembly import assemble
from pycodec.model.units import Units
from pycodec.pipeline.speech_stream import SpeechStream
from pycodec.training.presets import PRESETS
from tests.audio.recordings import ENROLMENT

FRONT_ENDS = {name: preset.frontend for name, preset in PRESETS.items()}
FRONT_ENDS["16 kHz"] = pycodec.FrontEnd(rate=16000, high_hz=7600, normalise=2)


def speech(rate):
    """With a little noise, since the front end passes over digital silence."""
    pcm = PcmReader(AudioFile(str(CLIPS / "cori-test1.wav")), rate).read()
    return (pcm + np.random.default_rng(0).normal(0, 60, len(pcm))).astype(np.int16)


def ubm_for(frontend):
    size = frontend.dimensions
    gmm = pycodec.Gmm([1.0], np.zeros((1, size)), np.ones((1, size)))
    return assemble(gmm, frontend, None, Units(np.zeros(size), np.full(size, 1 / 256)))


def plain_cepstra(pcm, settings):
    size, hop, length = (
        settings.rate * 32 // 1000,
        settings.rate // 100,
        settings.rate * settings.window_ms // 1000,
    )
    emphasised = np.diff(pcm.astype(float), prepend=0)
    windows = np.array([emphasised[end - size : end] for end in range(4 * hop, len(pcm) + 1, hop)])
    power = np.abs(np.fft.rfft(windows * np.pad(np.hamming(length), (size - length) // 2))) ** 2
    bins = np.log1p(np.fft.rfftfreq(size, 1 / settings.rate) / settings.warp_hz)
    edges = np.linspace(
        *np.log1p(np.array([settings.low_hz, settings.high_hz]) / settings.warp_hz), settings.filters + 2
    )
    filters = np.array([np.interp(bins, edges[at : at + 3], [0, 1, 0]) for at in range(settings.filters)])
    angles = (
        np.outer(np.arange(settings.filters) + 0.5, np.arange(1, settings.cepstra + 1))
        * np.pi
        / settings.filters
    )
    return np.log2(power @ filters.T) @ np.cos(angles) * np.sqrt(2 / settings.filters)


def plain_features(pcm, settings):
    every = plain_cepstra(pcm, settings)
    cepstra, slopes = every[2:-2].copy(), (2 * (every[4:] - every[:-4]) + every[3:-1] - every[1:-3]) / 10
    filtered, mean, variance = 0, 0, 1
    for at in range(len(cepstra)):
        if settings.rasta:
            cepstra[at] = filtered = filtered * 251 / 256 + slopes[at]
        if settings.normalise:
            share = 1 / min(21 + at, 150)
            mean = mean + share * (cepstra[at] - mean)
            cepstra[at] -= mean
            variance = variance + share * (cepstra[at] ** 2 - variance)
            cepstra[at] /= np.sqrt(variance) if settings.normalise == 2 else 1
    return np.hstack([cepstra, 5 * slopes[:, : settings.deltas]])


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_features_match_floating_point(name):
    settings = replace(FRONT_ENDS[name], detect=False)
    pcm, ubm = speech(settings.rate), ubm_for(settings)
    expected = plain_features(pcm, settings)
    found = ubm.units.features(SpeechStream(ubm).frames(pcm))[:, : expected.shape[1]]
    assert found.shape == expected.shape
    assert (np.sqrt(np.square(found - expected).mean(0)) < 0.06 * expected.std(0)).all()


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_frames_depend_neither_on_chunks_nor_on_what_follows(name):
    pcm, ubm = speech(FRONT_ENDS[name].rate), ubm_for(FRONT_ENDS[name])
    whole, stream = SpeechStream(ubm).frames(pcm), SpeechStream(ubm)
    cuts = np.unique(np.r_[1, 2, np.random.default_rng(1).integers(3, len(pcm), 300)])
    assert len(whole) > 200
    assert np.array_equal(np.concatenate([stream.frames(chunk) for chunk in np.split(pcm, cuts)]), whole)
    start = SpeechStream(ubm).frames(pcm[: len(pcm) // 2])
    assert len(start) > 50 and np.array_equal(start, whole[: len(start)])


def test_pitch_follows_the_voice():
    ubm, time = ubm_for(pycodec.FrontEnd(detect=False)), np.arange(8000) / 8000
    for hertz in 90, 150, 300:
        buzz = sum(np.sin(2 * np.pi * n * hertz * time) / n for n in range(1, 12)) * 5000
        steps = np.median(ubm.units.features(SpeechStream(ubm).frames(buzz.astype(np.int16)))[:, -2]) * 4
        assert 70 * 6 ** (steps / 47) == pytest.approx(hertz, rel=0.03)


@pytest.mark.parametrize("change", [{"rate": 44100}, {"high_hz": 5000}, {"cepstra": 24}, {"deltas": 20}])
def test_impossible_settings_are_refused(change):
    with pytest.raises(pycodec.PycodecError, match="front end"):
        pycodec.FrontEnd(**change)


def test_only_a_version_3_ubm_keeps_to_prominent_speech():
    settings = FRONT_ENDS["telephone2003"]
    strict = pycodec.Ubm(ubm_for(settings).data)
    lenient = pycodec.Ubm(ubm_for(replace(settings, prominent=False)).data)
    relabelled = pycodec.Ubm(join_sections(strict.means.shape, strict.id, strict.sections, 1))
    assert (strict.version, lenient.version) == (3, 1) and strict.id != lenient.id
    assert strict.frontend == settings and relabelled.frontend == lenient.frontend
    assert np.array_equal(relabelled.features(ENROLMENT), lenient.features(ENROLMENT))
    assert 0.4 < len(strict.features(ENROLMENT)) / len(lenient.features(ENROLMENT)) < 0.95
