"""Samples to a decision, for a speaker who is already enrolled, beside Resemblyzer."""

import numpy as np
import pytest

import pycodec

RATE = 16000  # Resemblyzer's own, so only pycodec has to resample
JOB = "samples to decision, 5 s at 16 kHz"


@pytest.fixture(scope="module")
def recordings(read_pcm):
    """An enrolment, and a later attempt by the same person."""
    samples = read_pcm(35, RATE) / np.float32(32768)
    return np.split(samples, [30 * RATE])


def test_pycodec(race, kernel, recordings):
    enrolment, attempt = recordings
    speaker = pycodec.enroll((enrolment, RATE))
    assert race(JOB, kernel, lambda: pycodec.verify(speaker, (attempt, RATE)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_resemblyzer(race, recordings):
    resemblyzer = pytest.importorskip("resemblyzer")
    encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)

    def embedded(samples):
        return encoder.embed_utterance(resemblyzer.preprocess_wav(samples))

    enrolment, attempt = recordings
    speaker = embedded(enrolment)
    assert race(JOB, "Resemblyzer", lambda: embedded(attempt) @ speaker) > 0.75
