"""With the version 1 UBM, sound that is not speech is never enrolled and never gets a decision."""

import numpy as np
import pytest

import pycodec
from pycodec.errors import TooLittleSpeechError
from pycodec.pipeline.recording import Recording
from tests.audio import sounds
from tests.audio.recordings import ENROLMENT, GENUINE, IMPOSTOR, VERSION1, pcm, version1_model, version1_ubm

UBM = version1_ubm()


def running(samples, rate=8000):
    verifier, size = pycodec.Verifier(version1_model(), rate), rate // 10
    return [verifier.feed(samples[start : start + size]) for start in range(0, len(samples), size)]


def assert_refused(samples):
    assert set(running(samples)) <= {None}
    (enroller := pycodec.Enroller(8000, UBM)).feed(samples)
    audio = samples, 8000
    for route in (
        enroller.finish,
        lambda: pycodec.enroll(audio, UBM),
        lambda: pycodec.verify(version1_model(), audio),
    ):
        with pytest.raises(TooLittleSpeechError):
            route()


def test_the_shared_files_give_no_frames_model_or_decision(shared, tmp_path, cli):
    (tmp_path / "a.spk").write_bytes(version1_model())
    for path in (shared / "audio-forms/no-speech").iterdir():
        assert_refused(pcm(path))
        assert not len(UBM.features(path))
        enrolled = cli("enroll", path, "-o", tmp_path / "b.spk", "--ubm", VERSION1)
        for outcome in cli("verify", tmp_path / "a.spk", path), enrolled:
            assert outcome.status == 2 and f"{path.name}: too little speech" in outcome.err
    assert not (tmp_path / "b.spk").exists()


@pytest.mark.parametrize("envelope", sounds.ENVELOPES)
@pytest.mark.parametrize("source", sounds.SOURCES)
def test_sounds_are_refused(source, envelope):
    for seed in range(3):
        assert_refused(sounds.sound(source, envelope, seed, 6))


@pytest.mark.parametrize("source", [sounds.noise, sounds.tone, sounds.hum, sounds.buzzer, sounds.square])
def test_tones_hum_and_noise_give_no_features(source):
    for envelope in sounds.ENVELOPES:
        for seed in range(6):
            assert not len(UBM.features(sounds.sound(source, envelope, seed, 6), 8000))


@pytest.mark.parametrize("noise", [0, 0.05, 0.2])
def test_a_loop_of_the_speakers_own_voice_is_refused(noise):
    for seed in range(20):
        random = np.random.default_rng(seed)
        loop = sounds.looped(random, pcm(ENROLMENT), 6)
        assert_refused((loop + noise * sounds.noise(random, 6)) / 16)


@pytest.mark.parametrize("source", [sounds.two_tones, sounds.hum, sounds.buzzer, sounds.dtmf])
def test_a_tone_after_speech_is_not_scored_for_long(source):
    """The detector lets it in, and its frames could outweigh the impostor's."""
    opening = pcm(IMPOSTOR)[:16000] / 32768
    spoken = pycodec.verify(version1_model(), (opening, 8000)).speech_seconds
    for seed in range(6):
        sound = source(np.random.default_rng(seed), 4)
        for decision in running(np.r_[opening, sound * opening.std() / sound.std()]):
            assert decision is None or decision.speech_seconds < spoken + 0.55


def test_a_beep_does_not_spoil_a_long_recording():
    beep = 8000 * np.sin(np.arange(2400) * np.pi / 4)
    samples = np.r_[pcm(), beep, pcm(ENROLMENT)] / 32768
    assert (
        pycodec.verify(version1_model(), (samples, 8000)).llr > pycodec.verify(version1_model(), GENUINE).llr
    )


@pytest.mark.parametrize(("name", "most"), [("short", 6), ("voxforge", 0)])
def test_real_speech_is_seldom_refused(shared, name, most):
    refused = 0
    for path in (shared / "speech" / name / "test").iterdir():
        try:
            Recording(UBM, path).read()
        except TooLittleSpeechError:
            refused += 1
    assert refused <= most
