"""With the bundled UBM, sound that is not speech opens nothing, and does not spoil the speech beside it."""

from contextlib import suppress

import numpy as np
import pytest

import pycodec
from pycodec.errors import TooLittleSpeechError
from tests.audio import sounds
from tests.audio.recordings import GENUINE, model, pcm


def decisions_on(recordings):
    found = []
    for samples in recordings:
        with suppress(TooLittleSpeechError):
            found.append(pycodec.verify(model(), (samples, sounds.RATE)))
    return found


def test_few_synthetic_sounds_get_a_score_and_none_is_accepted():
    made = [
        sounds.sound(source, envelope, seed, 4)
        for source in (*sounds.SOURCES, *sounds.MUSIC)
        for envelope in sounds.ENVELOPES
        for seed in range(8)
    ]
    decisions = decisions_on(made)
    assert len(decisions) <= 0.02 * len(made)
    assert not any(decision.accepted for decision in decisions)


def test_few_real_noises_get_a_score_and_none_is_accepted(shared):
    paths = list(shared.glob("speech/noise/*.opus"))
    decisions = decisions_on(map(pcm, paths))
    assert len(decisions) <= 0.02 * len(paths)
    assert not any(decision.accepted for decision in decisions)


def test_files_without_speech_are_not_enrolled(shared, tmp_path, cli):
    for path in (shared / "audio-forms/no-speech").iterdir():
        outcome = cli("enroll", path, "-o", tmp_path / "a.spk")
        assert outcome.status == 2 and f"{path.name}: too little speech" in outcome.err
    assert not (tmp_path / "a.spk").exists()


@pytest.mark.parametrize("source", [sounds.tone, sounds.dtmf, sounds.buzzer, sounds.clicks])
def test_a_sound_before_speech_is_skipped(source):
    speech = pcm(GENUINE) / 32768
    sound = source(np.random.default_rng(0), 2)
    alone = pycodec.verify(model(), GENUINE)
    after = pycodec.verify(model(), (np.r_[sound * speech.std() / sound.std(), speech], sounds.RATE))
    assert after.speech_seconds == pytest.approx(alone.speech_seconds, abs=0.1)
    # A sound can cost the speech its first step, which moves the running mean and so the score.
    assert after.accepted and after.score == pytest.approx(alone.score, rel=0.2)
