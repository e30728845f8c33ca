"""A 16 kHz UBM refuses telephone audio, however it has been dressed up."""

import numpy as np
import pytest

import pycodec
from pycodec.cli import main
from pycodec.errors import AudioError
from tests.audio.recordings import CLIPS, ENROLMENT, GENUINE, pcm, save
from tests.codec.models import with_thresholds


def wideband(path):
    """The clips are 8 kHz, so hiss that follows their level stands in for the upper band."""
    samples = pcm(path, 16000)
    level = np.convolve(np.abs(samples), np.ones(160) / 160, "same")
    hiss = np.diff(np.random.default_rng(0).standard_normal(len(samples) + 2), 2)
    return (samples + 0.02 * level * hiss).astype(np.int16)


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    for clip in CLIPS.glob("*.wav"):
        save(folder / "speech" / clip.name, wideband(clip), 16000)
    words = "train", folder / "speech", "--rate", 16000, "--components", 16, "-j", 1, "-o", folder / "a.ubm"
    assert main([*map(str, words)]) == 0
    ubm = with_thresholds(pycodec.Ubm.load(folder / "a.ubm"))
    return ubm, pycodec.enroll((wideband(ENROLMENT), 16000), ubm)


NARROW = {
    "8 kHz": lambda: (pcm(), 8000),
    "resampled": lambda: (pcm(rate=16000), 16000),
    "resampled to 44.1 kHz": lambda: (pcm(rate=44100), 44100),
    "faint": lambda: (pcm(rate=16000) // 40, 16000),
    "repeated samples": lambda: (pcm().repeat(2), 16000),
    "interpolated": lambda: (np.interp(np.arange(200000) / 6, np.arange(len(pcm())), pcm() / 32768), 48000),
    "after a long silence": lambda: (np.pad(pcm(rate=16000), (400000, 0)), 16000),
}


@pytest.mark.parametrize("form", NARROW)
def test_narrow_audio_is_refused_by_every_route(system, form):
    (ubm, speaker), (samples, rate) = system, NARROW[form]()

    def stream(listener):
        for start in range(0, len(samples), 320):
            assert not isinstance(listener.feed(samples[start : start + 320]), pycodec.Decision)
        listener.finish()

    for route in (
        lambda: pycodec.verify(speaker, (samples, rate), ubm),
        lambda: pycodec.enroll((samples, rate), ubm),
        lambda: ubm.features(samples, rate),
        lambda: stream(pycodec.Verifier(speaker, rate, ubm)),
        lambda: stream(pycodec.Enroller(rate, ubm)),
    ):
        with pytest.raises(AudioError, match="narrower than the UBM's band"):
            route()


def test_whole_audio_is_taken(system):
    ubm, speaker = system
    assert pycodec.verify(speaker, (wideband(GENUINE), 16000), ubm).speech_seconds > 4


def test_real_wideband_speech_is_told_from_upsampled(system, shared):
    ubm, forms = system[0], shared / "audio-forms/same"
    for name in "16k.flac", "44k.mp3", "48k-browser.webm", "44k-voice-memo.m4a":
        assert len(ubm.features(forms / name)) > 300
    for name in "8k-pcm16.wav", "8k-ulaw.wav":
        with pytest.raises(AudioError, match="holds nothing above"):
            ubm.features(pcm(forms / name, 16000), 16000)
